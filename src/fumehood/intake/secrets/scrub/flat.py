"""Finds the values in files of one setting a line: dotenv, INI and its relatives, netrc and pgpass."""

import re
from collections.abc import Iterator

from fumehood.intake.secrets.scrub.spans import Scope, Value
from fumehood.syntax.dotenv import QUOTED, assignments
from fumehood.syntax.hosts import host_of_address

_SETTING = re.compile(
    r"^\ufeff?[ \t]*(?:\[(?P<section>[^\]\n]*)\]"
    r'|(?:[#;][#; \t]*)?"?(?P<name>//[^\s="]+|[\w@.-]+(?::registry)?)"?(?:[ \t]*(?:=|:(?!//))|[ \t](?="))'
    r"[ \t]*(?P<value>[^\r\n]*))",
    re.MULTILINE,
)
_NETRC = re.compile(r'(?<!\S)(?:(machine|login|password|account)\s+(?:"((?:[^"\\\n]|\\.)*)"|(\S+))|default(?!\S))')
_PGPASS = re.compile(r"^([^:\n]*):(?:[^:\n]*:){3}([^\r\n]+)", re.MULTILINE)


def dotenv_values(text: str, *, shell: bool = False) -> Iterator[Value]:
    scope = Scope()
    return (Value(*one, scope) for one in assignments(text, shell=shell))


def shell_values(text: str) -> Iterator[Value]:
    return dotenv_values(text, shell=True)


def ini_values(text: str) -> Iterator[Value]:
    section = Scope()
    for match in _SETTING.finditer(text):
        if (title := match["section"]) is not None:
            section = Scope(title, host=host_of_address(title.partition('"')[2]) if "://" in title else "")
            continue
        name, scope, start, value = match["name"], section, match.start("value"), match["value"]
        if name.startswith("//"):
            name, scope = name.rpartition(":")[2], Scope(host=host_of_address(name))
        if quoted := QUOTED.match(value):
            yield Value(name, start + 1, start + quoted.end() - 1, scope)
        else:
            yield Value(name, start, start + len(re.split(r"[ \t][#;] ", value)[0].rstrip()), scope)


def netrc_values(text: str) -> Iterator[Value]:
    scope = Scope()
    for match in _NETRC.finditer(text):
        if match[1] in (None, "machine"):
            scope = Scope(host=host_of_address(match[3] or match[2] or ""))
        else:
            yield Value(match[1], *match.span(match.lastindex or 0), scope)


def pgpass_values(text: str) -> Iterator[Value]:
    for match in _PGPASS.finditer(text):
        yield Value("password", *match.span(2), Scope(host=host_of_address(match[1])))


def lone_value(text: str) -> Iterator[Value]:
    """A file that holds one word and nothing else."""
    if match := re.fullmatch(r"\s*([\w+/=.~-]+)\s*", text):
        yield Value("token", *match.span(1), Scope())


def no_values(text: str) -> Iterator[Value]:
    """Everything in the file is left to the search for inline secrets."""
    return iter(())
