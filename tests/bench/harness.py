"""What a row of the benchmark is, and how it is measured."""

import contextlib
import os
import shlex
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, NamedTuple, Optional

BUILD = Path(os.environ["XPERF_BUILD"])
CACHE = Path(os.environ["XPERF_BENCH_CACHE"])
XPERF = str(BUILD / "xperf")

ROWS = {}
STUDIES = {}


class Failure(Exception):
    """A command failed, an input is not as promised, or the answers differ."""


class Skip(Exception):
    """This machine or user cannot run the row."""


@dataclass
class Comparison:
    title: str
    ours: list
    # With the word `perf`, it runs once for each perf.
    theirs: list
    # Gets the Output of xperf and that of one rival, and raises Failure unless they agree.
    check: Callable
    # The turns. A quick command runs several times in each.
    runs: int = 7
    # After each timed run, gets the command and its Cost, and returns the Cost that counts.
    refine: Callable = lambda command, cost: cost
    # After the last run, returns a sentence to stand under the table.
    remark: Callable = lambda: None
    # False if the last release cannot run it, so that --release leaves it out.
    released: bool = True
    # The ratio of wall times that the project aims at.
    target: Optional[float] = None
    # For jobs whose wall time is the workload's: the faster perf is the one with less CPU time.
    by_cpu_time: bool = False


class Output(NamedTuple):
    stdout: str
    stderr: str


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_kib: float


def row(function):
    """Registers a generator that takes `small`, sets up, yields one Comparison and cleans up.

    It runs in an empty directory. The row has the function's name, with dashes.
    """
    ROWS[function.__name__.replace("_", "-")] = contextlib.contextmanager(function)
    return function


def study(function: Callable) -> Callable:
    """Registers a measurement that is not of speed, and runs only when it is named.

    The function takes `small`, and returns its own Markdown and whether the goals were met.
    """
    STUDIES[function.__name__.replace("_", "-")] = function
    return function


def expect(condition, complaint):
    if not condition:
        raise Failure(complaint)


def run(*command, stdout=subprocess.PIPE):
    command = [str(word) for word in command]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE,
                          text=True, errors="replace")
    expect(done.returncode == 0,
           f"{shlex.join(command)} ended with status {done.returncode}:\n{done.stderr[-2000:]}")
    return Output(done.stdout, done.stderr)


def observe(command: list, stdout: int = subprocess.PIPE) -> tuple[Output, Cost]:
    output = run(BUILD / "bench/measure", "cost", *command, stdout=stdout)
    return output, Cost(*map(float, Path("cost").read_text().split()))


def measure(command):
    return observe(command, subprocess.DEVNULL)[1]


def medians(costs):
    return Cost(*map(statistics.median, zip(*costs)))
