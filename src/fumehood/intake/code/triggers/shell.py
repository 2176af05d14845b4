"""The plain tests of a shell script."""

import re
from collections.abc import Iterator

from fumehood.model.triggers import Clue, Relation, Trigger

_EQUALS = re.compile(r"""\$\{?(\w{1,60})(?::?-[^}\n]{0,40})?\}?"? +(==?|!=|=~) +([^\s\];]{1,80})""")
_IS_SET = re.compile(r"""-[nz] +"?\$\{?([A-Z]\w{1,60})""")
_EXISTS = re.compile(r"""(?:\[|test) +(?:! +)?-([efd]) +"?(?:\$\{?HOME\}?|~)"?(/[\w./-]{1,120})""")
_CASE = re.compile(r"""(?s)\bcase +"?\$\{?(\w{1,60})[^\n]{0,40}? in\b(.{0,4000}?)\besac""")
_ARM = re.compile(r"(?:\A|;;)\s{0,200}([^\n()]{1,200})\)")
_GREP = re.compile(r"""\bgrep((?: +-\w{1,8}){1,4}) +(?:"([^"$\n]{1,200})"|'([^'\n]{1,200})'|([\w-]{1,60}))""")
_ASSIGNED = re.compile(r"(?:\b(\w{1,60})=|\b(?:read(?: -r)?|for) (\w{1,60}))")
_BY_STARS: dict[tuple[bool, bool], Relation] = {
    (True, True): "holds",
    (True, False): "ends",
    (False, True): "starts",
    (False, False): "is",
}


def shell_triggers(text: str, path: str) -> list[Trigger]:
    return [Trigger((clue,), path) for clue in _clues(text)]


def _clues(text: str) -> Iterator[Clue]:
    own = {first or second for first, second in _ASSIGNED.findall(text)}
    arms = ((name, arm) for name, body in _CASE.findall(text) for arm in _ARM.findall(body))
    cases = ((name, "=", pattern) for name, arm in arms for pattern in arm.split("|"))
    for name, sign, pattern in (*_EQUALS.findall(text), *cases):
        plain = re.sub("[\"']", "", pattern.strip())
        relation = "matches" if sign == "=~" else _BY_STARS[plain.startswith("*"), plain.endswith("*")]
        if (value := plain.strip("*")) and "$" not in value[:-1]:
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
