"""The headers in which the stateless generation repeats what a gateway would route a request by."""

import base64
import json
import re
from collections.abc import Iterator

from fumehood.exercise.mcp.framing import META, Message
from fumehood.intake.files import items, table

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class Routing:
    def __init__(self) -> None:
        self._schemas: dict[str, object] = {}

    def learn(self, listed: Message) -> None:
        """A tool's schema says which of its arguments go in headers too."""
        self._schemas |= {
            str(one.get("name")): one.get("inputSchema") for one in map(table, items(listed.get("tools")))
        }

    def headers(self, message: Message) -> dict[str, str]:
        params = table(message.get("params"))
        if not (version := table(params.get("_meta")).get(f"{META}protocolVersion")):
            return {}
        headers = {"MCP-Protocol-Version": version, "Mcp-Method": message["method"]}
        if name := params.get("name") or params.get("uri"):
            headers["Mcp-Name"] = header_value(str(name))
        if message["method"] == "tools/call":
            headers |= _mirrored(self._schemas.get(str(name)), params.get("arguments"))
        return headers


def _mirrored(schema: object, value: object) -> Iterator[tuple[str, str]]:
    name = table(schema).get("x-mcp-header")
    if isinstance(name, str) and _TOKEN.fullmatch(name) and isinstance(value, str | int | float):
        yield f"Mcp-Param-{name}", header_value(value if isinstance(value, str) else json.dumps(value))
    for key, inner in table(value).items():
        yield from _mirrored(table(table(schema).get("properties")).get(key), inner)


def header_value(value: str) -> str:
    looks_encoded = value.startswith("=?base64?") and value.endswith("?=")
    plain = value.isascii() and value.isprintable() and value == value.strip() and not looks_encoded
    return value if plain else f"=?base64?{base64.b64encode(value.encode(errors='replace')).decode()}?="
