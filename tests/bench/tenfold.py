"""How the cost of a command grows when its input is ten times as large."""

from collections.abc import Callable

from harness import measure, medians

MB = 1e6 / 1024  # in KiB
MOST_GROWTH_IN_TIME = 12


class GrowthTable:
    def __init__(self, size_title: str, runs: int) -> None:
        self.lines = [f"| Command | {size_title} | Time | With ten times as many | Growth | Peak memory |",
                      "|---" + "|--:" * 5 + "|"]
        self.runs = runs
        self.met = True

    def add(self, title: str, count: int, command: Callable[[int], list], most_mb: int) -> None:
        """Measures `command(count // 10)` and `command(count)`."""
        few, many = (medians([measure(command(size)) for _ in range(self.runs)])
                     for size in (count // 10, count))
        growth = many.wall_seconds / few.wall_seconds
        self.met &= growth <= MOST_GROWTH_IN_TIME and many.peak_kib < most_mb * MB
        self.lines.append(f"| {title} | {count // 10:,} | {few.wall_seconds:.2f} s | {many.wall_seconds:.2f} s | "
                          f"{growth:.1f}x | {few.peak_kib / MB:.0f} MB, {many.peak_kib / MB:.0f} MB |")

    def __str__(self) -> str:
        return "\n".join(self.lines)
