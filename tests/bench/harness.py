"""What a row of the benchmark is, and how it is measured."""

import contextlib
import os
import shlex
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, NamedTuple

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
    theirs: list
    # Gets the Output of each command, and raises Failure unless they agree.
    check: Callable
    # Short commands need more runs for a steady median.
    runs: int = 7
    # After each timed run, gets the command and its Cost, and returns the Cost that counts.
    refine: Callable = lambda command, cost: cost
    # After the last run, returns a sentence to stand under the table.
    remark: Callable = lambda: None
    # False if the last release cannot run it, so that --release leaves it out.
    released: bool = True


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


def measure(command):
    run(BUILD / "bench/measure", "cost", *command, stdout=subprocess.DEVNULL)
    return Cost(*map(float, Path("cost").read_text().split()))


def medians(costs):
    return Cost(*map(statistics.median, zip(*costs)))


def compare(comparison, runs):
    """The median Cost of each command. The run that is checked also warms the caches."""
    commands = (comparison.ours, comparison.theirs)
    comparison.check(*(run(*command) for command in commands))
    turns = [[comparison.refine(command, measure(command)) for command in commands]
             for _ in range(runs or comparison.runs)]
    return [medians(costs) for costs in zip(*turns)]
