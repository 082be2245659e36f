"""How often `xperf compare` and hyperfine are right about pairs whose answer is known."""

import contextlib
import json
import math
import multiprocessing
import random
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Iterator, NamedTuple

from harness import BUILD, XPERF, Skip, run, study

# Thousands of rounds in each of the workload's 40 functions: about 10 ms in all.
WORK = 120
# hyperfine gets as many runs as xperf took, up to this.
MOST_RUNS = 60
# The rate of false alarms does not depend on the time, and 100 comparisons take long.
ALIKE_SECONDS = 3


class Verdicts(NamedTuple):
    """Each is 1 for slower, -1 for faster and 0 for no change."""

    xperf: int
    summary: int
    welch: int
    runs: int


def sign(difference: float, margin: float) -> int:
    return (difference > margin) - (difference < -margin)


def ask_hyperfine(commands: list[str], runs: int) -> tuple[int, int]:
    """It gives no verdict. One is read from its "1.05 ± 0.02 times faster", and one from its runs."""
    with tempfile.NamedTemporaryFile() as file:
        run("hyperfine", "-N", "--runs", runs, "--export-json", file.name, *commands)
        old, new = json.load(file)["results"]
    ratio = new["mean"] / old["mean"]
    spread = ratio * math.hypot(old["stddev"] / old["mean"], new["stddev"] / new["mean"])
    error = math.hypot(old["stddev"], new["stddev"]) / math.sqrt(runs)
    # Student's 97.5% point, to the first order in the degrees of freedom.
    critical = 1.96 + 2.4 / (2 * runs - 2)
    return sign(ratio - 1, spread), sign(new["mean"] - old["mean"], critical * error)


def judge(percent_more: int) -> Verdicts:
    commands = [f"{BUILD}/workloads/forty_steps {work}" for work in (WORK, WORK * (100 + percent_more) // 100)]
    limit = [] if percent_more else ["--time", ALIKE_SECONDS]
    answer = json.loads(run(XPERF, "compare", "--json", *limit, *commands).stdout)
    verdict = {"more": 1, "less": -1, "noise": 0}[answer["measures"][0]["results"][1]["verdict"]]
    return Verdicts(verdict, *ask_hyperfine(commands, min(answer["runs"], MOST_RUNS)), answer["runs"])


def come_and_go() -> None:
    """All processes have one seed, so they are busy at the same times."""
    lengths = random.Random(1)
    while True:
        end = time.monotonic() + lengths.uniform(0.2, 1.5)
        while time.monotonic() < end:
            pass
        time.sleep(lengths.uniform(0.2, 1.5))


@contextlib.contextmanager
def load() -> Iterator[None]:
    processes = [multiprocessing.Process(target=come_and_go, daemon=True)
                 for _ in range(multiprocessing.cpu_count())]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
            process.join()


def table_line(title: str, verdicts: list[Verdicts], counted: tuple[int, ...]) -> str:
    *answers, runs = zip(*verdicts)
    cells = [f"{sum(verdict in counted for verdict in tool)} of {len(verdicts)}" for tool in answers]
    return f"| {title} | {' | '.join(cells)} | {statistics.median(runs):.0f} |"


@study
def compare_verdicts(small: bool) -> tuple[str, bool]:
    if not shutil.which("hyperfine"):
        raise Skip("hyperfine is not installed")
    alike, unlike = (2, 2) if small else (50, 20)
    quiet = [judge(0) for _ in range(alike)]
    slower = [judge(5) for _ in range(unlike)]
    # Two at a time, which only adds to the load.
    with load(), ThreadPoolExecutor(2) as pool:
        loaded = list(pool.map(judge, [0] * alike))
    false_alarms = sum(verdicts.xperf != 0 for verdicts in quiet + loaded)
    found = sum(verdicts.xperf > 0 for verdicts in slower)
    lines = [
        f"`xperf compare` against {run('hyperfine', '--version').stdout.strip()}, on wall time. "
        f"xperf has {ALIKE_SECONDS} s for a command against itself, and its default time otherwise. "
        f"hyperfine gets as many runs as xperf took, up to {MOST_RUNS}.\n",
        "| Pairs | xperf | hyperfine, ratio beyond its ± | hyperfine, Welch's test at 5% | xperf's median runs |",
        "|---" + "|--:" * 4 + "|",
        table_line("The same command, called changed", quiet, (-1, 1)),
        table_line("The same beside a load that comes and goes, called changed", loaded, (-1, 1)),
        table_line("5% more work, called slower", slower, (1,)),
    ]
    return "\n".join(lines), small or (false_alarms <= 7 and found >= 18)
