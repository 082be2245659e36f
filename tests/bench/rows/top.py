"""Watching a busy machine live. Only the CPU time and the memory can differ."""

import os
import re
import subprocess
from pathlib import Path

from harness import BUILD, XPERF, Comparison, Skip, expect, row


@row
def top(small):
    if os.geteuid() and int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 0:
        raise Skip("this user may not measure whole CPUs")
    seconds = 4 if small else 10
    # perf reads keys from its standard input, which must not end.
    os.mkfifo("keys")
    timed = ["sh", "-c", f'exec timeout --preserve-status -s INT {seconds}.5 "$@" <>keys', "sh"]
    options = ["top", "--stdio", "-a", "-e", "cpu-clock", "-F", "4000", "-d", "1" if small else "2", "-E", "30"]

    def check(*outputs):
        for output in outputs:
            shares = [re.findall(rf"([\d.]+)%.* {name}\b", output.stdout) for name in ("sixty", "thirty")]
            expect(all(shares), f"the workload is missing from {output.stdout[-2000:]}")
            ratio = float(shares[0][-1]) / float(shares[1][-1])
            expect(1.7 < ratio < 2.3, f"sixty has {ratio:.2f} times the share of thirty")

    busy = subprocess.Popen([BUILD / "workloads/split", "100000000"])
    try:
        yield Comparison(f"`top --stdio` at 4 kHz on all CPUs, for {seconds} s",
                         [*timed, XPERF, *options], [*timed, "perf", *options], check,
                         runs=3, by_cpu_time=True)
    finally:
        busy.kill()
        busy.wait()
