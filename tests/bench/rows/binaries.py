"""Very many binaries: how time and memory grow with their number, and over a long run."""

import contextlib
import json
import re
import signal
import subprocess
import time
from pathlib import Path

from harness import BUILD, XPERF, expect, run, study
from rows.cgroups import make_parent
from tenfold import MB, GrowthTable

MANY = BUILD / "workloads/many_binaries"
BUILD_TEMPLATE = Path(__file__).parents[2] / "workloads/numbered/build"
MOST_GROWTH_IN_MEMORY = 0.1


def binaries_directory() -> Path:
    Path("binaries").mkdir()
    return Path("binaries").absolute()


def loading(libraries: Path, count: int, steps: int) -> list:
    return ["--", MANY, "load", libraries, count, steps]


def libraries_named(*arguments: str) -> int:
    return len(set(re.findall(r"work_\d{8}", run(XPERF, *arguments).stdout)))


@study
def many_binaries(small: bool) -> tuple[str, bool]:
    unwound, reported, runs = (200, 200, 1) if small else (70_000, 100_000, 3)
    table = GrowthTable("Binaries", runs)
    libraries = binaries_directory()
    run(BUILD_TEMPLATE, "template", "-shared", "-fPIC")
    run(MANY, "make", "template", libraries, reported)
    # Each library has several samples, so that nearly all must be read.
    record = [XPERF, "record", "-e", "cpu-clock:u", "-F", "10000"]
    steps = 1_000_000
    table.add("`record --call-graph unwind`", unwound, lambda size: [
        *record, "--call-graph", "unwind", "-o", f"unwound{size}", *loading(libraries, size, steps)], 300)
    stacks = run(XPERF, "report", "-i", f"unwound{unwound}", "--folded").stdout
    whole = len(set(re.findall(r";main;.*enter;(work_\d{8}) ", stacks)))
    report = run(XPERF, "report", "--json", "-s", "comm", "-i", f"unwound{unwound}")
    quality = json.loads(report.stdout)["quality"]
    # What the kernel loses while the rings have room is not the recorder's doing.
    overflowed = quality["lost"] > 0 and "ring buffers had room" not in report.stderr
    summary = (f"{whole:,} of the {unwound:,} libraries have a sample with a whole stack, and "
               f"{quality['lost']:,} of {quality['records']:,} records were lost, {'some' if overflowed else 'none'} to a full ring.")
    # A library runs for a few periods, so a late timer can miss one.
    expect(whole > (0.9 if small else 0.999) * unwound and not overflowed, summary)
    table.add("`report` of that", unwound, lambda size: [XPERF, "report", "-i", f"unwound{size}"], 500)
    for size in (reported // 10, reported):
        run(*record, "--no-symbols", "-o", f"flat{size}", *loading(libraries, size, steps))
    for title, arguments in (("`report`, names read from the files", ["report"]),
                             ("`report -s sym,srcline`", ["report", "-s", "sym,srcline"]),
                             ("`script`", ["script"])):
        named = libraries_named(*arguments, "-i", f"flat{reported}")
        expect(named > 0.9 * reported, f"{title} names only {named} of {reported} libraries")
        table.add(title, reported, lambda size: [XPERF, *arguments, "-i", f"flat{size}"], 500)
    return f"{table}\n\n{summary}", small or table.met


def peak_kib(process: subprocess.Popen) -> int:
    expect(process.poll() is None, f"{process.args} ended early")
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


@study
def long_run(small: bool) -> tuple[str, bool]:
    first, whole, switch = (2, 4, "1s") if small else (60, 600, "10s")
    series = ["record", f"--switch-output={switch}", "--switch-max-files", "2"]
    commands = [["top"], ["top", "-g"], ["top", "--call-graph", "unwind"], series, [*series, "-g"],
                [*series, "--call-graph", "unwind"], [*series, "--overwrite"],
                ["record", "--overwrite", "--max-size", "256K", "--timestamp-filename"]]
    with contextlib.ExitStack() as stack:
        def start(command: list, **options) -> subprocess.Popen:
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, **options))
            stack.callback(process.terminate)
            return process

        programs = binaries_directory()
        cgroup = make_parent()
        stack.callback(cgroup.rmdir)
        run(BUILD_TEMPLATE, "template", "-DPROGRAM")
        watchers = [start([XPERF, *command, "-a", "-e", "cpu-clock", "-F", "1000", "-G", cgroup.name,
                           *(["--stdio", "-d", "1" if small else "2"] if command[0] == "top" else ["-o", f"{i}.data"])],
                          stdout=stack.enter_context(open(f"{i}.out", "w")), stderr=subprocess.STDOUT)
                    for i, command in enumerate(commands)]
        # The last program may outlast the one that started it, and the cgroup must be empty in the end.
        stack.callback(time.sleep, 0.5)
        start(["sh", "-c", f'echo $$ >{cgroup}/cgroup.procs && exec "$@"', "sh", MANY, "run", "template", programs,
               "10000000", "3000000", "40"])
        time.sleep(first)
        early = [peak_kib(watcher) for watcher in watchers]
        time.sleep(whole - first)
        late = [peak_kib(watcher) for watcher in watchers]
        count = max(int(path.name) for path in programs.iterdir())
        for watcher in watchers:
            watcher.send_signal(signal.SIGINT)
            expect(watcher.wait() in (0, -signal.SIGINT), f"{watcher.args} failed")
        for i, command in enumerate(commands):
            shown = Path(f"{i}.out").read_text()
            shown += "".join(run(XPERF, "script", "-i", path).stdout for path in Path().glob(f"{i}.data.*"))
            latest = max(map(int, re.findall(r"work_(\d{8})", shown)), default=0)
            expect(latest > (0 if small else 0.9 * count), f"{command} names no program after {latest} of {count}")
    lines = [f"{count:,} programs, each made, run once and deleted, in {whole} s.\n",
             f"| Command | Peak memory after {first} s | After {whole} s | Growth |", "|---" + "|--:" * 3 + "|"]
    lines += [f"| `{' '.join(command)}` | {before / MB:.1f} MB | {after / MB:.1f} MB | {after / before - 1:.1%} |"
              for command, before, after in zip(commands, early, late)]
    return "\n".join(lines), small or all(after / before - 1 < MOST_GROWTH_IN_MEMORY for before, after in zip(early, late))
