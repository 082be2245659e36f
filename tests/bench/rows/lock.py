"""Lock contention in a real recording, repeated: a small machine takes long to contend so often."""

from harness import XPERF, Comparison, Failure, Skip, expect, row, run
from repeat import repeat

NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9, "m": 60e9, "h": 3600e9}


def by_type(output):
    """The programs tell callers apart differently, and perf writes its table to stderr."""
    sums = {}
    for words in map(str.split, (output.stdout + output.stderr).splitlines()):
        if len(words) >= 9 and words[0].isdigit():
            count, total = sums.get(words[7], (0, 0))
            sums[words[7]] = count + int(words[0]), total + float(words[1]) * NANOSECONDS[words[2]]
    return sums


def same_waits(*outputs):
    ours, theirs = map(by_type, outputs)
    expect(ours and ours.keys() == theirs.keys() and
           all(count == theirs[kind][0] and abs(total / theirs[kind][1] - 1) < 0.01
               for kind, (count, total) in ours.items()), f"xperf has {ours}, perf {theirs}")


@row
def lock(small):
    try:
        run("perf", "record", "-q", "--no-bpf-event", "-o", "real.data", "-m", 1024, "--call-graph",
            "fp,8", "-e", "lock:contention_begin,lock:contention_end", "--",
            "perf", "bench", "sched", "messaging", "-g", 4, "-l", 100 if small else 2000)
    except Failure as failure:
        raise Skip(f"perf cannot record lock contention: {failure}") from failure
    real = len(run("perf", "script", "-i", "real.data", "-G", "-F", "tid").stdout.split())
    if not real:
        raise Skip("no lock was contended")
    copies = -(-(20_000 if small else 1_000_000) // real)
    repeat("real.data", "perf.data", copies)
    arguments = ["lock", "contention", "-i", "perf.data"]
    yield Comparison(f"`lock contention`, {real * copies:,} events: {real:,} real ones, repeated",
                     [XPERF, *arguments], ["perf", *arguments], same_waits, runs=3)
