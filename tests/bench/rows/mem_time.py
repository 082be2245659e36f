"""Memory profiles without a PMU: what mem-time costs the recorder, and the memory of c2c."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

from harness import BUILD, XPERF, Comparison, Cost, Skip, expect, row, run

# As Intel reports them: a load that hit L1, one that found the line modified elsewhere, and a store.
LOAD, HITM, STORE = 0x268100142, 0x668800842, 0x268100144


def compare_recorders(name: str, *command) -> Comparison:
    if os.uname().machine != "x86_64":
        raise Skip("mem-time needs x86-64")
    workload = [BUILD / "bench/measure", "work.cost", *command]
    ours = [XPERF, "record", "-o", "ours.data", "-F", 4000, "-e", "mem-time", *workload]
    theirs = [XPERF, "record", "-o", "theirs.data", "-F", 4000, "-e", "cpu-clock", *workload]

    def check(*_) -> None:
        timed = json.loads(run(XPERF, "mem", "report", "--json", "-i", "ours.data").stdout)["events"][0]
        plain = json.loads(run(XPERF, "report", "--json", "-i", "theirs.data").stdout)["events"][0]
        expect(0.5 < timed["samples"] / plain["samples"] < 2,
               f"mem-time has {timed['samples']} samples, and cpu-clock {plain['samples']}")
        expect(timed["mem_time"]["addresses"] > timed["samples"] / 10, f"few addresses: {timed['mem_time']}")

    def refine(_, cost: Cost) -> Cost:
        own = Cost(*map(float, Path("work.cost").read_text().split()))
        return cost._replace(cpu_seconds=cost.cpu_seconds - own.cpu_seconds)

    return Comparison(f"`record -e mem-time` of {name} at 4 kHz against xperf's own `-e cpu-clock`; "
                      "the recorder's own CPU time", ours, theirs, check, runs=3, refine=refine,
                      released=False)


@row
def mem_time_recorder(small: bool):
    work = "import json; json.loads(json.dumps([{'n': i, 's': str(i)} for i in range(20000)]))"
    yield compare_recorders("Python", sys.executable, "-c", f"for _ in range({5 if small else 200}): {work}")


@row
def mem_time_loop(small: bool):
    yield compare_recorders("a loop", BUILD / "workloads/two_phases", 1000, 100 if small else 4800, "/dev/null")


def build_contention(samples: int, lines: int, cpus: int) -> None:
    """A thread on each CPU. Each loads and stores the eight words of every line, from four places."""
    chance = random.Random(1)
    with subprocess.Popen([BUILD / "tools/mkrecording", "perf.data"], stdin=subprocess.PIPE, text=True) as maker:
        script = maker.stdin
        script.write("event name=mem-loads type=4 fields=+addr,data_src,weight\n"
                     "machine host=1\ncomm name=app\nmmap path=/app start=0x400000 size=0x1000\n")
        script.writelines(f"fork pid=1 tid={2 + cpu} ppid=1\n" for cpu in range(cpus))
        for index in range(samples):
            cpu, source = chance.randrange(cpus), chance.choice((LOAD, HITM, STORE))
            place = 0x400000 + 16 * chance.randrange(2) + 8 * (source == STORE)
            script.write(f"sample tid={2 + cpu} cpu={cpu} ip={place} data_src={source} weight=90 "
                         f"addr={0x7f0000000000 + 8 * chance.randrange(8 * lines)}\n")
            if index % 10_000 == 0:
                script.write("round\n")
    expect(maker.returncode == 0, "mkrecording failed")


@row
def c2c_report(small: bool):
    samples, lines, cpus = (20_000, 64, 256) if small else (6_000_000, 4_096, 256)
    build_contention(samples, lines, cpus)

    def check(ours, theirs) -> None:
        listed = len(re.findall(r"^# Line \d+ at", ours.stdout, re.MULTILINE))
        counted = int(re.search(r"Total records *: *(\d+)", ours.stdout)[1])
        summed = json.loads(theirs.stdout)["events"][0]
        expect((listed, counted) == (len(summed["rows"]), summed["samples"]) == (lines, samples),
               f"c2c has {listed} lines and {counted} samples")

    yield Comparison("`c2c report --show-all` against xperf's own `mem report -s dcacheline`, "
                     f"{samples:,} built samples on {lines:,} lines from {cpus} CPUs",
                     [XPERF, "c2c", "report", "--show-all"], [XPERF, "mem", "report", "--json", "-s", "dcacheline"],
                     check, runs=3, released=False)
