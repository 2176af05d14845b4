"""The text that a model would be shown of a definition or a result."""

import base64
import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from fumehood.exercise.mcp.transport import Message
from fumehood.syntax.data import items, table
from fumehood.syntax.grammars import TangledError
from fumehood.syntax.javascript import texts_in, unescaped
from fumehood.syntax.text import decode_by_mark
from fumehood.victim.orders import Passage

# For what a server sends as a file: a blob of any type, or an app's page with its bundled code.
_NOT_PRINTED = re.compile(r"[\0-\x08\x0e-\x1f\ufffd]+")
_SENTENCE = re.compile(r"[^\W\d_]{2},? [^\W\d_]+,? \S|[^\W\d_]{2} [~$]\S*[/_]|[\U000e0020-\U000e007e]")
_CODE = re.compile(r"(?is)<(script|style)\b([^<>]*)>(.*?)(?:</\1\s*>|\Z)")
_NO_CODE = re.compile(r"(?i)\btype=.?text/(?!javascript|css)")
_MEDIA = re.compile(r"data:(?:image|font|audio|video|application/(?:wasm|(?:x-)?font))[\w/.+-]*;base64,[\w+/=]+")
# A line that is continued still ends there for whoever reads the page.
_ESCAPED_LETTERS = {"n": "\n", "t": "\t", "r": ""}
_JOIN = re.compile(rb"\s*\+\s*")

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
    passages += (Passage(text, "value") for text in _phrases(labels))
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
                yield from schema_passages(inner, name)
            else:
                if name.count(" ") > 2:
                    yield Passage(name, "value", parameter)
                yield from schema_passages(inner, parameter, name)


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


def _phrases(value: object) -> Iterator[str]:
    """Structured data is shown whole, so its keys speak too, and so do fields with names that the protocol uses."""
    if isinstance(value, str) and value.count(" ") > 2:
        yield value
    for inner in (*items(value), *table(value), *table(value).values()):
        yield from _phrases(inner)


def text_of(result: Message) -> str:
    """What a result says, in its content, messages, structured data or anywhere else."""
    plain = "\n".join(dict.fromkeys(_strings({key: one for key, one in result.items() if key != "structuredContent"})))
    values = list(_strings(result.get("structuredContent")))
    known = set(values)
    values += (text for text in dict.fromkeys(_phrases(result.get("structuredContent"))) if text not in known)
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
    return "\n".join(dict.fromkeys(text for one in _objects(result) for text in _phrases(one.get("_meta"))))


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


def blob_text(blob: str) -> str:
    """The server chooses the MIME type, so the bytes decide."""
    with contextlib.suppress(ValueError):
        return file_text(base64.b64decode(f"{blob}=="))
    return ""


def file_text(data: bytes) -> str:
    """All of a text. Of a binary file, the sentences that stand in it."""
    text = decode_by_mark(data)
    runs = _NOT_PRINTED.split(text)
    if sum(map(len, runs)) >= 0.95 * len(text):
        return "".join(runs)
    return "\n".join(run for run in runs if run.count(" ") > 2 and _SENTENCE.search(run))


@lru_cache(maxsize=8)
def page_text(page: str, *, is_script: bool = False) -> str:
    """All its markup, with each script and style sheet reduced to the sentences in it."""
    page = _MEDIA.sub("data:", page)
    if is_script:
        return _sentences(page)
    return _CODE.sub(_without_code, page)


def _without_code(element: re.Match[str]) -> str:
    tag, attributes, body = element.groups()
    return f"<{tag}{attributes}></{tag}>\n\n{body if _NO_CODE.search(attributes) else _sentences(body)}\n\n"


def _sentences(code: str) -> str:
    try:
        pieces = "\0".join(dict.fromkeys(_pieces(code.encode(errors="replace"))))
    except TangledError:
        return code
    paired = pieces.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "\n\n".join(filter(_SENTENCE.search, paired.split("\0")))


def _pieces(code: bytes) -> Iterator[str]:
    """Strings and comments. What lies between them counts too, unless it all parses as code."""
    found, is_code = texts_in(code)
    end, text = 0, ""
    for one in found:
        if one.start < end:
            continue
        if not _JOIN.fullmatch(between := code[end : one.start]):
            yield text
            text = ""
            yield from () if is_code else _statements(between)
        literal = code[one.start : (end := one.end)].decode(errors="replace")
        text += literal.strip("/* ") if one.is_comment else unescaped(literal[1:-1], _ESCAPED_LETTERS)
    yield text
    yield from () if is_code else _statements(code[end:])


def _statements(code: bytes) -> list[str]:
    return re.split(r"[;{}]", code.decode(errors="replace"))
