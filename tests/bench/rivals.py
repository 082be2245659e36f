"""The perfs that xperf is measured against: the installed one, and the one that scripts/bench builds."""

import functools
import os
import re

from harness import Skip, run


@functools.cache
def version(perf: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", run(perf, "--version").stdout)[:2]))


def perfs() -> list[str]:
    built = os.environ.get("XPERF_RIVAL", "")
    return ["perf", built] if os.access(built, os.X_OK) else ["perf"]


def recent_perf() -> str:
    """For rows in which a perf before 6.12 cannot take part."""
    for perf in perfs():
        if version(perf) >= (6, 12):
            return perf
    raise Skip("it needs perf 6.12, which scripts/bench builds when it runs without --small")


def rivals(command: list) -> list[list]:
    """The command once for each perf, if it has the word `perf`."""
    if "perf" not in command:
        return [command]
    at = command.index("perf")
    return [[*command[:at], perf, *command[at + 1:]] for perf in perfs()]


def name_of(command: list) -> str:
    """Empty for another rival than perf, which the row's title names."""
    for word in command:
        if word in perfs():
            return "perf {}.{}".format(*version(word))
    return ""
