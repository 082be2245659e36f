"""Many recordings as one."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import XPERF, Comparison, Output, expect, row, run
from recordings import flat_recording
from repeat import repeat, split

PARTS, COPIES = 10, 10


def sums(name: str) -> Counter:
    """The samples and the period of each row."""
    totals: Counter = Counter()
    for entry in json.loads(run(XPERF, "report", "--json", "-i", name).stdout)["events"][0]["rows"]:
        for measure in "samples", "period":
            totals[entry["comm"], entry["dso"], entry["sym"], measure] += entry[measure]
    return totals


@row
def report_many(small: bool) -> Iterator[Comparison]:
    """Both sides hold the same samples: one real run, ten times over."""
    recording = flat_recording(small)
    samples = COPIES * recording.samples
    repeat(recording.path, "long.data", COPIES)
    for index, part in enumerate(split(recording.path, PARTS)):
        for copy in range(COPIES):
            Path(f"part-{copy}-{index}").write_bytes(part)

    def check(*outputs: Output) -> None:
        for output in outputs:
            expect(f"# Samples: {samples} " in output.stdout, f"a report lacks some of {samples} samples")
        merged, own = sums("part-*"), Counter()
        for path in Path().glob("part-*"):
            own.update(sums(str(path)))
        expect(merged == own, f"the merged report is not the sum: {(merged - own).most_common(5)}")

    yield Comparison(
        f"xperf's `report --stdio` of {PARTS * COPIES} recordings, {samples:,} samples in all, against its own of one with as many",
        [XPERF, "report", "--stdio", "-i", "part-*"], [XPERF, "report", "--stdio", "-i", "long.data"],
        check, released=False, target=1 / 1.5)
