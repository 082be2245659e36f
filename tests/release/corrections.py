"""Output of the release that was wrong, and that the comparison therefore leaves out.

A correction that changes an exit status is a test in corrected.bats instead.
"""

from typing import NamedTuple


class Correction(NamedTuple):
    reason: str
    # A regular expression that finds the commands, with the value in place of $EACH.
    command: str
    # A regular expression for what to leave out of both outputs. Keep it narrow.
    text: str


CORRECTIONS: list[Correction] = []
