"""Reports of call graphs, inline frames and source lines."""

import json
import os
import shutil
import sys
from collections import Counter
from typing import Iterator

from harness import BUILD, CACHE, XPERF, Comparison, Failure, Output, Skip, expect, row, run
from recordings import PROGRAMS, cache_key, frequency

from .report import samples_in

SYSTEM_PYTHON = "/usr/bin/python3"
REPEAT_SCRIPT = """import runpy, sys, time
while time.process_time() < float(sys.argv[2]):
    runpy.run_path(sys.argv[1])"""


def record(name, samples, call_graph, command, rate=None):
    """The command takes the CPU seconds to spend. Returns the file and its number of samples."""
    # perf loses samples with call chains at higher rates.
    rate = rate or min(frequency(), 10_000)
    path = CACHE / f"{name}-{samples}-{cache_key(call_graph, command, rate)}.data"
    if not path.exists():
        print(f"bench: recording {path}", file=sys.stderr)
        for outdated in CACHE.glob(f"{name}-{samples}-*"):
            outdated.unlink()
        run("perf", "record", "-q", "--no-bpf-event", "-e", "cpu-clock", "-F", rate,
            *(["--call-graph", call_graph] if call_graph else []),
            "-o", "new.data", "--", *command, 1.05 * samples / rate)
        shutil.move("new.data", path)
    report = run(XPERF, "report", "-i", path, "--json", "-s", "comm", "--no-children", "-g", "none")
    recorded = json.loads(report.stdout)["events"][0]["samples"]
    expect(recorded >= samples / 2, f"{path} has {recorded} samples, not {samples}; remove it")
    return str(path), recorded


def containers(*flags):
    path = CACHE / f"containers-{cache_key(flags)}" / "containers"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        run("g++", "-std=c++17", "-O2", "-g", *flags, PROGRAMS / "containers.cpp", "-o", path)
    return [str(path)]


def frame_pointer_recording(small):
    return record("fp", 2_000 if small else 300_000, "fp", containers("-fno-omit-frame-pointer"))


def dwarf_recording(small):
    return record("dwarf", 100 if small else 20_000, "dwarf", containers("-fomit-frame-pointer"),
                  min(frequency(), 4000))


def shares(output, symbol):
    """The percentages of the symbol's first row."""
    for line in output.stdout.splitlines():
        if line.rstrip().endswith(f"[.] {symbol}"):
            return [float(cell[:-1]) for cell in line.split() if cell.endswith("%")]
    raise Failure(f"a report has no row for {symbol}")


def call_graph_report(title, recording, symbol, **settings):
    path, samples = recording
    arguments = ["report", "--stdio", "-i", path]

    def check(*outputs):
        ours, theirs = (shares(output, symbol) for output in outputs)
        expect(len(ours) == len(theirs) and all(abs(a - b) < 3 for a, b in zip(ours, theirs)),
               f"{symbol} has {ours} in xperf's report and {theirs} in perf's")

    return Comparison(f"`report --stdio`, {title}, {samples:,} samples",
                      [XPERF, *arguments], ["perf", *arguments], check, **settings)


@row
def frame_pointers(small):
    yield call_graph_report("frame-pointer call graphs of C++", frame_pointer_recording(small), "main",
                            runs=5, target=25)


@row
def frame_pointers_floor(small: bool) -> Iterator[Comparison]:
    path, samples = frame_pointer_recording(small)

    def check(report: Output, floor: Output) -> None:
        chains = run("perf", "script", "-i", path, "--no-inline", "-F", "ip").stdout.strip("\n").split("\n\n")
        counts = [samples_in(report), *map(int, floor.stdout.split())]
        expect(counts == [samples, samples, len(set(chains))],
               f"{samples} samples with {len(set(chains))} chains give {counts}")

    yield Comparison("`report --stdio` of those call graphs against one pass that only interns the chains",
                     [XPERF, "report", "--stdio", "-i", path], [BUILD / "bench/floor", path], check)


@row
def broken_chains(small):
    if not os.access(SYSTEM_PYTHON, os.X_OK):
        raise Skip(f"there is no {SYSTEM_PYTHON}")
    command = [SYSTEM_PYTHON, "-B", "-c", REPEAT_SCRIPT, str(PROGRAMS / "library_work.py")]
    recording = record("broken", 2_000 if small else 100_000, "fp", command,
                       1000 if small else None)
    yield call_graph_report("python3's frame-pointer chains", recording, "_PyEval_EvalFrameDefault", runs=3)


@row
def dwarf(small):
    yield call_graph_report("DWARF call graphs with inline frames", dwarf_recording(small), "_start", runs=3)


@row
def srcline(small):
    path, samples = record("lines", 2_000 if small else 300_000, None, containers("-fomit-frame-pointer"))
    arguments = ["report", "--stdio", "-i", path]

    def check(ours, _):
        rows = [line.split() for line in ours.stdout.splitlines() if line[:1] not in "#"]
        with_line = sum(float(cells[0][:-1]) for cells in rows if cells[-1].split(":")[-1].isdigit())
        expect(with_line > 40, f"only {with_line:.0f}% of the samples have a line")

    yield Comparison(f"`report -s srcline` against perf's plain report, {samples:,} samples",
                     [XPERF, *arguments, "-s", "srcline"], ["perf", *arguments], check)


def find_samply():
    installed = CACHE / "samply/bin/samply"
    if not installed.exists():
        if not shutil.which("micromamba"):
            raise Skip("samply comes from conda-forge, and micromamba is not installed")
        try:
            run("micromamba", "create", "-q", "-y", "-p", CACHE / "samply", "-c", "conda-forge", "samply")
        except Failure as reason:
            raise Skip(f"samply could not be installed from conda-forge: {reason}") from reason
    return installed


@row
def samply(small):
    program = find_samply()
    path, samples = dwarf_recording(small)

    def check(ours, _):
        depths = Counter()
        for line in ours.stdout.splitlines():
            depths[line.count(";") > 3] += int(line.rsplit(" ", 1)[1])
        with open("profile.json") as profile:
            theirs = sum(thread["samples"]["length"] for thread in json.load(profile)["threads"])
        expect(sum(depths.values()) == samples and abs(theirs - samples) <= 0.01 * samples,
               f"of {samples} samples, xperf has {sum(depths.values())} and samply {theirs}")
        expect(depths[True] > 0.9 * samples, "xperf's stacks are not unwound")

    version = run(program, "--version").stdout.strip()
    yield Comparison(
        f"`report --folded --no-inline` against `import` of {version} (conda-forge), {samples:,} DWARF samples",
        [XPERF, "report", "--folded", "--no-inline", "-i", path],
        [program, "import", "--save-only", "-o", "profile.json", path], check)
