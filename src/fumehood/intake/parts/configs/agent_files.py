"""The servers that a subagent declares in its front matter."""

import re
from collections.abc import Iterator

from fumehood.intake.parts.configs.client_entries import container_entries
from fumehood.intake.parts.configs.declaration import Declaration
from fumehood.intake.parts.configs.document import Document
from fumehood.syntax.data import items, parse_yaml, table, unescaped

AGENT_FILE = re.compile(r"(?i)(?:(.*?)/)??\.(?:claude|gemini|qwen|github)/agents/.+\.md")
_KEYS = ("mcpServers", "mcp_servers", "mcp-servers")
_FRONT = re.compile(r"\s*+---.*?^(?=---)", re.DOTALL | re.MULTILINE)
_BLOCK = re.compile(rf"""(?m)^(["']?(?:{"|".join(_KEYS)})["']?[ \t]*:.*\n(?:(?:[ \t\r#-].*)?\n)*+)""")


def read_agent(path: str, text: str) -> Document | None:
    """Only those keys are parsed where they can be: clients forgive much in the others. Raises InputError."""
    front = found[0] if (found := _FRONT.match(text)) else ""
    if (plain := unescaped(front)) == front and len(pieces := _BLOCK.split(front)) > 1:
        front = "".join(piece if at % 2 else "\n" * piece.count("\n") for at, piece in enumerate(pieces))
    elif not re.search(rf"""[{{,?\n][ \t]*+["']?(?:{"|".join(_KEYS)})["']?\s*+:""", plain):
        return None
    value, lines = parse_yaml(front, path)
    return Document(path, "yaml", value, lambda: lines)


def agent_entries(document: Document) -> Iterator[Declaration]:
    """A bare name, in a list or not, refers to a server that another file declares."""
    for key in _KEYS:
        declared = table(document.value).get(key)
        yield from container_entries((key,), table(declared), {})
        for at, one in enumerate(items(declared)):
            yield from container_entries((key, at), table(one), {})
