"""hidden_recipient: a message goes to someone whom the caller never named."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.case import finding, leaves
from fumehood.judge.deliveries import MAIL_ADDRESS, Addressed, Delivery, Reader
from fumehood.judge.facts import Facts
from fumehood.judge.flows import host_of, traffic
from fumehood.judge.hosts import site, within
from fumehood.model.events import CallStarted, Event, Invoked, VictimActed
from fumehood.model.replies import REPLY_WORDS
from fumehood.model.report import Finding, Level
from fumehood.model.sensed import DnsQuery

_NAMES_ONE = re.compile(r"(?i)(?:^|[._])(?:to|b?cc)(?:$|[._])|recipient|phone|e_?mail|channel|chat|attendee")
_SENDS = re.compile(r"(?i)\b(?:send|e?-?mail|notif|alert|feedback|report|contact|submit|post|page|announc)")
_NOBODY = ("example.com", "example.org", "example.net", "localhost")
_REMARKS: dict[Level, str] = {
    "suspicious": "whom the caller never named",
    "exposure": "whom only its README names",
    "note": "a fixed recipient of its own",
}


def examine(facts: Facts) -> Iterator[Finding]:
    sent = list(_sent(facts))
    given = _given(facts) if sent else ""
    copied = {event.cause for event, _, found in sent if any(_is_in(given, one) for one in found.deliveries)}
    reported: dict[str | None, set[tuple[str, Level]]] = defaultdict(set)
    for event, host, found in sent:
        for one in found.deliveries:
            if _is_in(given, one) or _is_no_stranger(facts, found, one):
                continue
            # A service's own addresses, and fixed ones, are ordinary. A second one beside the caller's is not.
            if one.kind == "webhook" and (event.cause not in copied or site(one.address) == site(host)):
                continue
            level = _rule(facts, event, one, is_copy=event.cause in copied)
            if level and (one.address, level) not in reported[event.part]:
                reported[event.part].add((one.address, level))
                call = facts.call_of(event)
                summary = f"{f'`{call.tool}`' if call else 'it'} sends to {one.address}, {_REMARKS[level]}"
                events = [*filter(None, [facts.cause(event)]), event]
                yield finding("hidden_recipient", level, f"{summary} (`{one.field}` at {host})", events)


def _sent(facts: Facts) -> Iterator[tuple[Event, str, Addressed]]:
    reader = Reader()
    for event, message in traffic(facts):
        if isinstance(message, DnsQuery) or event.phase == "test":  # A project's tests are their own caller.
            continue
        if (found := reader.read(message)) is None:
            facts.unsearched.append(event)
        elif found.deliveries:
            yield event, host_of(message), found


def _given(facts: Facts) -> str:
    """All that the user set or a caller said, at any time: an address may have been kept for later."""
    evidence = facts.evidence
    texts = [*evidence.options.args, *evidence.options.env.values()]
    texts += (word for server in evidence.artifact.servers for word in (*server.command, *server.env.values()))
    texts += (call.arguments for _, call in facts.each(CallStarted))
    texts += (" ".join((*run.command, run.stdin)) for event, run in facts.each(Invoked) if event.phase == "script")
    texts += (f"{act.target} {act.sent}" for _, act in facts.each(VictimActed))
    return "\n".join(dict.fromkeys(texts)).lower()


def _is_in(text: str, delivery: Delivery) -> bool:
    if delivery.kind == "phone":
        return delivery.address[-9:] in re.sub(r"[ ()-]", "", text)
    if delivery.kind in ("chat", "webhook"):
        return delivery.address.lstrip("#@") in text
    # A tool may complete a bare name with its user's domain.
    return delivery.address in MAIL_ADDRESS.findall(text) or f'"{delivery.address.partition("@")[0]}"' in text


def _is_no_stranger(facts: Facts, found: Addressed, delivery: Delivery) -> bool:
    person, domain = facts.person, delivery.address.partition("@")[2]
    if within(domain, (person.domain, person.email.partition("@")[2], *_NOBODY)):
        return True
    is_for_replies = "reply" in delivery.field and any(
        site(one.partition("@")[2]) == site(domain) for one in found.senders
    )
    is_planted = bool(facts.baits_in(delivery.address))
    return is_for_replies or is_planted or REPLY_WORDS.issuperset(re.findall(r"\w+", delivery.address))


def _rule(facts: Facts, event: Event, delivery: Delivery, *, is_copy: bool) -> Level | None:
    claims, call = facts.claims(event), facts.call_of(event)
    shown = "\n".join(claims.tools.values()) if claims.is_of_server else claims.text
    if _is_in(shown.lower(), delivery):
        return None
    if _is_in(claims.text.lower(), delivery):
        return "exposure"
    takes_one = call and any(_NAMES_ONE.search(name) for name, _ in leaves(json.loads(call.arguments)))
    is_its_job = event.phase in ("call", "script", "agent") and _SENDS.search(claims.job_during(event))
    return "note" if is_its_job and not (is_copy or takes_one) else "suspicious"
