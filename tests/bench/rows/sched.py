"""Scheduling delays in a real recording, repeated. perf 6.1 would ignore its wake-ups."""

from harness import XPERF, Comparison, Failure, Skip, expect, row, run
from repeat import repeat
from rivals import recent_perf


def benchmark_row(output):
    """Its run time, count, mean and longest delay."""
    return [line.split("|")[1:5] for line in output.stdout.splitlines()
            if line.lstrip().startswith("sched-messaging:")]


def same_delays(*outputs):
    ours, theirs = map(benchmark_row, outputs)
    expect(ours and ours == theirs, f"xperf has {ours}, perf {theirs}")


def record_scheduler(small: bool) -> tuple[int, int]:
    """Leaves perf.data. Returns its number of events, and how many of them really happened."""
    try:
        run("perf", "sched", "record", "-q", "--no-bpf-event", "-o", "real.data", "-m", 16384, "--",
            "perf", "bench", "sched", "messaging", "-g", 4, "-l", 20 if small else 200)
    except Failure as failure:
        raise Skip(f"perf cannot record the scheduler: {failure}") from failure
    real = len(run("perf", "script", "-i", "real.data", "-F", "tid").stdout.split())
    copies = -(-(20_000 if small else 1_000_000) // real)
    repeat("real.data", "perf.data", copies)
    return real * copies, real


@row
def sched_latency(small):
    perf = recent_perf()
    events, real = record_scheduler(small)
    arguments = ["sched", "latency", "-i", "perf.data"]
    yield Comparison(f"`sched latency`, {events:,} events: {real:,} real ones, repeated",
                     [XPERF, *arguments], [perf, *arguments], same_delays, released=False)
