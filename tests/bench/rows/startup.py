"""What a command costs when the workload does nothing."""

import re

from harness import XPERF, Comparison, expect, row, run
from rivals import perfs, version


@row
def stat_true(small):
    arguments = ["stat", "-e", "task-clock", "true"]

    def check(*outputs):
        for output in outputs:
            expect(re.search(r"[1-9][\d.,]* +(msec +)?task-clock", output.stderr),
                   f"no task-clock in {output.stderr}")

    yield Comparison("`stat -e task-clock true`", [XPERF, *arguments], ["perf", *arguments], check,
                     runs=101, target=4.5)


def compare_record(title, perf_options):
    def check(*_):
        # An older perf may refuse a newer one's file.
        for perf, path in (("perf", "ours.data"), (max(perfs(), key=version), "theirs.data")):
            tasks = run(perf, "script", "-i", path, "--show-task-events").stdout
            expect("exec: true" in tasks, f"perf finds no run of true in {path}")

    return Comparison(title, [XPERF, "record", "-o", "ours.data", "true"],
                      ["perf", "record", *perf_options, "-o", "theirs.data", "true"], check, runs=9)


@row
def record_true(small):
    yield compare_record("`record true`", [])


@row
def record_true_no_bpf(small):
    yield compare_record("`record true`, perf with `--no-bpf-event`", ["--no-bpf-event"])
