"""The benchmark's results as Markdown."""

import os
import platform
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Optional

from harness import XPERF, Comparison, run
from release import BOUND, RELEASED, is_slower
from rivals import perfs
from turns import Figures, fastest, spread, summarize


@dataclass
class Line:
    title: str
    comparison: Comparison
    remark: Optional[str] = None
    # For each whole run, the turns against each rival.
    runs: list[dict[str, list[Figures]]] = field(default_factory=list)

    def against_fastest(self) -> tuple[str, list[Figures]]:
        """Its name, with the figures of each whole run, or of each turn if there was only one."""
        by_rival = self.runs[0] if len(self.runs) == 1 else {
            rival: [summarize(turns[rival]) for turns in self.runs] for rival in self.runs[0]}
        rival = fastest(by_rival, self.comparison.by_cpu_time)
        return rival, by_rival[rival]

    def medians(self) -> Figures:
        return summarize(self.against_fastest()[1])


def describe_machine(others: list[str]) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    ours, *theirs = (run(tool, "--version").stdout.strip() for tool in (XPERF, *others))
    return (f"{ours} against {' and '.join(theirs)}, on {os.cpu_count()} CPUs "
            f"({model[1] if model else platform.machine()}) under Linux {platform.release()}.")


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def memory(kib: float) -> str:
    return f"{kib / 1024:.1f} MiB"


def cells(line: Line, release: bool) -> Iterator[str]:
    rival, several = line.against_fastest()
    yield line.title
    if not release:
        yield rival
    for index, (show, our, their, ratio) in enumerate(zip((duration, duration, memory), *summarize(several))):
        digits = 2 if release or ratio < 1 else 1
        low, high = spread([each.ratios[index] for each in several])
        yield f"{show(our)} / {show(their)}"
        yield (f"{ratio:.{digits}f}{'' if release else 'x'}" +
               (f" ({low:.{digits}f}–{high:.{digits}f})" if len(several) > 1 else ""))


def print_table(lines: list[Line], release: bool, whole_runs: int) -> None:
    over = f"{whole_runs} whole runs" if whole_runs > 1 else "the turns of one whole run"
    print(describe_machine([RELEASED] if release else perfs()),
          f"Each figure is the median of {over}, and in brackets is a ratio's spread over them.\n", sep="\n")
    print("| Job | Wall time, this build / release" if release else "| Job | Faster perf | Wall time, xperf / rival",
          "| Ratio | CPU time | Ratio | Peak memory | Ratio |")
    print("|---" * (1 if release else 2) + "|--:" * 6 + "|")
    for line in lines:
        print(f"| {' | '.join(cells(line, release))} |")
    print_list([line.remark for line in lines if line.remark])


def print_list(sentences: list[str]) -> None:
    if sentences:
        print("", *(f"- {sentence}" for sentence in sentences), sep="\n")


def print_targets(lines: list[Line]) -> None:
    def verdict(line: Line, target: float) -> str:
        ratio = line.medians().ratios.wall_seconds
        return f"Target {'met' if ratio >= target else 'MISSED'}: {ratio:.2f}x of {target:g}x for {line.title}."

    print_list([verdict(line, line.comparison.target) for line in lines if line.comparison.target])


def print_slower(lines: list[Line]) -> bool:
    """Returns whether a row is slower than the release."""
    slower = [line.title for line in lines if is_slower(line.comparison, line.medians().ratios)]
    bound = f"over {BOUND - 1:.0%} slower than the release"
    print_list([f"Target MISSED: {title} is {bound}." for title in slower] or
               [f"Target met: none of these {len(lines)} rows is {bound}."])
    return bool(slower)
