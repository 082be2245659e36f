"""Measures xperf against two versions of perf or its own last release, and prints the medians as Markdown."""

import argparse
import importlib
import os
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator, Optional

from harness import CACHE, ROWS, STUDIES, XPERF, Comparison, Failure, Skip, expect
from release import compare_with_release
from table import Line, print_slower, print_table, print_targets
from turns import compare


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, allow_abbrev=False)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="the rows to run (default: all)")
    parser.add_argument("--list", action="store_true", help="name the rows")
    parser.add_argument("--release", action="store_true",
                        help="measure against the last release, and fail if a row is over 10%% slower")
    parser.add_argument("--runs", type=int, metavar="N", help="timed runs of each command")
    parser.add_argument("--whole-runs", type=int, default=1, metavar="N",
                        help="go through the rows N times, and give the medians; 3 for published figures")
    parser.add_argument("--small", action="store_true",
                        help="small inputs and one run: tries the rows, and gives no useful figures")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in ROWS and name not in STUDIES:
            parser.error(f"there is no row '{name}'; the rows are {', '.join([*ROWS, *STUDIES])}")
    if arguments.whole_runs < 1 or (arguments.runs is not None and arguments.runs < 1):
        parser.error("--runs and --whole-runs take a number from 1")
    if arguments.release and not os.environ.get("XPERF_RELEASE"):
        parser.error("--release needs the released commit, or a built tree of it in XPERF_RELEASE")
    return arguments


def against_perf(comparison: Comparison, runs: Optional[int], whole_runs: int, is_first: bool) -> Line:
    turns = compare(comparison, runs, whole_runs, check=is_first)
    return Line(comparison.title, comparison, comparison.remark() if is_first else None, [turns])


def against_release(name: str, comparison: Comparison, runs: Optional[int]) -> Iterator[Line]:
    """In a row that compares xperf with itself, both commands are measured."""
    if not comparison.released:
        raise Skip("the release cannot run it")
    for title, command in ((name, comparison.ours), (f"{name}, second command", comparison.theirs)):
        if XPERF in command:
            yield Line(title, comparison, runs=[{"release": compare_with_release(comparison, command, runs)}])


def run_row(name: str, arguments: argparse.Namespace, earlier: Optional[list[Line]]) -> list[Line]:
    """The row's lines, with this whole run added to the earlier ones."""
    runs = arguments.runs or (1 if arguments.small else None)
    with ROWS[name](arguments.small) as comparison:
        if arguments.release:
            lines = list(against_release(name, comparison, runs))
        else:
            lines = [against_perf(comparison, runs, arguments.whole_runs, is_first=not earlier)]
    for old, new in zip(earlier or [], lines):
        old.runs += new.runs
    return earlier or lines


def run_all(arguments: argparse.Namespace) -> tuple[list[Line], bool]:
    """Also returns whether any failed. A study runs once, and a row that fails or skips does not run again."""
    names, lines, failed = arguments.rows or list(ROWS), {}, False
    for number in range(1, arguments.whole_runs + 1):
        start = time.monotonic()
        for name in names:
            print(f"bench: {name}, {time.monotonic() - start:.0f} s into run {number}", file=sys.stderr)
            try:
                with tempfile.TemporaryDirectory(prefix="xperf-bench-") as directory:
                    os.chdir(directory)
                    if name in STUDIES:
                        text, met = STUDIES[name](arguments.small)
                        print(text, end="\n\n")
                        expect(met, "it missed its goals")
                    else:
                        lines[name] = run_row(name, arguments, lines.pop(name, None))
            except Skip as reason:
                print(f"bench: {name} is skipped: {reason}", file=sys.stderr)
            except Failure as reason:
                print(f"bench: {name} FAILED: {reason}", file=sys.stderr)
                failed = True
        print(f"bench: run {number} took {time.monotonic() - start:.0f} s", file=sys.stderr)
        names = list(lines)
    os.chdir("/")
    return [line for each in lines.values() for line in each], failed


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

    lines, failed = run_all(arguments)
    if lines:
        print_table(lines, arguments.release, arguments.whole_runs)
        if arguments.release:
            failed |= print_slower(lines)
        elif not arguments.small:
            print_targets(lines)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
