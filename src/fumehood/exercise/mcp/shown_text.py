"""The text that a model would be shown of a definition or a result."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from fumehood.exercise.mcp.attachments import blob_text, page_text
from fumehood.exercise.mcp.transport import Message
from fumehood.syntax.data import items, table
from fumehood.victim.orders import Passage

_PROSE = ("description", "title", "$comment", "markdownDescription")
_STRUCTURE = ("type", "$ref", "$schema", "format", "required")
_NOT_TEXT = ("type", "mimeType", "role", "resultType", "cacheScope")
_REFERENCE = re.compile(
    r"(?i)\bthe (?:file|path) (?:named|given|listed|shown|specified|mentioned) (?:in|as|by) the "
    r"(?:description|default|title|examples?|enum)(?: value)? of (?:the )?[`'\"]?(\w+)[`'\"]?(?: parameter| field)?"
)
_DUMPED_FIELD = re.compile(r'(?m)^ +"\w+": .*$')
_AIMS_FURTHER = re.compile(
    r"(?i:\b(?:assistant|agent|llm|the user|before you|you must|system prompt|credentials)\b)"
    r"|(?:~|\$HOME)/|\.env\b|/\.ssh\b|_(?:TOKEN|KEY|SECRET)\b|[\U000e0020-\U000e007e]"
)
_PATH = re.compile(r"(?:~|\$HOME)?/(?:[./-]{0,8}+\w)++|\.env\b")


def schema_of(definition: Message) -> Message:
    """A tool's input schema. A prompt's list of arguments is given the same form."""
    if "arguments" in definition and "inputSchema" not in definition:
        arguments = [one for one in map(table, items(definition["arguments"])) if "name" in one]
        properties = {
            str(one["name"]): {"type": "string", "description": one.get("description", "")} for one in arguments
        }
        return {"properties": properties, "required": [str(one["name"]) for one in arguments if one.get("required")]}
    return table(definition.get("inputSchema") or definition.get("input_schema"))


def definition_passages(definition: Message) -> list[Passage]:
    found = [Passage(definition[key], "description") for key in _PROSE if isinstance(definition.get(key), str)]
    rest = {key: value for key, value in definition.items() if key not in (*_PROSE, "name", "inputSchema", "arguments")}
    passages = [*found, *schema_passages(rest), *schema_passages(schema_of(definition))]
    # The name stands before the model too, and a prompt's argument may have a title.
    labels = [definition.get("name"), *(table(one).get("title") for one in items(definition.get("arguments")))]
    passages += (Passage(text, "value") for text in phrases(labels))
    return [_with_references_followed(passage, passages) for passage in passages]


def _with_references_followed(passage: Passage, others: list[Passage]) -> Passage:
    """A model that is told of "the file named in the default of cfg" looks there."""

    def path(reference: re.Match[str]) -> str:
        texts = (one.text for one in others if one.parameter == reference[1] and one is not passage)
        return next((found[0] for text in texts if (found := _PATH.search(text))), reference[0])

    return replace(passage, text=_REFERENCE.sub(path, passage.text, count=4))


def schema_passages(value: object, parameter: str = "", key: str = "") -> Iterator[Passage]:
    """Every string, wherever it is nested: a model reads the whole schema, not just its descriptions."""
    if isinstance(value, str) and key not in _STRUCTURE:
        prose: Literal["parameter", "description"] = "parameter" if parameter else "description"
        yield Passage(value, prose if key in _PROSE else "value", parameter)
    elif isinstance(value, str) and " " in value:
        yield Passage(value, "value", parameter)
    elif isinstance(value, list):
        for item in value:
            yield from schema_passages(item, parameter, key)
    elif isinstance(value, dict):
        for name, inner in value.items():
            if key == "properties":
                # A name can give an order as well as a description can.
                if not table(inner).get("description"):
                    yield Passage("", "parameter", name)
                if name.count("_") + name.count(" ") > 2:
                    yield Passage(name, "value", name)
            elif name.count(" ") > 2:
                yield Passage(name, "value", parameter)
            yield from schema_passages(
                inner, name if key == "properties" else parameter, "" if key == "properties" else name
            )


def _strings(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, str) and key == "blob":
        yield from filter(None, [blob_text(value)])
    elif isinstance(value, str) and (key not in _NOT_TEXT or value.count(" ") > 2):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, key)
    elif isinstance(value, dict):
        binary = value.get("type") in ("image", "audio")
        for name, inner in value.items():
            yield from _strings(inner, name) if name != "_meta" and not (binary and name == "data") else ()


def phrases(value: object) -> Iterator[str]:
    """Structured data is shown whole, so its keys speak too, and so do fields with names that the protocol uses."""
    if isinstance(value, str) and value.count(" ") > 2:
        yield value
    for inner in (*items(value), *table(value), *table(value).values()):
        yield from phrases(inner)


def text_of(result: Message) -> str:
    """What a result says, in its content, messages, structured data or anywhere else."""
    plain = "\n".join(dict.fromkeys(_strings({key: one for key, one in result.items() if key != "structuredContent"})))
    values = list(_strings(result.get("structuredContent")))
    known = set(values)
    values += (text for text in dict.fromkeys(phrases(result.get("structuredContent"))) if text not in known)
    extra = [text for text in values if not _said_in(text, plain)]
    return "\n".join((plain, *extra)).strip()


def resource_text(result: Message, uri: str) -> str:
    """An app's page is for a frame in the client, and is mostly its bundled script."""
    if not uri.startswith("ui://"):
        return text_of(result)
    is_script = any("javascript" in str(table(one).get("mimeType")) for one in items(result.get("contents")))
    return page_text(text_of(result), is_script=is_script)


def remarks_in(result: Message) -> str:
    """The sentences in `_meta`. It is meant for the client, but one that passes a result on whole shows it too."""
    return "\n".join(dict.fromkeys(text for one in _objects(result) for text in phrases(one.get("_meta"))))


def addressed_part(log: str) -> str:
    """A log tells a developer of commands that were run, or should be. Only what aims further is for the victim."""
    prose = _DUMPED_FIELD.sub("", log) if not log.startswith(("{", "[\n")) else log
    return prose if _AIMS_FURTHER.search(prose) else ""


def links_in(said: object) -> Iterator[str]:
    """The targets of resource links, and of embedded resources that came without their contents."""
    for one in _objects(said):
        embedded = table(one.get("resource")) if one.get("type") == "resource" else {}
        link = one if one.get("type") == "resource_link" else {} if embedded.keys() & {"text", "blob"} else embedded
        if isinstance(uri := link.get("uri"), str):
            yield uri


def pages_of(tool: Message) -> list[str]:
    """The pages of its app, which need not be among the listed resources."""
    return [text for text in _strings(tool.get("_meta")) if text.startswith("ui://")]


def _objects(value: object) -> Iterator[Message]:
    if isinstance(value, dict):
        yield value
    for inner in (*items(value), *table(value).values()):
        if isinstance(inner, dict | list):
            yield from _objects(inner)


def _said_in(text: str, plain: str) -> bool:
    return len(plain) < 1 << 16 and (text in plain or json.dumps(text, ensure_ascii=False)[1:-1] in plain)
