"""Memory reports of a built recording: few machines can sample memory accesses."""

import random
import re
import subprocess
from collections import Counter

from harness import BUILD, XPERF, Comparison, expect, row, run

# Loads served by L1, the fill buffer, L2, L3 and RAM, as Intel reports them, with latencies.
SOURCES = [(0x268100142, 35), (0x1868100242, 90), (0x468100442, 40), (0x668100842, 70),
           (0x1a68101042, 300)]
START = 0x400000


def build(small):
    """Samples in the code of xperf itself, where both programs find symbols."""
    samples, addresses = (20_000, 1_000) if small else (2_000_000, 20_000)
    sections = run("readelf", "-SW", XPERF).stdout
    offset, size = (int(number, 16) for number in re.search(r" \.text +\w+ +\w+ (\w+) (\w+)", sections).groups())
    chance = random.Random(1)
    places = chance.sample(range(START + offset, START + offset + size), addresses)
    script = ["event name=mem-loads type=4 fields=+addr,data_src,weight", "comm name=xperf",
              f'mmap path="{XPERF}" start={START} size={offset + size}']
    for index in range(samples):
        source, latency = chance.choice(SOURCES)
        script.append(f"sample ip={chance.choice(places)} addr={0x7f0000000000 + 8 * index} "
                      f"data_src={source} weight={latency + chance.randrange(20)}")
        if index % 10_000 == 0:
            script.append("round")
    subprocess.run([BUILD / "tools/mkrecording", "perf.data"], input="\n".join(script), text=True,
                   check=True)
    return f"{samples:,} built samples at {addresses:,} addresses"


def samples_by_level(output):
    samples = Counter()
    for line in output.stdout.splitlines():
        if line[:1] not in "#":
            samples[re.search(r"L[123]|LFB|RAM", line)[0]] += int(line.split()[1])
    return samples


def same_levels(*outputs):
    ours, theirs = map(samples_by_level, outputs)
    expect(len(ours) == len(SOURCES) and ours == theirs, f"xperf has {ours}, perf {theirs}")


ARGUMENTS = ["mem", "report", "-i", "perf.data", "--stdio", "-s", "mem,dso,sym"]


@row
def mem_report(small):
    yield Comparison(f"`mem report -s mem,dso,sym`, {build(small)}",
                     [XPERF, *ARGUMENTS], ["perf", *ARGUMENTS], same_levels, runs=3)


@row
def mem_breakdowns(small):
    yield Comparison(f"xperf's `mem report -s mem,dso,sym` against its own with five breakdowns, {build(small)}",
                     [XPERF, *ARGUMENTS], [XPERF, *ARGUMENTS, "-F", "+op,cache,memory,snoop,dtlb"],
                     same_levels)
