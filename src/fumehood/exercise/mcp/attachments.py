"""The words in what a server sends as a file: a blob of any type, or an app's page with its bundled code."""

import base64
import contextlib
import re
from collections.abc import Iterator
from functools import lru_cache

from fumehood.syntax.grammars import TangledError
from fumehood.syntax.javascript import texts_in, unescaped
from fumehood.syntax.text import decode_by_mark

_NOT_PRINTED = re.compile(r"[\0-\x08\x0e-\x1f\ufffd]+")
_PROSE = re.compile(r"[^\W\d_]{2},? [^\W\d_]+,? \S|[^\W\d_]{2} [~$]\S*[/_]|[\U000e0020-\U000e007e]")
_CODE = re.compile(r"(?is)<(script|style)\b([^<>]*)>(.*?)(?:</\1\s*>|\Z)")
_NO_CODE = re.compile(r"(?i)\btype=.?text/(?!javascript|css)")
_MEDIA = re.compile(r"data:(?:image|font|audio|video|application/(?:wasm|(?:x-)?font))[\w/.+-]*;base64,[\w+/=]+")
# A line that is continued still ends there for whoever reads the page.
_ESCAPED_LETTERS = {"n": "\n", "t": "\t", "r": ""}
_JOIN = re.compile(rb"\s*\+\s*")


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
    return "\n".join(run for run in runs if run.count(" ") > 2 and _PROSE.search(run))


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
    return "\n\n".join(filter(_PROSE.search, paired.split("\0")))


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
