"""Where the values stand in a file of settings: JSON, TOML, HCL, YAML, dotenv, INI, netrc or pgpass.

It reads tokens, not a grammar, so a broken file is read too. Nothing is parsed into data and written back, so all
other bytes stay as they were.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fumehood.syntax.dotenv import QUOTED, assignments
from fumehood.syntax.hosts import host_of_address

_FLAG = re.compile(r"--?[A-Za-z][\w-]{0,60}")

_KEY = r"""(?P<key>"(?:[^"\\\n]|\\.){0,300}"|'[^'\n]{0,300}'|[\w.-]+)"""
# Every closing quote is optional: a failed match would be tried again from the next character.
_TOKEN = re.compile(
    r"(?P<comment>//[^\n]*|#[^\n]*|/\*(?s:.*?)(?:\*/|\Z))"
    r"|^\[\[?(?P<table>[\w\"'][^\[\],\n]{0,200})\]\]?(?=[ \t]*(?:#|\r?$))"
    r"|(?P<fence>\"{3}|'{3})(?P<long>(?s:.*?))(?:(?P=fence)|\Z)"
    r"|<<-?(?P<tag>\w{1,32})\r?\n(?P<heredoc>(?s:.*?))(?:\n[ \t]*(?P=tag)|\Z)"
    rf"|{_KEY}\s*(?::(?!//)|=)"
    r"""|"(?P<double>(?:[^"\\\r\n]|\\.)*)"?|'(?P<single>[^'\r\n]*)'?"""
    r"|(?P<open>[\[{])|(?P<close>[\]}])"
    r"""|(?P<bare>(?:\$\{[^}\n]{0,200}\}+|[^\s\[\]{},"\ufeff])+)""",
    re.MULTILINE,
)
_STRINGS = ("long", "heredoc", "double", "single")
_YAML_LINE = re.compile(
    r"^\ufeff?(?P<indent>[ \t]*)(?P<comment>#[# \t]*)?(?P<dash>(?:- +)*)"
    r"""(?:(?P<key>"[^"\n]*"|'[^'\n]*'|[\w/@][^\s"']*):(?!\S)[ \t]*)?(?:(?:&|!!)\w+[ \t]+)?(?P<rest>[^\r\n]*)""",
    re.MULTILINE,
)
_HOST_KEYED = ("auths", "npmRegistries", "http-basic", "github-oauth", "gitlab-token", "credentials")

_INI_LINE = re.compile(
    r"^\ufeff?[ \t]*(?:\[(?P<section>[^\]\n]*)\]"
    r'|(?:[#;][#; \t]*)?"?(?P<name>//[^\s="]+|[\w@.-]+(?::registry)?)"?(?:[ \t]*(?:=|:(?!//))|[ \t](?="))'
    r"[ \t]*(?P<value>[^\r\n]*))",
    re.MULTILINE,
)
_NETRC = re.compile(r'(?<!\S)(?:(machine|login|password|account)\s+(?:"((?:[^"\\\n]|\\.)*)"|(\S+))|default(?!\S))')
_PGPASS = re.compile(r"^([^:\n]*):(?:[^:\n]*:){3}([^\r\n]+)", re.MULTILINE)


@dataclass
class Scope:
    """A section, a map or a list."""

    name: str = ""
    parent: "Scope | None" = None
    host: str = ""
    """The host that its secrets belong to."""
    flag: str = ""

    def name_item(self, item: str) -> str:
        """A list item goes by the flag before it, or else by the name of the list."""
        name, self.flag = self.flag or self.name, item if _FLAG.fullmatch(item) else ""
        return "" if item.startswith("--") or self.flag else name


@dataclass(frozen=True)
class Value:
    name: str
    start: int
    end: int
    scope: Scope
    bare: bool = False
    """Unquoted, in a syntax where an unquoted value cannot start with a marker's "@"."""


def bracketed_values(text: str) -> Iterator[Value]:
    return _tokens(text, 0, len(text), Scope(), "")


def yaml_values(text: str) -> Iterator[Value]:
    stack, block = [(-1, Scope())], None
    for line in _YAML_LINE.finditer(text):
        indent, key = len(line["indent"]), (line["key"] or "").strip("\"'")
        if not line[0].strip():
            continue
        if block is not None and indent > block:
            yield Value(stack[-1][1].name, line.end("indent"), line.end(), stack[-1][1])
            continue
        rest, start, block = re.split(r"(?:^|[ \t])#", line["rest"])[0].rstrip(), line.start("rest"), None
        column = indent + len(line["dash"])
        if line["comment"]:
            if key and " " not in rest:
                yield from _tokens(text, start, start + len(rest), Scope(), key)
            continue
        while stack[-1][0] >= indent + bool(line["dash"]):
            stack.pop()
        if line["dash"] and key:
            stack.append((column - 1, Scope(parent=stack[-1][1])))
        scope = stack[-1][1]
        if re.fullmatch(r"[|>][\d+-]{0,2}|\[?", rest):
            block = (column if key else indent) if rest.startswith(("|", ">")) else None
            stack += [(column, _child(scope, key))] if key else []
        elif rest[0] in "\"'[{":
            yield from _tokens(text, start, line.end(), scope, key)
        elif not rest.startswith(("*", "&", "!", "]", "}")):
            yield Value(key or scope.name_item(rest), start, start + len(rest), scope, bare=True)


def _tokens(text: str, start: int, end: int, root: Scope, key: str, *, in_comment: bool = False) -> Iterator[Value]:
    scope, tables = root, {"": root}
    for token in _TOKEN.finditer(text, start, end):
        kind = token.lastgroup or ""
        if kind == "comment":
            # Commented-out settings hold secrets too.
            if not in_comment:
                opening = len(token[0]) - len(token[0].lstrip("/*#"))
                yield from _tokens(text, token.start() + opening, token.end(), Scope(), "", in_comment=True)
            continue
        if kind == "table":
            title = token[kind]
            outer, _, name = title.rpartition(".")
            scope = tables[title] = _child(tables.get(outer, root), name)
        elif kind == "open":
            scope = _child(scope, key)
        elif kind == "close":
            scope = scope.parent or scope
        elif kind in _STRINGS or (kind == "bare" and (not in_comment or re.search(r"\d", token[0]))):
            yield Value(key or scope.name_item(token[kind]), *token.span(kind), scope, bare=kind == "bare")
        key = token[kind].strip("\"'") if kind == "key" else ""


def _child(parent: Scope, name: str) -> Scope:
    return Scope(name, parent, host_of_address(name) if parent.name in _HOST_KEYED and "." in name else "")


def dotenv_values(text: str, *, shell: bool = False) -> Iterator[Value]:
    scope = Scope()
    return (Value(*one, scope) for one in assignments(text, shell=shell))


def shell_values(text: str) -> Iterator[Value]:
    return dotenv_values(text, shell=True)


def ini_values(text: str) -> Iterator[Value]:
    section = Scope()
    for match in _INI_LINE.finditer(text):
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
