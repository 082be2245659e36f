"""Measures xperf against the installed perf or its own last release, and prints the medians as Markdown."""

import argparse
import importlib
import os
import platform
import re
import signal
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple, Optional

from harness import CACHE, ROWS, STUDIES, XPERF, Cost, Failure, Skip, compare, expect, run
from release import BOUND, RELEASED, compare_with_release, is_slower


class Result(NamedTuple):
    line: str
    remark: Optional[str]
    too_slow: bool = False


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, allow_abbrev=False)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="the rows to run (default: all)")
    parser.add_argument("--list", action="store_true", help="name the rows")
    parser.add_argument("--release", action="store_true",
                        help="measure against the last release, and fail if a row is over 10%% slower")
    parser.add_argument("--runs", type=int, metavar="N", help="timed runs of each command")
    parser.add_argument("--small", action="store_true",
                        help="small inputs and one run: tries the rows, and gives no useful figures")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in ROWS and name not in STUDIES:
            parser.error(f"there is no row '{name}'; the rows are {', '.join([*ROWS, *STUDIES])}")
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs takes a number from 1")
    if arguments.release and not os.environ.get("XPERF_RELEASE"):
        parser.error("--release needs the released commit, or a built tree of it in XPERF_RELEASE")
    return arguments


def describe_machine(other):
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    ours, theirs = (run(tool, "--version").stdout.strip() for tool in (XPERF, other))
    return (f"{ours} against {theirs}, on {os.cpu_count()} CPUs "
            f"({model[1] if model else platform.machine()}) under Linux {platform.release()}.")


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def memory(kib):
    return f"{kib / 1024:.1f} MiB"


def table_line(title: str, ours: Cost, theirs: Cost, ratios: list[str]) -> str:
    cells = [title]
    for show, our, their, ratio in zip((duration, duration, memory), ours, theirs, ratios):
        cells += [f"{show(our)} / {show(their)}", ratio]
    return f"| {' | '.join(cells)} |"


def against_perf(name, comparison, runs):
    costs = compare(comparison, runs)
    line = table_line(comparison.title, *costs, [f"{their / our:.1f}x" for our, their in zip(*costs)])
    yield Result(line, comparison.remark())


def against_release(name, comparison, runs):
    """In a row that compares xperf with itself, both commands are measured."""
    if not comparison.released:
        raise Skip("the release cannot run it")
    for title, command in ((name, comparison.ours), (f"{name}, second command", comparison.theirs)):
        if XPERF in command:
            ours, released, ratios = compare_with_release(comparison, command, runs)
            line = table_line(title, ours, released, [f"{ratio:.2f}" for ratio in ratios])
            remark = f"{title} is over {BOUND - 1:.0%} slower than the release."
            slower = is_slower(ratios)
            yield Result(line, remark if slower else None, slower)


def run_row(name, arguments):
    against = against_release if arguments.release else against_perf
    with tempfile.TemporaryDirectory(prefix="xperf-bench-") as directory:
        os.chdir(directory)
        with ROWS[name](arguments.small) as comparison:
            return list(against(name, comparison, arguments.runs or (1 if arguments.small else None)))


def main():
    for file in sorted(Path(__file__).parent.glob("rows/*.py")):
        importlib.import_module(f"rows.{file.stem}")
    arguments = parse_arguments()
    if arguments.list:
        print("\n".join([*ROWS, *STUDIES]))
        return 0

    # Rows clean up on the way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # perf keeps its build-id cache as usual, but away from the user's cache and configuration.
    CACHE.mkdir(parents=True, exist_ok=True)
    os.environ.update(HOME=str(CACHE), LC_ALL="C", DEBUGINFOD_URLS="")

    results, status = [], 0
    for name in arguments.rows or ROWS:
        print(f"bench: {name}", file=sys.stderr)
        try:
            if name in STUDIES:
                text, met = STUDIES[name](arguments.small)
                print(text, end="\n\n")
                expect(met, "it missed its goals")
            else:
                results += run_row(name, arguments)
        except Skip as reason:
            print(f"bench: {name} is skipped: {reason}", file=sys.stderr)
        except Failure as reason:
            print(f"bench: {name} FAILED: {reason}", file=sys.stderr)
            status = 1
    os.chdir("/")
    if arguments.rows and set(arguments.rows) <= set(STUDIES):
        return status
    print(describe_machine(RELEASED if arguments.release else "perf"), end="\n\n")
    sides = "this build / release" if arguments.release else "xperf / perf"
    print(f"| Job | Wall time, {sides} | Ratio | CPU time | Ratio | Peak memory | Ratio |")
    print("|---" + "|--:" * 6 + "|", *(result.line for result in results), sep="\n")
    for result in results:
        if result.remark:
            print(f"\n{result.remark}")
    return 1 if any(result.too_slow for result in results) else status


if __name__ == "__main__":
    sys.exit(main())
