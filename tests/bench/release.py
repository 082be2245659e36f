"""scripts/bench --release: each row's xperf commands, with this build and with the last release."""

import os

from harness import XPERF, Cost, measure, medians, run

RELEASED = os.path.join(os.environ.get("XPERF_RELEASE", ""), "build/xperf")
BOUND = 1.10
FEWEST_RUNS = 5


def is_slower(ours: Cost, released: Cost) -> bool:
    return (ours.wall_seconds > BOUND * released.wall_seconds
            or ours.cpu_seconds > BOUND * released.cpu_seconds)


def compare_with_release(comparison, command: list, runs: int) -> list[Cost]:
    """The median Cost with this build, and with the release."""
    commands = (command, [RELEASED if word == XPERF else word for word in command])
    costs = ([], [])

    def take_turns(count: int) -> list[Cost]:
        for turn in range(count):
            # Neither always runs in what the other left behind.
            for side in (turn % 2, 1 - turn % 2):
                costs[side].append(comparison.refine(commands[side], measure(commands[side])))
        return [medians(each) for each in costs]

    for each in commands:
        run(*each)
    count = runs or max(comparison.runs, FEWEST_RUNS)
    result = take_turns(count)
    # Noise alone can put a few runs over the bound. The first runs still count.
    return take_turns(2 * count) if is_slower(*result) and not runs else result
