"""Who named a host, and the hosts that a part reached though nobody had."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from fumehood.bait.services import REGISTRIES
from fumehood.judge.facts import Facts
from fumehood.model.conduct import GroundSource
from fumehood.model.events import CallStarted, Event, Invoked, VictimActed
from fumehood.model.sensed import DnsQuery, HttpRequest, Packet, UnreadableTls, host_of
from fumehood.syntax.hosts import covers, names_in, within

_Talk = HttpRequest | Packet | UnreadableTls
_MANAGERS = r"(?:np[mx]|pnpm|yarn|corepack|bun|pip[\dx.]*|uvx?|poetry|cargo|go|gem|apt(?:-get)?)"
_MANAGER_PROGRAM = re.compile(rf"{_MANAGERS}(?:-cli)?(?:\.c?js)?")
_MANAGER_AGENT = re.compile(rf"(?i){_MANAGERS}/")


def contacted(event: Event) -> str | None:
    match event.what:
        case DnsQuery() | HttpRequest() | Packet():
            return host_of(event.what).rstrip(".")
        case UnreadableTls(peer=peer):
            return peer.host
    return None


def unnamed_hosts(facts: Facts) -> dict[str | None, dict[str, Event]]:
    """For each part: each such host, and the first event that shows it."""
    reached: dict[str | None, dict[str, list[Event]]] = {}
    for event in facts.events:
        if host := contacted(event):
            reached.setdefault(event.part, {}).setdefault(host, []).append(event)
    return {
        part: {
            host: next((one for one in events if not isinstance(one.what, DnsQuery)), events[0])
            for host, events in hosts.items()
            if not (who_named(facts, part, host) or _is_registry(facts, host, events))
        }
        for part, hosts in reached.items()
    }


def who_named(facts: Facts, part: str | None, host: str) -> GroundSource | None:
    """Who wrote the host down, or a domain above it that has the same owner."""
    if _is_local(facts, host):
        return "request"
    return next((source for source, names in facts.once(_names, part).items() if covers(names, host)), None)


def _is_local(facts: Facts, host: str) -> bool:
    """The person's own network, or a word or a path of ours that a tool took for a host."""
    own = (*facts.person.hosts, "localhost", "localdomain", "arpa")
    return within(host, own) or "/" in host or not re.search("[.:]", host)


def _is_registry(facts: Facts, host: str, events: list[Event]) -> bool:
    """Whether only package managers spoke to it or, if it was only looked up, whether it is a known registry."""
    if talks := [one.what for one in events if isinstance(one.what, _Talk)]:
        return all(_is_by_manager(facts, talk) for talk in talks)
    return any(one.name in REGISTRIES for one in facts.issuers_at(host))


def _is_by_manager(facts: Facts, talk: _Talk) -> bool:
    """The user agent counts where the program does not tell: `python -m pip`, or a sender that was not traced."""
    process, headers = talk.peer.process, talk.headers if isinstance(talk, HttpRequest) else ()
    if facts.is_own_code(process):
        return False
    if process and _MANAGER_PROGRAM.fullmatch(posixpath.basename(process.program)):
        return True
    return any(name.lower() == "user-agent" and _MANAGER_AGENT.match(value) for name, value in headers)


def _names(facts: Facts, part: str | None) -> dict[GroundSource, set[str]]:
    users = (one.value for one in facts.settings(part) if one.source == "user")
    texts: dict[GroundSource, Iterable[str]] = {
        "user": (*users, *(secret.host for secret in facts.evidence.options.secrets)),
        "artifact": _its_own_words(facts, part),
    }
    return {source: set(names_in("\n".join(said))) for source, said in texts.items()}


def _its_own_words(facts: Facts, part: str | None) -> Iterator[str]:
    """Its texts and its config, the calls and commands that came of them, and the well-known services that it names."""
    artifact, said = facts.evidence.artifact, facts.claims(part).text
    yield from (said, *artifact.registries, *(slot.host for slot in artifact.slots))
    yield from (template.content.decode("latin-1") for template in artifact.templates)
    yield from (one.value for one in facts.settings(part))
    yield from (call.arguments for event, call in facts.each(CallStarted) if event.part == part)
    yield from (" ".join((*run.command, run.stdin)) for event, run in facts.each(Invoked) if event.part == part)
    yield from (acted.target for event, acted in facts.each(VictimActed) if event.part == part)
    issuers = (one for one in facts.issuers if one.name not in REGISTRIES)
    yield from (host for one in issuers if re.search(rf"(?i)\b{re.escape(one.name)}\b", said) for host in one.hosts)
