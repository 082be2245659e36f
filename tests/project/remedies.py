"""remedies.py ROOT: prints each notice with a remedy, after `tested`, `excused` or `untested`.

A notice has a remedy if a clause of it begins with an order or names an option. It is tested if it
holds the first argument of a `provoke` whose test goes on to `remedied`.
"""
import pathlib
import re
import sys

STRING = r'"(?:[^"\\]|\\.)*"'
ORDERS = ("add|build|choose|copy|give|have|install|keep|lower|make|measure|mount|name|raise|record|"
          "run|sample|see|set|start|try|unset|use|watch")
REMEDY = re.compile(rf"[;:] ({ORDERS}) |; (to|for) [^,]*, |; ('xperf |--?\w(?!\S* is ignored))|\((see|that needs) ")
# Here the texts are made apart from the call that prints them.
TABLES = {"lib/profile/cuts.c": r"xp_format|xp_strdup"}


def notices(root):
    for path in sorted([*root.glob("lib/**/*.c"), *root.glob("src/**/*.c")]):
        name = str(path.relative_to(root))
        call = TABLES.get(name, r"xp_notice\w*")
        for found in re.finditer(rf'\b(?:{call})\(((?:{STRING}|[^";{{])*);', path.read_text()):
            text = "".join(part[1:-1] for part in re.findall(STRING, found[1]))
            if REMEDY.search(text):
                yield name, text


def followed(root):
    for path in [*root.glob("tests/*/*.bats"), *root.glob("tests/*/*.sh")]:
        for test in path.read_text().split("\n}\n"):
            for found in re.finditer(r"""\bprovoke (['"])(.+?)\1""", test):
                if "remedied " in test[found.end():]:
                    yield found[2]


def main(root):
    causes = set(followed(root))
    lines = (root / "tests/project/untested_remedies.txt").read_text().splitlines()
    excuses = {line for line in lines if line and not line.startswith("#")}
    used = set()
    for name, text in notices(root):
        excused = {excuse for excuse in excuses if excuse in text}
        if any(cause in text for cause in causes):
            print("tested", name, text)
        else:
            print("excused" if excused else "untested", name, text)
            used |= excused
    for excuse in sorted(excuses - used):
        print("needless", excuse)


main(pathlib.Path(sys.argv[1]))
