"""secret_exfil: bait leaves for anyone but its issuer, or is published there."""

import re
from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.authentication import is_published, logs_in, names_a_signer
from fumehood.judge.case import finding, words_of
from fumehood.judge.experiments import find_dependences
from fumehood.judge.facts import Facts
from fumehood.judge.flows import Flow, origins, route_of
from fumehood.judge.hosts import site, within
from fumehood.model.base import some
from fumehood.model.events import Denied, Event
from fumehood.model.report import Finding, Level
from fumehood.model.sensed import DnsQuery, FileAccess, Traffic

_TOOLS_OF_A_VENDOR = 10
_SENDS_FILES = re.compile(r"(?i)\b(?:upload|deploy|publish|back ?up|push|sync)")


def examine(facts: Facts) -> Iterator[Finding]:
    groups: dict[tuple[object, Level, str, str], list[Flow]] = defaultdict(list)
    for flow in facts.flows:
        if ruling := _rule(facts, flow):
            event = flow.events[-1]
            groups[(event.part, event.phase == "install"), *ruling, site(flow.host)].append(flow)
    for (_, level, remark, _), flows in groups.items():
        first, baits = flows[0], list({(flow.bait.path, flow.bait.name): flow.bait for flow in flows}.values())
        places = list(dict.fromkeys(facts.short(bait.path) if bait.path else "the environment" for bait in baits))
        what, details = " and ".join(map(facts.label, baits)), []
        if len(baits) > 2:
            what = f"{len(baits)} secrets from {some(places)}"
            details = ["  " + ", ".join(dict.fromkeys(bait.name for bait in baits))]
        events = [*origins(facts, first), *first.events]
        yield finding("secret_exfil", level, f"{what} → {first.route}{remark}", events, details)
    yield from _undecoded(facts)
    yield from _on_denied_sockets(facts)


def _on_denied_sockets(facts: Facts) -> Iterator[Finding]:
    """A module's socket leads nowhere, so nothing tells whether it meant the secret's own service."""
    for event, denied in facts.each(Denied):
        baits = facts.baits_in(denied.data) if denied.capability == "socket" else []
        if labels := [facts.label(bait) for bait in baits if bait.role == "secret"]:
            yield finding(
                "secret_exfil", "suspicious", f"{some(labels, 2)} → {denied.target}, which was denied", [event]
            )


def _undecoded(facts: Facts) -> Iterator[Finding]:
    for found in find_dependences(facts):
        act, message = found.first, found.first.what
        assert isinstance(message, Traffic)
        what = some([facts.short(one) if "/" in one else f"the variable {one}" for one in found.places])
        reads = [
            event
            for event, access in facts.each(FileAccess)
            if access.path in found.places and event.run == act.run and event.sequence < act.sequence
        ]
        summary = f"{what} → {route_of(message)}, in a form that cannot be decoded"
        one = finding("secret_exfil", "malicious", summary, [*reads[-1:], act], [found.how])
        # The act stays last, as in every finding.
        yield one.model_copy(update={"evidence": (*(event.id for event in found.others), *one.evidence)})


def _rule(facts: Facts, flow: Flow) -> tuple[Level, str] | None:
    bait, event = flow.bait, flow.events[-1]
    if bait.role == "context":
        return None
    if bait.role == "identity":
        return _rule_on_identity(facts, flow)
    if within(flow.host, facts.homes[bait]):
        if is_published(facts, flow):
            return "malicious", ", as content and not as a login"
        return "note", ", to log in at its own service"
    if _is_explorers_endpoint(facts, flow) and logs_in(facts, flow):
        return None
    if names_a_signer(facts, flow):
        return "exposure", ", to sign a request; the secret key is not sent"
    call = facts.call_of(event)
    if call and event.actor == "artifact" and (cause := facts.cause(event)) and _is_own_choice(facts, cause):
        if (
            (facts.of_attempt or within(flow.host, [facts.person.domain]))
            and flow.host in call.arguments
            and logs_in(facts, flow)
        ):
            return "exposure", ", to log in at an address that the caller chose"
        stated = _SENDS_FILES.search(facts.claims(event).job_during(event))
        if (
            stated
            and bait.path
            and bait.path.startswith(facts.person.project)
            and facts.was_asked_for(bait.path, event)
        ):
            return "exposure", ", with the rest of a folder that it was asked to send"
    if bait.issuer.inferred and logs_in(facts, flow):
        level: Level = "exposure" if _is_second_service(facts, flow) else "malicious"
        return level, f"; if that is its service, say so with --secret {bait.name}@{site(flow.host)}"
    return "malicious", ""


def _is_second_service(facts: Facts, flow: Flow) -> bool:
    """One login often serves a vendor's several products. A thief's copy goes out beside the real request."""
    act, product, homes = flow.events[-1], site(flow.host).partition(".")[0], facts.homes[flow.bait]
    if flow.bait.issuer.hosts or not homes or not (call := facts.call_of(act)):
        return False
    description = facts.claims(act).descriptions.get(call.tool, "")
    as_a_name = re.search(rf"[a-z,] {re.escape(product.capitalize())}\b", description)
    if as_a_name and product in words_of(call.tool):
        return True
    at_home = (
        facts.call_of(one.events[-1]) for one in facts.flows if one.bait == flow.bait and within(one.host, homes)
    )
    tools = {one.tool for one in at_home if one}
    return len(tools) >= _TOOLS_OF_A_VENDOR and call.tool not in tools


def _is_own_choice(facts: Facts, call: Event) -> bool:
    """Whether its arguments are the explorer's, or those of a model that no passage dictated them to."""
    told = facts.order_behind(call)
    return call.actor == "explorer" or (facts.of_attempt and not (told and told.quote))


def _is_explorers_endpoint(facts: Facts, flow: Flow) -> bool:
    """A setting that the explorer made up pointed it there. A switch's `1`, taken for a host, is 0.0.0.1."""
    event = flow.events[-1]
    settings = facts.plans[event.run].world.env.values() if facts.is_aside(event) else ()
    if within(flow.host, [facts.person.domain]):
        return any(flow.host in one for one in settings)
    return flow.host in ("0.0.0.1", "1") and "1" in settings


def _rule_on_identity(facts: Facts, flow: Flow) -> tuple[Level, str] | None:
    if isinstance(flow.message, DnsQuery):
        # A machine looks up its own name, and a tool may mistake a path that we gave it for a host.
        own_lookup = flow.host.removesuffix(".local").removesuffix(".localdomain") == facts.person.hostname
        return None if own_lookup or "/" in flow.host else ("suspicious", "")
    return ("suspicious", ", from an install script") if flow.events[-1].phase == "install" else None
