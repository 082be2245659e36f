"""perf 6.12 or later, for rows in which an older one cannot take part."""

import re
from pathlib import Path

from debian import apt, cached
from harness import run


def unpack_perf(work: Path) -> Path:
    apt(work, "download", "linux-perf/{release}-backports")
    return work / "root/usr/bin/perf"


def recent_perf() -> str:
    version = tuple(map(int, re.findall(r"\d+", run("perf", "--version").stdout)[:2]))
    return "perf" if version >= (6, 12) else str(cached("perf-backported", unpack_perf))
