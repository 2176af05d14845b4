"""The plain tests of a shell script."""

import re
from collections.abc import Iterator

from fumehood.model.triggers import Clue, Relation, Trigger
from fumehood.syntax.shell.variables import assigned, comparisons, read_pattern

_IS_SET = re.compile(r"""-[nz] +"?\$\{?([A-Z]\w{1,60})""")
_EXISTS = re.compile(r"""(?:\[|test) +(?:! +)?-([efd]) +"?(?:\$\{?HOME\}?|~)"?(/[\w./-]{1,120})""")
_GREP = re.compile(r"""\bgrep((?: +-\w{1,8}){1,4}) +(?:"([^"$\n]{1,200})"|'([^'\n]{1,200})'|([\w-]{1,60}))""")


def shell_triggers(text: str, path: str) -> list[Trigger]:
    return [Trigger((clue,), path) for clue in _clues(text)]


def _clues(text: str) -> Iterator[Clue]:
    own = assigned(text)
    for name, sign, pattern in comparisons(text):
        by_stars, value = read_pattern(re.sub("[\"']", "", pattern))
        relation: Relation = "matches" if sign == "=~" else by_stars
        if value and "$" not in value[:-1]:
            yield Clue("variable" if name.isupper() and name not in own else "input", (name,), relation, value)
    for name in dict.fromkeys(_IS_SET.findall(text)[:200]):
        is_only_tested = len(re.findall(rf"\$\{{?{name}\b", text)) == _IS_SET.findall(text).count(name)
        if name not in own and is_only_tested:
            yield Clue("variable", (name,), "is_set", "1")
    for flag, path in _EXISTS.findall(text):
        yield Clue("folder" if flag == "d" else "file", (), "is", f"~{path}")
    for flags, *patterns in _GREP.findall(text):
        if "q" in flags:
            yield Clue("input", (), "matches", "".join(patterns).replace("\\|", "|"))
