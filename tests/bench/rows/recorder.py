"""What recording costs: the recorder's own CPU time, the samples it loses, the workload's slowdown."""

import json
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness import BUILD, XPERF, Comparison, Cost, expect, row, run
from rivals import name_of


class Run(NamedTuple):
    samples: int
    lost: int
    slowdown: float


def workload_cost():
    return Cost(*map(float, Path("work.cost").read_text().split()))


def compare_recorders(hertz, small):
    limit = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    rate = min(hertz, limit)
    name = f"{rate / 1000:g} kHz" + (f" (the kernel's limit; {hertz // 1000} kHz was wanted)" if rate < hertz else "")
    # A fixed amount of work. Its own cost is taken apart from the recorder's.
    # It starts in the kernel, or else only some runs would have a sample there and read its names.
    workload = [BUILD / "bench/measure", "work.cost", "sh", "-c",
                'head -c "$2" /dev/zero >/dev/null && exec "$0" "$1"', BUILD / "workloads/instruction_loop",
                200_000_000 if small else 10_000_000_000, "1M" if small else "300M"]
    options = ["-e", "cpu-clock", "-F", rate, "-g", *workload]
    ours = [XPERF, "record", "-o", "ours.data", *options]
    theirs = ["perf", "record", "-o", "theirs.data", "--no-bpf-event", *options]
    runs, alone = {}, []

    def read(path):
        profile = json.loads(run(XPERF, "report", "--json", "-s", "dso", "--no-children", "-i", path).stdout)
        top = profile["events"][0]["rows"][0]["dso"]
        expect(top == "instruction_loop", f"most samples of {path} are in {top}")
        return profile["events"][0]["samples"], profile["lost"]

    def check(*_):
        ours, theirs = (sum(read(path)) for path in ("ours.data", "theirs.data"))
        expect(0.5 < ours / theirs < 2, f"xperf stored or lost {ours} samples, and perf {theirs}")

    def refine(command, cost):
        recorded, own = workload_cost(), runs.setdefault(name_of(command) or "xperf", [])
        # Once in each turn.
        if len(alone) == len(own):
            run(*workload)
            alone.append(workload_cost().wall_seconds)
        own.append(Run(*read(command[3]), recorded.wall_seconds / alone[len(own)] - 1))
        return cost._replace(cpu_seconds=cost.cpu_seconds - recorded.cpu_seconds)

    def remark():
        samples, lost, slowdown = (" / ".join(format(median(each[index] for each in own), form) for own in runs.values())
                                   for index, form in enumerate((".0f", ".0f", "+.1%")))
        return (f"At {name}, in the first whole run, {' / '.join(runs)}: {samples} samples stored, {lost} lost, "
                f"and the workload's time changes by {slowdown}.")

    return Comparison(f"`record -g` at {name}, perf with `--no-bpf-event`; the recorder's own CPU time",
                      ours, theirs, check, runs=3, refine=refine, remark=remark, by_cpu_time=True)


@row
def recorder_1khz(small):
    yield compare_recorders(1_000, small)


@row
def recorder_10khz(small):
    yield compare_recorders(10_000, small)
