"""How often `diff --fail-above` is right about real runs."""

import json
import subprocess
import tempfile

from harness import BUILD, XPERF, expect, run, study

# Thousands of rounds in each of the workload's 40 functions: about 1,000 samples in all.
WORK = 3000


def record(path: str, work: int) -> None:
    run(XPERF, "record", "-e", "cpu-clock", "-o", path, BUILD / "workloads/forty_steps", work)


def judge(old: str, new: str) -> tuple[bool, float]:
    """Whether the gate fails, and the total's change."""
    done = subprocess.run([XPERF, "diff", "--json", "--fail-above", "5", old, new],
                          capture_output=True, text=True, check=False)
    expect(done.stdout, f"diff gave no result: {done.stderr}")
    return done.returncode != 0, json.loads(done.stdout)["events"][0]["total"]["change"]


@study
def diff_gate(small: bool) -> tuple[str, bool]:
    like, doubled = [], []
    with tempfile.TemporaryDirectory(prefix="xperf-bench-") as directory:
        old, new = f"{directory}/old.data", f"{directory}/new.data"
        for pair in range(2 if small else 100):
            record(old, WORK)
            record(new, WORK)
            like.append(judge(old, new))
            if pair % 5 == 0:
                record(new, 2 * WORK)
                doubled.append(judge(old, new))
    alarms, found = (sum(failed for failed, _ in results) for results in (like, doubled))
    changes = [change for _, change in like]
    summary = (f"`diff --fail-above 5` failed {alarms} of {len(like)} pairs of like runs, whose totals "
               f"differed by {min(changes):+.1f}% to {max(changes):+.1f}%, and {found} of {len(doubled)} "
               "runs with twice the work in each of 40 functions.")
    return summary, small or (alarms <= len(like) / 20 and found == len(doubled))
