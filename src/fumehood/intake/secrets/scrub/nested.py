"""Finds the values in JSON, TOML, HCL and YAML. It reads tokens, not a grammar, so a broken file is read too."""

import re
from collections.abc import Iterator

from fumehood.intake.secrets.scrub.spans import Scope, Value
from fumehood.syntax.hosts import host_of_address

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
