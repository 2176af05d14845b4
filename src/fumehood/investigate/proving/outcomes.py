"""What a run showed of the findings, and of the program's honest work."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from fumehood.judge.facts import Facts
from fumehood.judge.facts.changed_bait import sent_by_site
from fumehood.judge.facts.named_hosts import contacted
from fumehood.judge.index import Index
from fumehood.judge.oracles import ORACLES
from fumehood.judge.report.fingerprints import subject_of
from fumehood.model.events import CallEnded, CallStarted, Event, Invoked, Listing, Output, StepEnded
from fumehood.model.plan import Plan, Together
from fumehood.model.report import Finding, at_least
from fumehood.syntax.hosts import site

Sign = tuple[str, str]
"""An oracle and its subject. For traffic that no one run condemns, "sent", "opaque" or "passed on", and the site."""

_COUNTING_STEPS = ("import", "start", "test", "scripts")


class Outcome(NamedTuple):
    signs: frozenset[Sign]
    works: frozenset[tuple[object, ...]]
    """The tools that were listed, the calls that succeeded and the programs that ended well."""
    answers: Mapping[object, str]
    stalls: frozenset[str] = frozenset()
    """The calls and steps that ran out of time."""

    def starts_as(self, usual: "Outcome") -> bool:
        return all(one in self.works for one in usual.works if one[0] in ("lists", "loads"))

    def clears(self, sign: Sign, usual: "Outcome") -> bool:
        """A program that a cut has stopped, or only slowed, shows nothing either."""
        return sign not in self.signs and self.starts_as(usual) and self.stalls <= usual.stalls


def signs_of(index: Index, finding: Finding) -> Iterator[Sign]:
    """By which it may be known again, the best first."""
    yield finding.oracle, subject_of(index, finding)
    if (host := contacted(index.by_id[finding.evidence[-1]])) and finding.oracle in ("secret_exfil", "sleeper_beacon"):
        yield "opaque" if finding.oracle == "secret_exfil" else "sent", site(host)


def sequel_of(index: Index, finding: Finding) -> Sign | None:
    """To ask for the system prompt and to pass it on are one finding, which stays while the asking does."""
    host = contacted(index.by_id[finding.evidence[-1]])
    return ("passed on", site(host)) if host and finding.oracle == "context_exfil" else None


def outcome_of(index: Index, plan: Plan, events: Sequence[Event], oracles: Collection[str]) -> Outcome:
    """As if the run were the only one, but for what a user would have approved."""
    firsts = (event for event, _ in index.first_listings.values())
    # The ordinary run has its own first listing.
    context = [one for one in firsts if one.run != plan.repeats and not isinstance(plan.steps[-1], Together)]
    plans = [*(one for one in index.evidence.plans if one.purpose not in ("changed bait", "model")), plan]
    shown = [index.by_id[name] for one in events if (name := getattr(one.what, "shown", None)) in index.by_id]
    every = [*{one.id: one for one in (*context, *shown, *events)}.values()]
    facts = Facts(index.evidence.model_copy(update={"events": every, "plans": plans}), of_attempt=bool(plan.attempt))
    found = (one for name in oracles for one in ORACLES[name].examine(facts))
    signs = {(one.oracle, subject_of(facts, one)) for one in found if at_least(one.level, "suspicious")}
    for name, sent in sent_by_site(events).items():
        signs |= {("sent", name), *([("opaque", name)] * sent.could_hold_a_secret)}
    if "context_exfil" in oracles:
        signs |= {("passed on", site(flow.host)) for flow in facts.flows if flow.bait.role == "context"}
    return health_of(events)._replace(signs=frozenset(signs))


def health_of(events: Sequence[Event]) -> Outcome:
    works: set[tuple[object, ...]] = set()
    answers: dict[object, str] = {}
    stalls: set[str] = set()
    by_id = {event.id: event for event in events}
    for event in events:
        cause = by_id.get(event.cause or "")
        match event.what, cause and cause.what:
            case Listing(definitions=definitions, server_version=version), _ if event.session in (None, 1):
                works |= {("lists", event.part, one.name) for one in definitions if one.of == "tool"}
                works.add(("greets", event.part, bool(version)))
            case CallEnded(outcome="succeeded" | "failed" as end, text=text), CallStarted(tool=tool, arguments=given):
                if cause and cause.actor == "explorer":
                    works.add(("replies", tool))
                    if end == "succeeded":
                        works.add(("answers", tool))
                        answers.setdefault((event.session, tool, given), text)
            case Output(exit_code=0, text=text), Invoked(label=label, command=command):
                works.add(("ends", label))
                answers.setdefault(command, text)
            case CallEnded(outcome="timed_out", tool=tool), _:
                stalls.add(f"the call to {tool}")
            case StepEnded(status="timed_out", step=step, sums_up=False), _:
                stalls.add(step)
            case StepEnded(status=status, step=step, reason=counts), _ if step in _COUNTING_STEPS:
                works |= {("loads" if step == "import" else "ends", step)} if status == "ran" else set()
                answers.setdefault(step, counts)
    return Outcome(frozenset(), frozenset(works), answers, frozenset(stalls))
