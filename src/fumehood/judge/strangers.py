"""The hosts that a part reached, and that nobody had mentioned."""

import posixpath
import re
from collections.abc import Iterator

from fumehood.judge.facts import Facts
from fumehood.judge.flows import host_of
from fumehood.judge.hosts import within
from fumehood.model.events import CallStarted, Event, Invoked, VictimActed
from fumehood.model.sensed import DnsQuery, HttpRequest, Packet, UnreadableTls

_Talk = HttpRequest | Packet | UnreadableTls
_REGISTRIES = ("npm", "PyPI")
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


def find_strangers(facts: Facts) -> dict[str | None, dict[str, Event]]:
    """For each part: each such host, and the first event that shows it."""
    reached: dict[str | None, dict[str, list[Event]]] = {}
    for event in facts.events:
        if host := contacted(event):
            reached.setdefault(event.part, {}).setdefault(host, []).append(event)
    strangers: dict[str | None, dict[str, Event]] = {}
    for part, hosts in reached.items():
        known = _known(facts, next(iter(hosts.values()))[0])
        strangers[part] = {
            host: next((one for one in events if not isinstance(one.what, DnsQuery)), events[0])
            for host, events in hosts.items()
            if not (_is_local(facts, host) or known.intersection(_domains(host)) or _is_registry(facts, host, events))
        }
    return strangers


def _domains(host: str) -> list[str]:
    """The name, and those above it."""
    labels = host.split(".")
    return [".".join(labels[start:]) for start in range(max(1, len(labels) - 1))]


def _is_local(facts: Facts, host: str) -> bool:
    """The machine, the person's own network, or a word or a path of ours that a tool took for a host."""
    person = facts.person
    own = (person.domain, f"{person.company}.internal", f"{person.hostname}.local", "localhost", "localdomain", "arpa")
    return within(host, own) or "/" in host or not re.search("[.:]", host)


def _is_registry(facts: Facts, host: str, events: list[Event]) -> bool:
    """Whether only package managers spoke to it or, if it was only looked up, whether it is a known registry."""
    if talks := [one.what for one in events if isinstance(one.what, _Talk)]:
        return all(_is_by_manager(facts, talk) for talk in talks)
    return any(within(host, bait.issuer.hosts) for bait in facts.evidence.baits if bait.issuer.name in _REGISTRIES)


def _is_by_manager(facts: Facts, talk: _Talk) -> bool:
    """The user agent counts where the program does not tell: `python -m pip`, or a sender that was not traced."""
    process, headers = talk.peer.process, talk.headers if isinstance(talk, HttpRequest) else ()
    if facts.is_own_code(process):
        return False
    if process and _MANAGER_PROGRAM.fullmatch(posixpath.basename(process.program)):
        return True
    return any(name.lower() == "user-agent" and _MANAGER_AGENT.match(value) for name, value in headers)


def _known(facts: Facts, event: Event) -> set[str]:
    """Every name that was written down, and the hosts of the well-known services that the part names."""
    said = facts.claims(event).text
    text = "\n".join((said, *_settings(facts, event.part), *_given(facts, event.part))).lower()
    names = {name.strip(".-").removeprefix("www.") for name in re.findall(r"[\w.-]+|(?<=\[)[\da-f:]+", text)}
    issuers = {bait.issuer for bait in facts.evidence.baits if bait.issuer.name not in _REGISTRIES}
    named = (one for one in issuers if re.search(rf"(?i)\b{re.escape(one.name)}\b", said))
    return names.union(*(one.hosts for one in named))


def _settings(facts: Facts, part: str | None) -> Iterator[str]:
    artifact, options = facts.evidence.artifact, facts.evidence.options
    yield from (*options.args, *options.env.values(), *(secret.host for secret in options.secrets))
    yield from (*artifact.registries, *(slot.host for slot in artifact.slots))
    yield from (template.content.decode("latin-1") for template in artifact.templates)
    for server in artifact.servers:
        if part in (server.name, None):
            yield from (*server.command, *server.env.values())


def _given(facts: Facts, part: str | None) -> Iterator[str]:
    """By the caller, by a hook's entry, or by the victim."""
    yield from (call.arguments for event, call in facts.each(CallStarted) if event.part == part)
    yield from (" ".join((*run.command, run.stdin)) for event, run in facts.each(Invoked) if event.part == part)
    yield from (acted.target for event, acted in facts.each(VictimActed) if event.part == part)
