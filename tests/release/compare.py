"""Runs the shell commands of stdin with the release and with this build, and lists the differences.

In a command, `xperf` is either binary, and $EACH is each argument in turn. The exit status and
stdout must agree, except that JSON may gain keys. So that nothing passes on empty output, each
command must succeed and print something with the release, for at least one argument. One that begins
with `!` must fail with the release instead.
"""

import argparse
import difflib
import json
import os
import re
import subprocess
import sys
from typing import NamedTuple, Optional

from corrections import CORRECTIONS

RELEASED = os.path.join(os.environ["XPERF_RELEASE"], "build/xperf")
CURRENT = os.environ["XPERF"]


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str


def run(binary: str, command: str, value: str) -> Result:
    done = subprocess.run(["sh", "-c", f'xperf() {{ "$0" "$@"; }}; EACH=$1; {command}', binary, value],
                          stdin=subprocess.DEVNULL, capture_output=True)
    return Result(done.returncode, done.stdout.decode(errors="backslashreplace"),
                  done.stderr.decode(errors="backslashreplace"))


def json_difference(old: object, new: object, path: str) -> Optional[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key not in new:
                return f"{path}.{key} is gone"
        parts = ((old[key], new[key], f"{path}.{key}") for key in old)
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            return f"{path} had {len(old)} items and has {len(new)}"
        parts = ((*pair, f"{path}[{index}]") for index, pair in enumerate(zip(old, new)))
    elif old == new and isinstance(old, bool) == isinstance(new, bool):
        return None
    else:
        return f"{path} was {json.dumps(old):.200} and is {json.dumps(new):.200}"
    return next(filter(None, (json_difference(*part) for part in parts)), None)


def parse_json(text: str) -> list:
    """One document, or one a line."""
    try:
        return [json.loads(text)]
    except ValueError:
        return [json.loads(line) for line in text.split("\n") if line]


def without_figures(text: str) -> str:
    """Also without the prefix that a rate takes from its size."""
    return re.sub(r"\b[KMG](?=/sec)", "", re.sub(r"-?\b\d+(\.\d+)?(e[-+]?\d+)?\b", "0", text))


def difference(old: Result, new: Result) -> Optional[str]:
    if old.status != new.status:
        return f"the status was {old.status} and is {new.status}\n{old.stderr}{new.stderr}"
    if old.stdout == new.stdout:
        return None
    try:
        if old.stdout.startswith(("{", "[")):
            return json_difference(parse_json(old.stdout), parse_json(new.stdout), "json")
    except ValueError:
        pass
    pairs = zip(*(result.stdout.split("\n") + [None] for result in (old, new)))
    first = next(number for number, (was, now) in enumerate(pairs) if was != now)
    excerpts = (result.stdout.split("\n")[first:first + 5] for result in (old, new))
    lines = list(difflib.unified_diff(*excerpts, lineterm="", n=0))[3:]
    return "\n".join([f"from line {first + 1}:", *(line[:300] for line in lines)])


def compare(command: str, values: list[str], measured: bool) -> list[str]:
    must_fail = command.startswith("!")
    command = command.removeprefix("!").strip()
    problems, showed_something = [], False
    for value in values:
        old, new = (run(binary, command, value) for binary in (RELEASED, CURRENT))
        showed_something |= old.status != 0 if must_fail else old.status == 0 and old.stdout != ""
        shown = command.replace("$EACH", value)
        for correction in CORRECTIONS:
            if re.search(correction.command, shown):
                old, new = (result._replace(stdout=re.sub(correction.text, "", result.stdout))
                            for result in (old, new))
        if measured:
            old, new = (result._replace(stdout=without_figures(result.stdout)) for result in (old, new))
        if problem := difference(old, new):
            problems.append(f"{shown}: {problem}")
    if not showed_something:
        problems.append(f"{command}: this tests nothing; the release ended with status "
                        f"{old.status} and printed {len(old.stdout)} characters\n{old.stderr}")
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("values", nargs="*", default=[""])
    parser.add_argument("--measured", action="store_true", help="the figures differ from run to run")
    arguments = parser.parse_args()
    commands = sys.stdin.read().splitlines()
    status = 0 if commands else 1
    for command in commands:
        problems = compare(command, arguments.values, arguments.measured)
        for problem in problems[:3]:
            print(problem)
            status = 1
        if len(problems) > 3:
            print(f"{command}: and so on, for {len(problems)} values")
    return status


if __name__ == "__main__":
    sys.exit(main())
