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


CORRECTIONS: list[Correction] = [
    Correction(
        "Precise samples stood under the callers of the function that was interrupted later.",
        r"^xperf (report|script) -i \S*/vector_gcc-lbr-callstack\.data --json",
        r', "callchain": ?\[\{[^}]*\}(, \{[^}]*\})*\](, "cut": true)?|(?<="rows": \[)\{.*\}(?=\]\}\])',
    ),
    Correction(
        "Likewise. Every row's children depend on them; corrected.bats compares the rows' own samples.",
        r"^xperf report -i \S*/vector_gcc-lbr-callstack\.data (--folded|-t ,)",
        r"(?s).+",
    ),
    Correction(
        "Without PEBS or IBS, `mem record` missed where the time goes. mem-time follows the page faults.",
        r"^xperf mem record --dry-run",
        r'(?m)^(\{"event" ?: ?"mem-time".*|xperf: note: .* recorded instead: .*)\n',
    ),
    Correction(
        "The software events have gained mem-time.",
        r"^xperf list --(json|raw-dump) sw",
        r'(?m),\s*\{"kind": "software", "name": "mem-time"[^}]*\}|^mem-time\n',
    ),
    Correction(
        "The Resctrl metrics gave the default group's traffic for any target. Their descriptions say what they do now.",
        r"^xperf list --json",
        r'(?<="description": ")(Memory traffic of|Traffic of the default|The part of that traffic|Last-level cache that)[^"]*',
    ),
    Correction(
        "Without resctrl, its metrics blamed a missing file. They now name the cause and the remedy.",
        r"^xperf list --json",
        r'(?<=able": "no: )[^"]*resctrl[^"]*',
    ),
    Correction(
        "A group's counts were wrong after an exec from a second thread. The stream id tells threads apart.",
        r"^xperf record -q -M .* evlist -v",
        r"STREAM_ID\|",
    ),
    Correction(
        "The default event of a machine without a PMU had a notice on every run. The summary names it now.",
        r"^xperf record --dry-run",
        r"(?m)^xperf: note: this machine has no PMU, so cpu-clock is sampled instead of cycles\n",
    ),
]
