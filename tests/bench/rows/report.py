"""Reports of a large recording."""

import functools
import json
import re
from collections import Counter

from harness import BUILD, XPERF, Comparison, expect, row, run
from recordings import flat_recording
from repeat import repeat


def our_samples(path, keys):
    events = json.loads(run(XPERF, "report", "-i", path, "--json", "-s", ",".join(keys)).stdout)
    samples = Counter()
    for entry in events["events"][0]["rows"]:
        samples[tuple(entry[key] for key in keys)] += entry["samples"]
    return samples


def their_samples(path, keys):
    # Without -w, perf cuts some names short.
    report = run("perf", "report", "-i", path, "--stdio", "-q", "-t", "\t", "-w", "20,200,2000",
                 "-F", ",".join(["sample", *keys]), "-s", ",".join(keys))
    samples = Counter()
    for line in filter(None, report.stdout.splitlines()):
        count, *cells = (cell.strip() for cell in line.split("\t"))
        samples[tuple(c[4:] if key == "sym" else c for key, c in zip(keys, cells))] += int(count)
    return samples


@functools.cache
def expect_same_profile(recording):
    ours, theirs = (samples(recording.path, ["comm", "dso"]) for samples in (our_samples, their_samples))
    expect(ours == theirs, f"only xperf has {dict(ours - theirs)}, only perf {dict(theirs - ours)}")
    expect(sum(ours.values()) == recording.samples, "the reports leave samples out")

    # Where one address has several names, the two may choose differently.
    ours, theirs = (samples(recording.path, ["dso", "sym"]) for samples in (our_samples, their_samples))
    named = Counter({key: count for key, count in theirs.items() if not key[1].startswith("0x")})
    differing = named - ours
    expect(sum(differing.values()) < 0.02 * sum(named.values()),
           f"xperf names more than 2% of perf's samples otherwise: {differing.most_common(10)}")


def flat_report(programs, recording):
    arguments = ["report", "--stdio", "-i", recording.path]

    def check(*outputs):
        first_rows = [next(line for line in output.stdout.splitlines() if line[:1] not in "#")
                      for output in outputs]
        expect(len({line.split()[0] for line in first_rows}) == 1, f"the top rows differ: {first_rows}")
        expect_same_profile(recording)

    return Comparison(
        f"`report --stdio`, {programs}, {recording.samples:,} samples at {recording.addresses:,} addresses",
        [XPERF, *arguments], ["perf", *arguments], check, runs=3, target=25)


@row
def report(small):
    yield flat_report("python3 and g++", flat_recording(small))


@row
def report_python(small):
    """With few rows perf is at its quickest, and what xperf spends once weighs most."""
    yield flat_report("python3 alone", flat_recording(small, ("python", "python")))


def samples_in(report):
    return int(re.search(r"^# Samples: (\d+)", report.stdout, re.MULTILINE)[1])


@row
def report_floor(small):
    recording = flat_recording(small)

    def check(report, floor):
        counts = [samples_in(report), *map(int, floor.stdout.split())]
        expect(counts == [recording.samples, recording.samples, recording.addresses],
               f"{recording} gives {counts}")

    yield Comparison("`report --stdio` against one pass that only sums samples by address",
                     [XPERF, "report", "--stdio", "-i", recording.path],
                     [BUILD / "bench/floor", recording.path], check)


@row
def report_scale(small):
    recording = flat_recording(small)
    repeat(recording.path, "long.data", 10)

    def check(short, long):
        expect(samples_in(long) == 10 * samples_in(short), "the long report has other samples")
        rows = [Counter(line for line in output.stdout.splitlines() if line[:1] not in "#")
                for output in (long, short)]
        expect(rows[0] == rows[1], f"the rows differ: {list(rows[0] - rows[1])[:5]}")

    yield Comparison(f"xperf's `report --stdio` of {recording.samples:,} samples against its own of ten times as many",
                     [XPERF, "report", "--stdio", "-i", recording.path],
                     [XPERF, "report", "--stdio", "-i", "long.data"], check)
