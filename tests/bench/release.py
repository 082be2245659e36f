"""scripts/bench --release: each row's xperf commands, with this build and with the last release."""

import os
import time
from typing import Optional

from harness import XPERF, Comparison, Cost, measure, run
from turns import Figures, summarize

RELEASED = os.path.join(os.environ.get("XPERF_RELEASE", ""), "build/xperf")
BOUND = 1.10
FEWEST_RUNS = 5
FEWEST_SECONDS = 20


def is_slower(comparison: Comparison, ratios: Cost) -> bool:
    """Threads may take more CPU time, if they save wall time."""
    saves_time = ratios.wall_seconds < 1 and not comparison.by_cpu_time
    return ratios.wall_seconds > BOUND or (ratios.cpu_seconds > BOUND and not saves_time)


def compare_with_release(comparison: Comparison, command: list, runs: Optional[int]) -> list[Figures]:
    """Each turn: the Cost with this build, that with the release, and the first divided by the second."""
    commands = (command, [RELEASED if word == XPERF else word for word in command])
    costs = ([], [])

    def take_turns(count: int, seconds: float) -> list[Figures]:
        end, last = time.monotonic() + seconds, len(costs[0]) + count
        while len(costs[0]) < last or time.monotonic() < end:
            first = len(costs[0]) % 2
            # Neither always runs in what the other left behind.
            for side in (first, 1 - first):
                costs[side].append(comparison.refine(commands[side], measure(commands[side])))
        # A shared machine's speed drifts, so each run is compared with its neighbour.
        return [Figures(*turn, Cost(*(our / their for our, their in zip(*turn)))) for turn in zip(*costs)]

    for each in commands:
        run(*each)
    if runs:
        return take_turns(runs, 0)
    result = take_turns(max(comparison.runs, FEWEST_RUNS), FEWEST_SECONDS)
    # Noise alone can put a few runs over the bound. The first runs still count.
    return take_turns(2 * len(costs[0]), 0) if is_slower(comparison, summarize(result).ratios) else result
