"""How often `diff --fail-above` is right about real runs, and how long it takes."""

import json
import subprocess

from harness import BUILD, XPERF, Comparison, expect, row, run

ROUNDS = 150


def record(path, rounds):
    run(XPERF, "record", "-e", "cpu-clock", "-o", path, BUILD / "workloads/spread", rounds)


def judge(old, new):
    """Whether the gate fails, and the total's change."""
    done = subprocess.run([XPERF, "diff", "--json", "--fail-above", "5", old, new],
                          capture_output=True, text=True, check=False)
    expect(done.stdout, f"diff gave no result: {done.stderr}")
    return done.returncode != 0, json.loads(done.stdout)["events"][0]["total"]["change"]


@row
def diff_gate(small):
    like, doubled = [], []
    for pair in range(2 if small else 100):
        record("old.data", ROUNDS)
        record("new.data", ROUNDS)
        like.append(judge("old.data", "new.data"))
        if pair % 5 == 0:
            record("slow.data", 2 * ROUNDS)
            doubled.append(judge("old.data", "slow.data"))
    alarms, found = (sum(failed for failed, _ in results) for results in (like, doubled))
    changes = [change for _, change in like]
    summary = (f"`diff --fail-above 5` failed {alarms} of {len(like)} pairs of like runs, whose totals "
               f"differed by {min(changes):+.1f}% to {max(changes):+.1f}%, and {found} of {len(doubled)} "
               "runs with twice the work in each of 40 functions.")
    expect(small or (alarms <= len(like) / 20 and found == len(doubled)), summary)

    def check(*outputs):
        for output in outputs:
            expect("step_10" in output.stdout, f"no step_10 in {output.stdout}")

    arguments = ["diff", "old.data", "slow.data"]
    yield Comparison("`diff` of 40 functions", [XPERF, *arguments], ["perf", *arguments], check,
                     remark=lambda: summary, released=False)
