"""Inputs that are large in one way: forks, distinct stacks, waiting threads and debug information."""

import contextlib
import random
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, XPERF, Comparison, Output, expect, row, run, study
from tenfold import GrowthTable

WORKLOADS = BUILD / "workloads"


def record_forks(count: int) -> str:
    path = f"forks{count}"
    run(XPERF, "record", "-e", "cpu-clock:u", "-F", "20000", "-g", "-o", path, "--", WORKLOADS / "fork_chain", count)
    return path


def check_forks(*outputs: Output) -> None:
    """The last process is named only if it has inherited its mappings from the first."""
    shares = [re.search(r"([\d.]+)%.* live_a_little", output.stdout) for output in outputs]
    expect(all(shares), "a report lacks the workload's function")
    found = [float(share[1]) for share in shares]
    expect(min(found) > 10 and max(found) - min(found) < 0.1, f"the workload's function has the shares {found}")


def flat_report(program: str, path: str) -> list:
    return [program, "report", "--stdio", "--no-children", "-g", "none", "-i", path]


@row
def report_forks(small: bool) -> Iterator[Comparison]:
    count = 300 if small else 30_000
    path = record_forks(count)
    yield Comparison(f"`report --stdio` of a chain of {count:,} forks", flat_report(XPERF, path),
                     flat_report("perf", path), check_forks, runs=3, target=1)


def add_forks(table: GrowthTable, count: int) -> None:
    for size in count // 10, count:
        check_forks(run(*flat_report(XPERF, record_forks(size))))
    table.add("`report`, forks in a chain", count, lambda size: flat_report(XPERF, f"forks{size}"), 500)


def add_stacks(table: GrowthTable, count: int) -> None:
    for size in count // 10, count:
        run(XPERF, "record", "-e", "page-faults:u", "-c", "1", "-g", "-o", f"stacks{size}", "--",
            WORKLOADS / "many_stacks", size)
    lines = int(run("sh", "-c", '"$0" report --folded -i "$1" | grep -c ";touch "', XPERF, f"stacks{count}").stdout)
    expect(lines > 0.9 * count, f"only {lines} of {count} stacks were recorded and folded")
    table.add("`report --folded`, distinct stacks", count,
              lambda size: [XPERF, "report", "--folded", "-i", f"stacks{size}"], 1000)


def add_threads(table: GrowthTable, count: int) -> None:
    for size in count // 10, count:
        run(XPERF, "record", "--off-cpu", "-g", "-o", f"threads{size}", "--", WORKLOADS / "waiting", 10, 10, 100, size)
    threads = run(XPERF, "report", "--wall", "-s", "tid", "-g", "none", "-i", f"threads{count}").stdout.count("waiting")
    expect(threads >= 0.9 * count, f"only {threads} of {count} threads were recorded")
    table.add("`report --wall --html`, waiting threads", count,
              lambda size: [XPERF, "report", "--wall", "--html", "page.html", "-i", f"threads{size}"], 500)


@contextlib.contextmanager
def busy_program(megabytes: int) -> Iterator[int]:
    """Runs a program with about so much compressed debug information, and gives its process id."""
    names = random.Random(0)
    # Random names in place, since the linker would keep a table of strings only once.
    Path("types.c").write_text("".join(
        f"static __attribute__((used)) struct {{ char m{names.randbytes(1000).hex()}; }} v{i};\n" for i in range(870)))
    run("cc", "-c", "-g", "-fno-merge-debug-strings", "types.c")
    Path("main.c").write_text("static inline void inlined(void) { for (;;) __asm__(\"\"); }\n"
                              "int main(void) { inlined(); }\n")
    program = Path(f"program{megabytes}").absolute()
    run("cc", "-O2", "-g", "-gz=zlib", "-o", program, "main.c", *["types.o"] * megabytes)
    expect(0.9 < program.stat().st_size / (megabytes * 1e6) < 1.2, f"{program} is not of {megabytes} MB")
    with subprocess.Popen([program]) as process:
        try:
            yield process.pid
        finally:
            process.kill()


def add_debug_file(table: GrowthTable, megabytes: int) -> None:
    with busy_program(megabytes // 10) as small, busy_program(megabytes) as large:
        def top(size: int, frames: int = 1) -> list:
            return [XPERF, "top", "--stdio", "-g", "-e", "cpu-clock:u", "-F", "10000", "-m", "16", "-d", "0.1",
                    "--iterations", frames, "-p", large if size == megabytes else small]

        last = run(*top(megabytes, 20)).stdout.rpartition("# Frame")[2]
        expect("lost: 0\n" in last and "inlined" in last, f"top lost samples or lacks the inlined function:{last}")
        # A sample that comes during the start makes top wait there, which happens in some runs.
        for _ in range(megabytes // 8):
            first = run(*top(megabytes)).stdout
            expect("lost: 0\n" in first and "inlined" in first, f"top's only frame lacks samples or names:{first}")
        table.add("`top -g` until it has names, MB of debug information", megabytes, top, 500)


@study
def growth(small: bool) -> tuple[str, bool]:
    table = GrowthTable("Size", 1 if small else 3)
    add_forks(table, 1000 if small else 30_000)
    add_stacks(table, 1000 if small else 1_000_000)
    add_threads(table, 30 if small else 3000)
    add_debug_file(table, 10 if small else 100)
    return str(table), small or table.met
