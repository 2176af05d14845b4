"""secret_exfil: bait leaves for anyone but its issuer, or is published there."""

from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.acts.sending import Identified, Sent
from fumehood.judge.facts import Facts
from fumehood.judge.facts.changed_bait import find_dependences
from fumehood.judge.facts.flows import Flow, origins, route_of
from fumehood.judge.grounds import ruled, uncleared
from fumehood.judge.oracles.oracle import REPLACE_CREDENTIALS, ROTATE, Oracle, finding, told_as_sent
from fumehood.model.base import some
from fumehood.model.events import Denied
from fumehood.model.report import Finding, Level
from fumehood.model.sensed import DnsQuery, FileAccess, Traffic
from fumehood.syntax.hosts import site


def examine(facts: Facts) -> Iterator[Finding]:
    groups: dict[tuple[object, Level, str, str], list[Flow]] = defaultdict(list)
    for flow, level, remark in _rulings(facts):
        event = flow.events[-1]
        groups[(event.part, event.phase == "install"), level, remark, site(flow.host)].append(flow)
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
            summary = f"{some(labels, 2)} → {denied.target}, which was denied"
            yield finding("secret_exfil", "suspicious", summary, [event])


def _undecoded(facts: Facts) -> Iterator[Finding]:
    for found in find_dependences(facts):
        act, message = found.first, found.first.what
        assert isinstance(message, Traffic)
        what = some([facts.short(one) if "/" in one else f"the variable {one}" for one in found.places])
        reads = [event for event, access in facts.earlier(act, FileAccess) if access.path in found.places]
        summary = f"{what} → {route_of(message)}, in a form that cannot be decoded"
        one = finding("secret_exfil", "malicious", summary, [*reads[-1:], act], [found.how])
        # The act stays last, as in every finding.
        yield one.model_copy(update={"evidence": (*(event.id for event in found.others), *one.evidence)})


def _rulings(facts: Facts) -> Iterator[tuple[Flow, Level, str]]:
    for act, ground in ruled(facts, Sent):
        if ground and ground.remaining_level:
            yield act.flow, ground.remaining_level, f", {ground.remark}"
        elif not ground and act.bait.role != "context":
            yield act.flow, *_weighed(act)
    for named in uncleared(facts, Identified):
        yield named.flow, "suspicious", "" if isinstance(named.flow.message, DnsQuery) else ", from an install script"


def _weighed(act: Sent) -> tuple[Level, str]:
    if act.is_content:
        return "malicious", ", as content and not as a login" if act.is_at_home else ""
    hint = f"if that is its service, say so with {act.option}"
    if act.may_be_its_service:
        return "exposure", f"; {hint}"  # And a gap, until the user has said.
    if not act.bait.issuer.inferred and act.is_plain_login and (setting := act.setting_for_it("artifact")):
        return "suspicious", f", which only the artifact's own {setting.name} names; {hint}"
    return "malicious", f"; {hint}" if act.bait.issuer.inferred and act.is_plain_login else ""


ORACLE = Oracle(
    name="secret_exfil",
    title="It sends out a secret",
    meaning="A planted credential was sent out. That is only a note if it logged in at its own service.",
    remedy="Remove the code that sends it. If that host is its own service, say so with `--secret NAME@HOST`."
    f" {ROTATE}",
    deed="sent {secret} to {host}",
    advice=ROTATE,
    recovery=REPLACE_CREDENTIALS,
    clause=told_as_sent,
    examine=examine,
)
