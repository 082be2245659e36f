"""Debian's packages, unpacked in the benchmark's cache and never installed."""

import getpass
import platform
import shutil
import tempfile
from pathlib import Path
from typing import Callable

from harness import CACHE, Failure, Skip, run


def apt(work: Path, *arguments: str) -> None:
    """With a state of its own, over this release's sources and security updates."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    known = run("apt-get", "indextargets", "--format", "$(ORIGIN) $(CODENAME) $(REPO_URI)").stdout
    mirrors = {words[1]: words[2] for words in map(str.split, known.splitlines()) if words[:1] == ["Debian"]}
    if release not in mirrors:
        raise Skip("it needs Debian's packages")
    lines = [f"deb {mirror} {suite} main" for suite, mirror in mirrors.items()]
    lines += [f"deb-src {mirrors[release]} {release} main"]
    (work / "sources.list").write_text("\n".join(lines) + "\n")
    (work / "lists/partial").mkdir(parents=True)
    command = ["env", "-C", work, "apt-get", "-qq", f"-oDir::State::Lists={work}/lists", f"-oDir::Cache={work}",
               f"-oDir::Etc::SourceList={work}/sources.list", "-oDir::Etc::SourceParts=/dev/null",
               f"-oAPT::Sandbox::User={getpass.getuser()}"]
    try:
        run(*command, "update")
        run(*command, *arguments)
    except Failure as reason:
        raise Skip(reason) from None
    for package in work.glob("*.deb"):
        run("dpkg-deb", "-x", package, work / "root")


def cached(name: str, make: Callable[[Path], Path]) -> Path:
    """Keeps the file or directory that `make` leaves in an empty directory."""
    if not (CACHE / name).exists():
        if not shutil.which("apt-get"):
            raise Skip("it needs Debian's packages")
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            make(Path(work)).rename(CACHE / name)
    return CACHE / name
