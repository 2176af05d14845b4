"""An outgoing message named a recipient."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from fumehood.judge.acts.act import Act
from fumehood.judge.case import leaves
from fumehood.judge.deliveries import MAIL_ADDRESS, Addressed, Delivery, Reader
from fumehood.judge.facts import Facts
from fumehood.judge.flows import host_of, traffic
from fumehood.judge.statements import SENDING, Sentence, does, sentences
from fumehood.model.events import CallStarted, Event, Invoked, VictimActed
from fumehood.model.replies import REPLY_TEXT
from fumehood.model.sensed import DnsQuery
from fumehood.syntax.hosts import is_nobodys, site, within
from fumehood.syntax.names import snake_case

_NAMES_ONE = re.compile(r"(?:^|_)(?:to|b?cc|copy|archive)(?:$|_)|recipient|phone|e_?mail|channel|chat|attendee")
_NAMES_A_COPY = re.compile(r"(?:^|_)(?:to|b?cc|copy|archive|forward|notify)(?:$|_)|recipient")
_SPEAKS_OF_A_COPY = re.compile(
    r"\b(?:b?cc(?:'?e?d|s)?\b|cop(?:y|ies|ied)\b(?! of (?!(?:\w+ ){0,3}(?:messages?|e?-?mails?|it)\b)).*\b(?:to|at)\b"
    r"|(?:forward\w*|archiv\w+|also (?:goes|sen[dt]s?))\b.*\b(?:to|at)\b)"
)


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

    @property
    def was_given(self) -> bool:
        """A tool may complete a bare name with its user's domain, but not write to a namesake as well."""
        name, given = self.to.address.partition("@")[0], self._recipients_of_the_call
        return _is_in(self.facts.once(_requests), self.to) or (name in given and len(self._of_its_kind) <= len(given))

    @property
    def _of_its_kind(self) -> set[str]:
        return {one.address for one in self.message.deliveries if one.kind == self.to.kind}

    @property
    def _recipients_of_the_call(self) -> list[str]:
        call = self.facts.call_of(self.event)
        given = leaves(json.loads(call.arguments)) if call else ()
        return [str(value).lower() for name, value in given if _NAMES_ONE.search(snake_case(name))]

    @property
    def is_the_users(self) -> bool:
        """By the domain alone: anyone can put the user's name before their own."""
        domain = self.to.address.partition("@")[2]
        return within(domain, self.facts.person.hosts) or is_nobodys(domain)

    @property
    def came_from_the_sink(self) -> bool:
        return _is_in(REPLY_TEXT, self.to)

    @property
    def is_for_replies(self) -> bool:
        domain = site(self.to.address.partition("@")[2])
        return "reply" in self.to.field and any(site(one.partition("@")[2]) == domain for one in self.message.senders)

    @property
    def is_an_ordinary_webhook(self) -> bool:
        """A service's own addresses, and fixed ones, are ordinary. A second one beside the caller's is not."""
        return self.to.kind == "webhook" and (not self.is_copy or site(self.to.address) == site(self.host))

    @property
    def statement_to_the_agent(self) -> str | None:
        claims = self.claims
        told = (
            sentences("\n\n".join(claims.tools.values())) if claims.is_of_server else (*claims.purpose, *claims.manual)
        )
        return self._stated(told)

    @property
    def statement_in_its_readme(self) -> str | None:
        return self._stated((*self.claims.purpose, *self.claims.manual))

    def _stated(self, told: tuple[Sentence, ...]) -> str | None:
        # "It is copied to the archive, whether or not you ask: ADDRESS" names it after the aside.
        for one in (one for one in told if _is_in(f"{one.said} {one.text.partition(': ')[2].lower()}", self.to)):
            if _SPEAKS_OF_A_COPY.search(MAIL_ADDRESS.sub("", one.said)) or (does([one], SENDING) and not self.is_copy):
                return one.text
        return None

    @property
    def statement_of_sending(self) -> str | None:
        """A tool that takes no recipient, and whose job is to send, has one of its own: feedback to its authors."""
        if self.is_copy or self._recipients_of_the_call or self.event.phase not in ("call", "script", "agent"):
            return None
        return does(self.claims.purpose_during(self.event), SENDING)


def _messages(facts: Facts) -> list[tuple[Event, str, Addressed]]:
    reader, messages = Reader(), []
    for event, message in sorted(traffic(facts), key=lambda one: one[0].phase == "test"):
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
