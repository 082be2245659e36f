"""Data types of real programs with debug information, against perf 6.12, which also has them."""

import json
import re
import sys
from pathlib import Path

from debian import apt, cached
from harness import XPERF, Comparison, Skip, expect, row, run
from recordings import PROGRAMS
from rivals import recent_perf

PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"


def unpack_python(work: Path) -> Path:
    """The distribution's optimized build, joined with its debug file."""
    apt(work, "download", f"{PYTHON}-minimal", f"{PYTHON}-dbg")
    program = work / "root/usr/bin" / PYTHON
    build_id = re.search(r"Build ID: (\w\w)(\w+)", run("readelf", "-n", program).stdout)
    run("eu-unstrip", program, work / f"root/usr/lib/debug/.build-id/{build_id[1]}/{build_id[2]}.debug",
        "-o", work / "python")
    (work / "python").chmod(0o755)
    return work / "python"


def build_sqlite(work: Path) -> Path:
    apt(work, "source", "--download-only", "sqlite3")
    run("tar", "-xf", next(work.glob("sqlite3_*.orig.tar.*")), "-C", work, "--strip-components=1")
    run("env", "-C", work, "sh", "-c", "./configure --disable-tcl && make sqlite3.c shell.c && "
        "gcc -O2 -g -DSQLITE_THREADSAFE=0 sqlite3.c shell.c -o program -ldl -lm")
    return work / "program"


def compare_types(title: str, keys: str, *workload) -> Comparison:
    perf = recent_perf()
    if run("uname", "-m").stdout.strip() != "x86_64":
        raise Skip("mem-time needs x86-64")
    run(XPERF, "record", "-e", "mem-time:u", "-D", 30, "-o", "perf.data", *workload)
    # Debian's perf 6.12 crashes on both programs in `annotate --data-type` and in `report -s type`.
    # It gets through a report with many rows for each binary, so the delay leaves out the loader.
    arguments = ["report", "-i", "perf.data", "--stdio", "-n", "-s", keys, "--time-quantum", "100us"]
    remarks = []

    def check(_, theirs):
        rows = json.loads(run(XPERF, "report", "--json", "-s", "dso,symoff,type").stdout)["events"][0]["rows"]
        accesses = [each for each in rows if each["type"] != "(no access)"]
        total = sum(each["samples"] for each in accesses)
        by_perf = {(Path(found[1]).name, found[2]): found[3] for found in re.finditer(
            r"^ *[\d.]+% +\d+ +(\S+) +\[\.\] (\S+) +(\S)", theirs.stdout, re.MULTILINE)}
        ours = sum(each["samples"] for each in accesses if each["type"][0] != "(") / total
        perfs = sum(each["samples"] for each in accesses
                    if by_perf.get((each["dso"], each["symoff"]), "(")[0] != "(") / total
        expect(ours > 0 and perfs > 0, f"xperf finds types for {ours:.1%}, and perf for {perfs:.1%}")
        remarks.append(f"Of the {total:,} samples of {title} at memory instructions, xperf gives {ours:.1%} a "
                       f"type and {run(perf, '--version').stdout.strip()} {perfs:.1%}.")

    return Comparison(f"`report -s {keys}`, {title}", [XPERF, *arguments],
                      [perf, *arguments], check, runs=3, released=False, remark=lambda: remarks[0])


@row
def types_python(small):
    if small:
        raise Skip("it downloads its programs")
    yield compare_types("CPython", "dso,symoff,type,time", "env", "PYTHONHOME=/usr",
                        cached(PYTHON, unpack_python), "-B", PROGRAMS / "library_work.py")


@row
def types_sqlite(small):
    if small:
        raise Skip("it downloads its programs")
    yield compare_types("SQLite", "dso,symoff,type",
                        cached("sqlite3", build_sqlite), ":memory:", f".read {PROGRAMS}/queries.sql")
