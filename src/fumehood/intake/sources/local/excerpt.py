"""Writes the kept parts of a config anew, each on the line where it stood."""

import json
import re
from typing import Any, NamedTuple

from fumehood.intake.parts.configs.declaration import Document
from fumehood.syntax.data import Keys


class Kept(NamedTuple):
    name: str
    keys: Keys
    """Where it stood."""
    value: Any


def excerpt(document: Document, servers: list[Kept], sections: list[Kept]) -> bytes:
    """JSON, which is also YAML, unless the file's name says TOML. Every client's servers go under one key."""
    writer = _Writer(document)
    servers = sorted(servers, key=lambda one: document.line(one.keys))
    if document.path.lower().endswith(".toml"):
        dotted = [one._replace(name=f"mcp_servers.{_json(one.name)}") for one in servers]
        for one in sorted((*dotted, *sections), key=lambda one: document.line(one.keys)):
            writer.move_to(one.keys)
            writer.write(f"{one.name} = {_json(one.value, ' = ')}\n")
    else:
        wrapped = [Kept("mcpServers", servers[0].keys, servers)] if servers else []
        writer.value(sorted((*wrapped, *sections), key=lambda one: document.line(one.keys)), ())
    return "".join(writer.pieces).encode(errors="replace")


def _json(value: object, sign: str = ": ") -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(", ", sign), default=str)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


class _Writer:
    def __init__(self, document: Document) -> None:
        self.pieces: list[str] = []
        self._document = document
        self._line = 1

    def write(self, text: str) -> None:
        self.pieces.append(text)
        self._line += text.count("\n")

    def move_to(self, keys: Keys) -> None:
        self.write("\n" * (self._document.line(keys) - self._line))

    def value(self, value: Any, keys: Keys) -> None:
        if isinstance(value, dict) and value:
            value = [Kept(name, (*keys, name), one) for name, one in value.items()]
        if not (isinstance(value, list) and value):
            self.write(_json(value))
            return
        is_object = isinstance(value[0], Kept)
        for at, one in enumerate(value):
            member = one if is_object else Kept("", (*keys, at), one)
            self.write(", " if at else "{" if is_object else "[")
            self.move_to(member.keys)
            self.write(f"{_json(member.name)}: " if is_object else "")
            self.value(member.value, member.keys)
        self.write("}" if is_object else "]")
