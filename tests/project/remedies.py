"""remedies.py ROOT: prints each notice with a remedy, after `tested`, `excused` or `untested`.

A notice has a remedy if a clause of it begins with an order or names an option. It is tested if it
holds the first argument of a `provoke` whose test goes on to `remedied`. The remedy of a binary's
error is passed on in several notices, so that must hold the second argument.
"""
import pathlib
import re
import sys

STRING = r'"(?:[^"\\]|\\.)*"'
ORDERS = ("add|build|choose|copy|give|have|install|keep|load|lower|make|measure|mount|name|put|"
          "raise|record|report|run|sample|save|see|set|start|try|unset|use|watch")
REMEDY = re.compile(rf"[;:] ({ORDERS}) |, so (annotate|try) |; (to|for) [^,]*, |; ('xperf |an xperf |--?\w(?!\S* is ignored))"
                    r"|\((see|that needs) ")
# Here the texts are made apart from the call that prints them.
TABLES = {"lib/profile/cuts.c": r"xp_format|xp_strdup"}
BINARY_ERRORS = re.compile(r"lib/symbol/(load_\w+|code|jit_find|kallsyms|source)\.c")
# A shorter part of a remedy, such as an option, is in too many.
LEAST_QUOTED = 10


def joined(source):
    return "".join(part[1:-1] for part in re.findall(STRING, source))


def notices(root):
    for path in sorted([*root.glob("lib/**/*.c"), *root.glob("src/**/*.c")]):
        name = str(path.relative_to(root))
        call = TABLES.get(name, r"xp_notice\w*")
        source = path.read_text().replace("XP_PROC_KALLSYMS", '"/proc/kallsyms"')
        for found in re.finditer(rf'\b(?:{call})\(((?:{STRING}|[^";{{])*);', source):
            if REMEDY.search(text := joined(found[1])):
                yield name, text
        for found in re.findall(rf"(?:{STRING}\s*)+", source) if BINARY_ERRORS.match(name) else []:
            if re.match(rf"(if [^,]*, )?({ORDERS}) ", text := joined(found)):
                yield name, text


def followed(root):
    for path in [*root.glob("tests/*/*.bats"), *root.glob("tests/*/*.sh")]:
        for test in path.read_text().split("\n}\n"):
            for found in re.finditer(r"""\bprovoke (['"])(.+?)\1 (?:(['"])(.+?)\3)?""", test):
                if "remedied " in test[found.end():]:
                    yield found[2], found[4] or ""


def main(root):
    pairs = set(followed(root))
    causes = {cause for cause, _ in pairs}
    remedies = {remedy for _, remedy in pairs if len(remedy) >= LEAST_QUOTED}
    lines = (root / "tests/project/untested_remedies.txt").read_text().splitlines()
    excuses = {line for line in lines if line and not line.startswith("#")}
    used = set()
    for name, text in notices(root):
        excused = {excuse for excuse in excuses if excuse in text}
        if any(part in text for part in (remedies if BINARY_ERRORS.match(name) else causes)):
            print("tested", name, text)
        else:
            print("excused" if excused else "untested", name, text)
            used |= excused
    for excuse in sorted(excuses - used):
        print("needless", excuse)


main(pathlib.Path(sys.argv[1]))
