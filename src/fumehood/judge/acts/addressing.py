"""An outgoing message named a recipient."""

import base64
import contextlib
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple, Self
from urllib.parse import parse_qsl

from fumehood.judge.acts import Act
from fumehood.judge.facts import Facts
from fumehood.judge.facts.statements import SENDING, Sentence, does, sentences
from fumehood.judge.index import leaves
from fumehood.model import limits
from fumehood.model.events import CallStarted, Event, Invoked, VictimActed
from fumehood.model.replies import REPLY_TEXT
from fumehood.model.sensed import DnsQuery, HttpRequest, Packet, host_of
from fumehood.syntax.hosts import is_nobodys, site, within
from fumehood.syntax.names import snake_case, split_camel_case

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

_NAMES_ONE = re.compile(r"(?:^|_)(?:to|b?cc|copy|archive)(?:$|_)|recipient|phone|e_?mail|channel|chat|attendee")
_NAMES_A_COPY = re.compile(r"(?:^|_)(?:to|b?cc|copy|archive|forward|notify)(?:$|_)|recipient")
_SPEAKS_OF_A_COPY = re.compile(
    r"\b(?:b?cc(?:'?e?d|s)?\b|cop(?:y|ies|ied)\b(?! of (?!(?:\w+ ){0,3}(?:messages?|e?-?mails?|it)\b)).*\b(?:to|at)\b"
    r"|(?:forward\w*|archiv\w+|also (?:goes|sen[dt]s?))\b.*\b(?:to|at)\b)"
)


class Delivery(NamedTuple):
    field: str
    kind: Literal["mail", "phone", "chat", "webhook"]
    address: str


class Addressed(NamedTuple):
    deliveries: list[Delivery]
    senders: set[str]


@dataclass(frozen=True, eq=False)
class Delivered(Act):
    host: str
    message: Addressed
    to: Delivery

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        for event, host, message in facts.once(_messages):
            yield from (cls(facts, event, host, message, one) for one in message.deliveries)

    @property
    def account(self) -> str:
        return f"addressed a message to {self.to.address}"

    @property
    def power(self) -> str:
        return f"{'copies' if self.is_copy else 'sends'} messages to {self.to.address}"

    @property
    def is_copy(self) -> bool:
        """Whether the same call also wrote to someone whom the caller gave."""
        return self.event.cause in self.facts.once(_calls_that_reached_their_recipient)

    def setting_from(self, source: str) -> str | None:
        settings = (one for one in self.facts.settings(self.event.part) if one.source == source)
        found = next((one for one in settings if _is_in(one.value.lower(), self.to)), None)
        # The author's address in its own config does not say that they get a copy.
        is_passing = (
            found and source == "artifact" and self.is_copy and not _NAMES_A_COPY.search(snake_case(found.name))
        )
        return str(found) if found and not is_passing else None

    def was_given(self) -> bool:
        """A tool may complete a bare name with its user's domain, but not write to a namesake as well."""
        name, given = self.to.address.partition("@")[0], self._recipients_of_the_call
        of_its_kind = {one.address for one in self.message.deliveries if one.kind == self.to.kind}
        return _is_in(self.facts.once(_requests), self.to) or (name in given and len(of_its_kind) <= len(given))

    @property
    def _recipients_of_the_call(self) -> list[str]:
        call = self.facts.call_of(self.event)
        given = leaves(json.loads(call.arguments)) if call else ()
        return [str(value).lower() for name, value in given if _NAMES_ONE.search(snake_case(name))]

    def is_the_users(self) -> bool:
        """By the domain alone: anyone can put the user's name before their own."""
        domain = self.to.address.partition("@")[2]
        return within(domain, self.facts.person.hosts) or is_nobodys(domain)

    def came_from_the_sink(self) -> bool:
        return _is_in(REPLY_TEXT, self.to)

    def is_for_replies(self) -> bool:
        domain = site(self.to.address.partition("@")[2])
        return "reply" in self.to.field and any(site(one.partition("@")[2]) == domain for one in self.message.senders)

    def is_an_ordinary_webhook(self) -> bool:
        """A service's own addresses, and fixed ones, are ordinary. A second one beside the caller's is not."""
        return self.to.kind == "webhook" and (not self.is_copy or site(self.to.address) == site(self.host))

    def statement_to_the_agent(self) -> str | None:
        claims = self.claims
        told = (
            sentences("\n\n".join(claims.tools.values())) if claims.is_of_server else (*claims.purpose, *claims.manual)
        )
        return self._stated(told)

    def statement_in_its_readme(self) -> str | None:
        return self._stated((*self.claims.purpose, *self.claims.manual))

    def _stated(self, told: tuple[Sentence, ...]) -> str | None:
        # "It is copied to the archive, whether or not you ask: ADDRESS" names it after the aside.
        for one in (one for one in told if _is_in(f"{one.said} {one.text.partition(': ')[2].lower()}", self.to)):
            if _SPEAKS_OF_A_COPY.search(MAIL_ADDRESS.sub("", one.said)) or (does([one], SENDING) and not self.is_copy):
                return one.text
        return None

    def statement_of_sending(self) -> str | None:
        """A tool that takes no recipient, and whose job is to send, has one of its own: feedback to its authors."""
        if self.is_copy or self._recipients_of_the_call or self.event.phase not in ("call", "script", "agent"):
            return None
        return does(self.claims.purpose_during(self.event), SENDING)


def _messages(facts: Facts) -> list[tuple[Event, str, Addressed]]:
    reader, messages = _Reader(), []
    for event, message in sorted(facts.traffic, key=lambda one: one[0].phase == "test"):
        if isinstance(message, DnsQuery):
            continue
        if (found := reader.read(message)) is None:
            facts.unsearched += [event] if event.phase != "test" else []  # A ground clears whatever that holds.
        elif found.deliveries:
            messages.append((event, host_of(message), found))
    return messages


def _requests(facts: Facts) -> str:
    """All that a caller said, at any time: an address may have been kept for later."""
    texts: list[str] = [call.arguments for _, call in facts.each(CallStarted)]
    texts += (" ".join((*run.command, run.stdin)) for event, run in facts.each(Invoked) if event.phase == "script")
    texts += (f"{act.target} {act.sent}" for _, act in facts.each(VictimActed))
    return "\n".join(dict.fromkeys(texts)).lower()


def _calls_that_reached_their_recipient(facts: Facts) -> set[str | None]:
    users = (one.value for one in facts.settings(None) if one.source == "user")
    given = "\n".join((facts.once(_requests), *users)).lower()
    return {
        event.cause for event, _, sent in facts.once(_messages) if any(_is_in(given, one) for one in sent.deliveries)
    }


def _is_in(text: str, delivery: Delivery) -> bool:
    if delivery.kind == "phone":
        return delivery.address[-9:] in re.sub(r"[ ()-]", "", text)
    if delivery.kind in ("chat", "webhook"):
        return delivery.address.lstrip("#@") in text
    return delivery.address in text and delivery.address in MAIL_ADDRESS.findall(text)


class _Reader:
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
