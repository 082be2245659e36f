"""Listings of every sample."""

import re
from collections import Counter
from typing import Iterator

from harness import XPERF, Comparison, Failure, Output, expect, row
from recordings import flat_recording

from .call_graphs import frame_pointer_recording
from .sched import record_scheduler


def sample_lines(output):
    """The task, time, period and event of each sample. Later perfs pad them otherwise."""
    return [" ".join(line.split(": ")[:2]).split() for line in output.stdout.splitlines() if line[:1] not in "\t"]


# Perfs differ in how they spell a function, and in whether a chain has addresses or offsets in files.
# So a frame is the place in its page, the offset in its function, and the binary.
NAMED_FRAME = re.compile(r"(?:^\t|cpu-clock\S*: ) *[0-9a-f]*([0-9a-f]{3}) .*(\+0x[0-9a-f]+) \((.*)\)$", re.MULTILINE)


def expect_same_frames(outputs: tuple[Output, ...], samples: int) -> None:
    ours, theirs = (Counter(NAMED_FRAME.findall(output.stdout)) for output in outputs)
    named, differing = sum(theirs.values()), theirs - ours
    expect(named > samples / 2, f"perf names only {named} frames")
    expect(sum(differing.values()) < 0.02 * named,
           f"over 2% of the frames that perf names differ in xperf: {differing.most_common(10)}")


def listing(title, path, samples, **settings):
    def check(*outputs):
        ours, theirs = (sample_lines(output) for output in outputs)
        expect(len(ours) == samples, f"xperf lists {len(ours)} of {samples} samples")
        expect(ours == theirs, "the listings differ in their samples or in their order")
        expect_same_frames(outputs, samples)

    return Comparison(f"`script`, {title}, {samples:,} samples",
                      [XPERF, "script", "-i", path], ["perf", "script", "-i", path], check, runs=3, **settings)


@row
def script(small):
    recording = flat_recording(small)
    yield listing("python3 and g++", recording.path, recording.samples, target=10)


@row
def script_chains(small):
    yield listing("frame-pointer call chains of C++", *frame_pointer_recording(small))


def same_event(ours: str, theirs: str) -> bool:
    """A plugin of libtraceevent words some payloads otherwise for perf, with the same numbers in them."""
    if ours == theirs or ours.split() == theirs.split():
        return True
    (our_start, *our_rest), (their_start, *their_rest) = (
        re.split(r" (sched:sched_(?:switch|wakeup\w*)): ", line) for line in (ours, theirs))
    return (our_start.split() == their_start.split() and our_rest[:1] == their_rest[:1] and
            re.findall(r"\d+", our_rest[1]) == re.findall(r"\d+", their_rest[1]))


def with_last_names(lines: list[str]) -> Iterator[str]:
    """perf 6.12 forgets a task's name at its exit record, some events before the task's end."""
    names: dict[str, str] = {}
    for line in lines:
        if task := re.match(r" *(.*?) +(\d+) \[", line):
            name, tid = task.groups()
            if name == f":{tid}" and tid in names:
                line = line.replace(name, names[tid], 1)
            else:
                names[tid] = name
        yield line


@row
def script_tracepoints(small: bool) -> Iterator[Comparison]:
    events, real = record_scheduler(small)
    arguments = ["script", "-i", "perf.data"]

    def check(*outputs: Output) -> None:
        ours, theirs = (output.stdout.splitlines() for output in outputs)
        expect(len(ours) == len(theirs) == events, f"of {events} events, xperf lists {len(ours)} and perf {len(theirs)}")
        for our, their in zip(ours, with_last_names(theirs)):
            if not same_event(our, their):
                raise Failure(f"xperf lists\n{our}\nand perf\n{their}")

    yield Comparison(f"`script`, the scheduler's tracepoints, {events:,} events: {real:,} real ones, repeated",
                     [XPERF, *arguments], ["perf", *arguments], check, runs=3)
