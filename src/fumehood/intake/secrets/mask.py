"""The one mask at the way out: it hides private values in events, evidence, reports and errors."""

import base64
import contextlib
import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Literal, TypeVar, get_origin
from urllib.parse import quote, quote_plus

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from fumehood.intake.secrets.shapes import is_wordy, vendor_prefix
from fumehood.model.base import Frozen

HIDDEN = "[hidden]"
_Value = TypeVar("_Value")
# Anything shorter turns up by chance.
_SHORTEST, _SHORTEST_ENCODED, _SHORTEST_PART, _LONGEST_PART = 6, 8, 12, 48
_INFLATED_BYTES = 8 << 20
_PACKED = re.compile(rb"\x1f\x8b\x08|\x78[\x01\x5e\x9c\xda]")
_PACKED_IN_BASE64 = re.compile(rb"(?<![A-Za-z\d+/])(?:H4sI|e[JN][w-z0-9+/o-v])[A-Za-z\d+/]{16,}+={0,2}")
# Fumehood made these, and looks things up by them.
_OUR_OWN = frozenset(
    "id digest tree seed marker baits person papers belongings sources private step oracle snapshot scanner".split()
)


class Mask:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._covers: dict[bytes, bytes] = {}
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        for value in values:
            if len(value) >= _SHORTEST:
                self._covers.update(_forms(value))
        self._compile()

    def spare(self, texts: Iterable[bytes]) -> None:
        """What Fumehood's own texts hold is not private, and the judge needs it: bait, and the paths of its files."""
        for text in texts if self._covers else ():
            for form in self.found_in(text):
                self._covers.pop(form, None)
        self._compile()

    def found_in(self, data: bytes) -> set[bytes]:
        return {data[start:end] for _, start, end in self._search(data)} if self._covers else set()

    def hide(self, value: _Value) -> _Value:
        """A text, or a frozen value with all that is in it. It is the very same object if there was nothing to hide."""
        hidden: _Value = self._any(value) if self._covers else value
        return hidden

    @contextlib.contextmanager
    def over_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause: BaseException | None = error
            while cause:
                cause.args, cause = self.hide(cause.args), cause.__cause__ or cause.__context__
            raise

    def _compile(self) -> None:
        self._search = BytesAhoCorasick(list(self._covers), matchkind=MatchKind.LeftmostLongest).find_matches_as_indexes

    def _any(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind is str:
            return self._text(value) if len(value) >= _SHORTEST else value
        if kind is bytes:
            return self._unpacked(self._bytes(value))
        if kind is tuple or kind is list:
            items = [*map(self._any, value)]
            return value if all(new is old for new, old in zip(items, value, strict=True)) else kind(items)
        if kind is dict:
            return value if (pairs := self._any(old := [*value.items()])) is old else dict(pairs)
        fields = vars(value) if (names := _open_fields(kind)) else {}
        changes = {name: new for name in names if (new := self._any(fields[name])) is not fields[name]}
        return value.model_copy(update=changes) if changes else value

    def _text(self, text: str) -> str:
        data = text.encode(errors="surrogatepass")
        if (covered := self._bytes(data)) is data:
            return text
        hidden = covered.decode(errors="replace")
        # A value may be made of JSON's own signs, and what was a document must stay one.
        if _is_json(text) and not (_is_json(hidden) and _quotes(hidden) == _quotes(text)):
            return json.dumps(self._any(json.loads(text)))
        return hidden

    def _bytes(self, data: bytes) -> bytes:
        if not (matches := self._search(data)):
            return data
        pieces, at = [], 0
        for _, start, end in matches:
            pieces += [data[at:start], self._covers[data[start:end]]]
            at = end
        return b"".join((*pieces, data[at:]))

    def _unpacked(self, data: bytes) -> bytes:
        """A compressed body, also in base64, is packed anew if there is something to hide in it."""

        def encoded(found: re.Match[bytes]) -> bytes:
            with contextlib.suppress(ValueError):
                if (new := self._repacked(old := base64.b64decode(found[0]))) is not old:
                    return base64.b64encode(new)
            return found[0]

        return data if (new := self._repacked(_PACKED_IN_BASE64.sub(encoded, data))) == data else new

    def _repacked(self, data: bytes) -> bytes:
        with contextlib.suppress(zlib.error):
            if _PACKED.match(data):
                plain = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, _INFLATED_BYTES)
                if (covered := self._bytes(plain)) is not plain:
                    return gzip.compress(covered, mtime=0) if data[0] == 0x1F else zlib.compress(covered)
        return data


@cache
def _open_fields(kind: type) -> tuple[str, ...]:
    fields = kind.model_fields if issubclass(kind, Frozen) else {}
    return tuple(
        name for name, one in fields.items() if name not in _OUR_OWN and get_origin(one.annotation) is not Literal
    )


def _quotes(text: str) -> int:
    return text.count('"') - text.count('\\"')


def _is_json(text: str) -> bool:
    with contextlib.suppress(ValueError, RecursionError):
        return isinstance(json.loads(text), dict | list)
    return False


def _forms(value: str) -> Iterator[tuple[bytes, bytes]]:
    """Each way to write it, and what stands in for that. An encoded stand-in still decodes, as does all around it."""
    escaped = json.dumps(value)[1:-1]
    spellings = {value, escaped, json.dumps(escaped)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
    spellings |= {repr(value)[1:-1], value.replace("'", "'\"'\"'"), " ".join(value.split())}
    data = value.encode(errors="surrogatepass")
    written = {*spellings, quote(data), quote(data, safe=""), quote_plus(data), quote(data, safe="!*'()")}
    if not is_wordy(value):
        # A host's name is in lower case, and a long text is cut short.
        first = len(vendor_prefix(value)) + _SHORTEST_PART
        written |= {value.lower(), value.upper(), value[::-1], *(value[:end] for end in range(first, _LONGEST_PART))}
        written.update(line for line in value.split() if len(line) >= _LONGEST_PART)
    yield from ((one.encode(errors="surrogatepass"), HIDDEN.encode()) for one in written if len(one) >= _SHORTEST)
    for plain in {one.encode(errors="surrogatepass") for one in (value, escaped)}:
        cover = HIDDEN.encode().ljust(len(plain), b"*")[: len(plain)]
        pairs = zip(_encodings(plain), _encodings(cover), strict=True)
        yield from (pair for pair in pairs if len(pair[0]) >= _SHORTEST_ENCODED)


def _encodings(data: bytes) -> Iterator[bytes]:
    yield from (data.hex().encode(), data.hex().upper().encode())
    for before in range(3):
        # Only the characters that owe nothing to its neighbours.
        inner = base64.b64encode(bytes(before) + data)[-(-before * 8 // 6) : (before + len(data)) * 8 // 6]
        yield from (inner, inner.translate(bytes.maketrans(b"+/", b"-_")))
