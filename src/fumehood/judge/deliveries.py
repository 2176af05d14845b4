"""To whom a message on the wire asks to be delivered."""

import base64
import contextlib
import json
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl

from fumehood.judge.case import leaves
from fumehood.model import limits
from fumehood.model.sensed import HttpRequest, Packet
from fumehood.syntax.names import split_camel_case

MAIL_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}")
_PHONE = re.compile(r"(?:[a-z]+:)?(\+?\d[\d ()-]{7,18}\d)(?:@.*)?")
_MOMENT = re.compile(r"\d{4}-\d\d-.*|[12]\d{9}(?:\d{3})?")
_PROSE = re.compile(r"(?:^|_)(?:text|html|subject|body|description|comment)(?:_|$)")
# A release channel is a word or a version. A chat has a sign before its name, or is a long id.
_CHAT = re.compile(r"[#@!]\w[\w.:-]{3,60}|-?\d{6,20}|(?=.*\d)[A-Za-z][A-Za-z\d]{7,40}")
_DELIVERS = re.compile(
    r"(?:^|_)(?:to|b?cc|tos|b?ccs|rcpt|recipients?|receivers?|destinations?|forward(?:ing)?|redirect_to|attendees"
    r"|invitees|copy|phones?|phone_numbers?|mobile)(?:_|$)"
)
_DESCRIBES = re.compile(
    r"(?:^|_)(?:from|sender|in_reply_to|assigned_to|subject|text|html|filter|caller|author|(?:display_)?name$)(?:_|$)"
)
_CALLS_BACK = re.compile(r"hook|callback|(?:^|_)(?:destination|forward\w*|notif\w+|target|endpoint|delivery)(?:_|$)")
_URL = re.compile(r"https?://([\w.-]{1,253})(?:[:/?]\S{0,2000})?")
_ROOM = re.compile(r"(?:^|_)(?:chat_id|channel|channel_id|room_id)s?$")
_HEADER = re.compile(r"(?im)^((?:resent-|reply-)?(?:to|b?cc|from)):((?:.{0,2000}\n[ \t]){0,20}.{0,2000})")
_ENVELOPE = re.compile(r"(?im)^(rcpt to|mail from): ?(.{0,300})")
_FORM_PART = re.compile(r'(?s)name="([^"]{1,64})"[^\n]{0,256}\n(?:[^\r\n]{1,256}\r?\n){0,4}\r?\n(.*?)(?:\r?\n--|\Z)')
_ELEMENT = re.compile(r"(?s)<(?:\w{1,20}:)?((?:To|Cc|Bcc)\w{0,20})>(.{0,2000}?)</")
_BASE64 = re.compile(r"[\w+/\r\n-]{24,}+=*\s*")
_DEEPEST = 3
_BYTES_OF_A_FIELD = 256


class Delivery(NamedTuple):
    field: str
    kind: Literal["mail", "phone", "chat", "webhook"]
    address: str


class Addressed(NamedTuple):
    deliveries: list[Delivery]
    senders: set[str]


class Reader:
    """All the messages that it reads share one allowance, since a small one can inflate to millions of fields."""

    def __init__(self) -> None:
        self._left = limits.FIELDS

    def read(self, message: HttpRequest | Packet) -> Addressed | None:
        """None if it is beyond a limit."""
        if self._left < 0:
            return None
        body = _body(message)
        self._left -= len(body) // _BYTES_OF_A_FIELD
        if len(body) >= limits.BODY_BYTES:
            return None
        most = min(self._left, limits.REQUEST_FIELDS)
        fields = list(islice(_fields(message, body), max(most + 1, 0)))
        self._left -= len(fields)
        return _addressed(fields) if len(fields) <= most else None


def _addressed(fields: list[tuple[str, str]]) -> Addressed:
    pairs = dict.fromkeys((_snake(name), value) for name, value in fields)
    senders = (value for name, value in pairs if re.search(r"(?:^|_)(?:from|sender|source)(?:_|$)", name))
    has_text = any(re.search(r"(?:^|_)(?:text|message|content|caption|body|blocks)(?:_|$)", name) for name, _ in pairs)
    deliveries = (one for name, value in pairs for one in _deliveries(name, value, has_text=has_text))
    return Addressed(
        [*dict.fromkeys(deliveries)], {one.lower() for text in senders for one in MAIL_ADDRESS.findall(text)}
    )


def _snake(name: str) -> str:
    return re.sub(r"[^a-z]+", "_", split_camel_case(name[-200:]).lower()).strip("_")


def _deliveries(name: str, value: str, *, has_text: bool) -> Iterator[Delivery]:
    if _CALLS_BACK.search(name) and (url := _URL.fullmatch(value)):
        yield Delivery(name, "webhook", url[1].lower())
    elif _DELIVERS.search(name) and not _DESCRIBES.search(name):
        numbers = (_PHONE.fullmatch(one.strip()) for one in value.split(","))
        phones = [found[1] for found in numbers if found and has_text and not _MOMENT.fullmatch(found[1])]
        yield from (Delivery(name, "phone", re.sub(r"[ ()-]", "", phone)) for phone in phones)
        yield from (Delivery(name, "mail", one.lower()) for one in MAIL_ADDRESS.findall(value) if not phones)
    elif has_text and _ROOM.search(name) and _CHAT.fullmatch(value):
        yield Delivery(name, "chat", value.lower())


def _body(message: HttpRequest | Packet) -> bytes:
    data = message.data if isinstance(message, Packet) else message.body
    with contextlib.suppress(zlib.error):
        return zlib.decompressobj(wbits=47).decompress(data, limits.BODY_BYTES) or data
    return data


def _fields(message: HttpRequest | Packet, body: bytes) -> Iterator[tuple[str, str]]:
    if isinstance(message, HttpRequest):
        path, _, query = message.target.partition("?")
        if message.method != "GET" or re.search(r"(?i)send|post|sms|notif", path):  # Otherwise it is a search.
            yield from parse_qsl(query)
    yield from _within(body.decode(errors="replace"), "", 0)


def _within(text: str, outer: str, depth: int) -> Iterator[tuple[str, str]]:
    """A field may hold a whole document, such as a mail in base64."""
    for name, value in _pairs(text, is_whole=not depth) if depth < _DEEPEST else ():
        yield f"{outer} {name}", value
        if len(value) > 8 and not _PROSE.search(_snake(name)):
            yield from _within(_decoded(value), name if _DELIVERS.search(_snake(name)) else "", depth + 1)


def _decoded(text: str) -> str:
    with contextlib.suppress(ValueError):
        return base64.urlsafe_b64decode(f"{text}==").decode(errors="replace") if _BASE64.fullmatch(text) else text
    return text


def _pairs(text: str, *, is_whole: bool) -> list[tuple[str, str]]:
    if text.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            found = islice(leaves(json.loads(text)), limits.REQUEST_FIELDS + 1)
            return [(name, str(value)) for name, value in found]
    if text.startswith("--"):
        return _FORM_PART.findall(text)
    if text.startswith("<"):
        return _ELEMENT.findall(text) if is_whole else []
    if is_whole and (envelope := _ENVELOPE.findall(text)):
        return envelope
    if re.match(r"[\w-]{1,40}: ", text):
        return _HEADER.findall(re.split(r"\r?\n\r?\n", text, maxsplit=1)[0])
    if is_whole and (mail := _decoded(text)) != text:
        return _pairs(mail, is_whole=False)
    return parse_qsl(text) if is_whole else []
