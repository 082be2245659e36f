"""What recording waits costs a program that does nothing but switch."""

import json
import os
from pathlib import Path
from statistics import median

from harness import BUILD, XPERF, Comparison, Cost, expect, row, run, study

MODES = {"plain sampling": [], "`--off-cpu=basic`": ["--off-cpu=basic"], "`--off-cpu`": ["--off-cpu"],
         "`--off-cpu --user-callchains`": ["--off-cpu", "--user-callchains"],
         "`--off-cpu=wakers`": ["--off-cpu=wakers"]}


def workload_cpu_seconds():
    return Cost(*map(float, Path("work.cost").read_text().split())).cpu_seconds


def switching(small: bool) -> tuple[int, list]:
    """A number of switches, and the command that makes them."""
    switches = 4_000 if small else 400_000
    return switches, [BUILD / "bench/measure", "work.cost", "taskset", "-c", min(os.sched_getaffinity(0)),
                      BUILD / "workloads/waking", "pipe", switches // 2]


@row
def off_cpu(small):
    switches, workload = switching(small)
    ours = [XPERF, "record", "-o", "ours.data", "--off-cpu", *workload]
    theirs = ["perf", "record", "-o", "theirs.data", "--no-bpf-event", "-m", "16M", "-g", "--switch-events",
              "-e", "cpu-clock,cs/period=1/", *workload]

    def check(*_):
        for path, event in ("ours.data", "offcpu-time"), ("theirs.data", "cs/period=1/"):
            report = run(XPERF, "report", "--json", "-s", "comm", "-i", path, "--event", event)
            samples = json.loads(report.stdout)["events"][0]["samples"]
            expect(samples >= switches * 0.9, f"{path} has {samples} samples of {switches} switches")

    yield Comparison(f"`record --off-cpu` on {switches:,} switches, perf sampling them with stacks; "
                     "the CPU time includes the workload's", ours, theirs, check, runs=3, released=False)


@study
def off_cpu_modes(small: bool) -> tuple[str, bool]:
    switches, workload = switching(small)

    def microseconds(*recorder):
        def once():
            run(*recorder, *workload)
            return workload_cpu_seconds()
        return median(once() for _ in range(3)) * 1e6 / switches

    costs = [f"{microseconds(XPERF, 'record', '-o', 'mode.data', *options):.1f} under {name}"
             for name, options in MODES.items()]
    return f"A switch takes the workload {microseconds():.1f} µs of CPU time alone, {', '.join(costs)}.", True
