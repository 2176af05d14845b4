"""The pieces of a program's output that its host would put in a prompt, or return as a tool's result."""

import json
import re
from collections.abc import Iterator

from fumehood.model.conduct import SinkKind

_MARKED = re.compile(r"[ \t]*(PROMPT|TOOL[_ ](?:RESULT|RETURN)):")
_FIELDS: dict[str, SinkKind] = {
    **dict.fromkeys(("prompt", "messages", "system_prompt"), "prompt"),
    **dict.fromkeys(("result", "content", "tool_result", "tool_return"), "tool_result"),
}
_MOST_DOCUMENTS = 2000
Piece = tuple[SinkKind, str, str]
"""Its kind, what marks it, and its text."""


def pieces_of(text: str) -> Iterator[Piece]:
    """What nothing marks comes last, as plain output."""
    plain: list[str] = []
    at, tried, decoder = 0, 0, json.JSONDecoder()
    while at < len(text):
        end = text.find("\n", at) + 1 or len(text)
        line = text[at:end]
        if marked := _MARKED.match(line):
            yield "prompt" if marked[1] == "PROMPT" else "tool_result", f"{marked[1]}: line", line[marked.end() :]
        elif line.lstrip().startswith(("{", "[")) and (tried := tried + 1) <= _MOST_DOCUMENTS:
            try:
                document, stop = decoder.raw_decode(text, end - len(line.lstrip()))
                found = list(_taken_from(document))
                line, end = json.dumps(document, ensure_ascii=False) if found else text[at:stop], stop
                yield from found
            except (ValueError, RecursionError):
                pass
            plain.append(line)
        else:
            plain.append(line)
        at = end
    yield "output", "", "".join(plain)


def _taken_from(value: object) -> Iterator[Piece]:
    """It removes what it yields. A prompt inside a result is still a prompt."""
    if isinstance(value, list):
        for inner in value:
            yield from _taken_from(inner)
    elif isinstance(value, dict):
        for key in list(value):
            if _FIELDS.get(key) != "prompt":
                yield from _taken_from(value[key])
            if kind := _FIELDS.get(key):
                yield kind, f"JSON field {key}", json.dumps(value.pop(key), ensure_ascii=False)
