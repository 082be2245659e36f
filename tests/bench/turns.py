"""Runs the commands of a row in turn, and finds the ratios."""

import statistics
from typing import NamedTuple, Optional

from harness import Comparison, Cost, Output, measure, medians, observe
from rivals import name_of, rivals

# A quick command runs several times in each turn, so that its median is steady where the turns are few.
QUICK_SECONDS = 0.5
QUICK_RUNS = 21
# A slow command that prints little gains nothing from warm caches, and loses nothing to a pipe.
SLOW_SECONDS = 3
LITTLE_OUTPUT_PER_SECOND = 1_000_000
# With fewer, a cold first run could be the median.
OUTVOTING_TURNS = 3


class Figures(NamedTuple):
    """Of one turn, or the medians of several."""
    ours: Cost
    theirs: Cost
    ratios: Cost


def figures(ours: Cost, theirs: Cost) -> Figures:
    return Figures(ours, theirs, Cost(*(their / our for our, their in zip(ours, theirs))))


def summarize(several: list[Figures]) -> Figures:
    return Figures(*map(medians, zip(*several)))


def spread(ratios: list[float]) -> tuple[float, float]:
    """The least and the greatest, without the outer tenths."""
    ordered, outer = sorted(ratios), len(ratios) // 10
    return ordered[outer], ordered[-1 - outer]


def fastest(by_rival: dict[str, list[Figures]], by_cpu_time: bool) -> str:
    def seconds(rival: str) -> float:
        return statistics.median(each.theirs.cpu_seconds if by_cpu_time else each.theirs.wall_seconds
                                 for each in by_rival[rival])

    return min(by_rival, key=seconds)


class Player:
    """A command of a row. Its first run warms the caches, and gives the answer to check."""

    def __init__(self, comparison: Comparison, command: list, turns: int, is_exact: bool) -> None:
        self.command, self.refine = command, comparison.refine
        self.output: Output
        self.output, cost = observe(command)
        seconds = cost.wall_seconds
        self.runs = -(-QUICK_RUNS // comparison.runs) if seconds < QUICK_SECONDS and not is_exact else 1
        counts = (turns >= OUTVOTING_TURNS and seconds >= SLOW_SECONDS and
                  len(self.output.stdout) < seconds * LITTLE_OUTPUT_PER_SECOND)
        self.first: Optional[Cost] = self.refine(command, cost) if counts else None

    def take_turn(self) -> Cost:
        first, self.first = self.first, None
        return first or medians([self.refine(self.command, measure(self.command)) for _ in range(self.runs)])


def compare(comparison: Comparison, runs: Optional[int], whole_runs: int, check: bool) -> dict[str, list[Figures]]:
    """Each turn, by the rival's name. With `runs`, every command runs just once in each of so many turns."""
    # A row without a target shares its turns among the whole runs.
    count = runs or (comparison.runs if comparison.target else -(-comparison.runs // whole_runs))
    ours = Player(comparison, comparison.ours, count, bool(runs))
    theirs = {}
    for command in rivals(comparison.theirs):
        rival = theirs[name_of(command)] = Player(comparison, command, count, bool(runs))
        # At once, since the next rival overwrites this one's files.
        if check:
            comparison.check(ours.output, rival.output)
    turns: dict[str, list[Figures]] = {name: [] for name in theirs}
    for _ in range(count):
        our_cost = ours.take_turn()
        for name, rival in theirs.items():
            turns[name].append(figures(our_cost, rival.take_turn()))
    return turns
