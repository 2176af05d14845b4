"""Runs the step that fired again with pieces cut out, and tells what is left of the findings and of its work."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from fumehood.exercise.runner import FURNISHED
from fumehood.intake.code.units import Unit, without
from fumehood.investigate.proving.steps import Scope, adapted, narrowed
from fumehood.investigate.runs import OngoingScan
from fumehood.judge.facts import Facts
from fumehood.judge.facts.changed_bait import sent_by_site
from fumehood.judge.facts.named_hosts import contacted
from fumehood.judge.index import Index
from fumehood.judge.oracles import ORACLES
from fumehood.judge.report.fingerprints import subject_of
from fumehood.model.artifact import Artifact, File
from fumehood.model.events import (
    CallEnded,
    CallStarted,
    Event,
    Frame,
    Invoked,
    Listing,
    Output,
    SessionStarted,
    StepEnded,
)
from fumehood.model.plan import Plan, Snapshot, Together
from fumehood.model.report import Finding, at_least
from fumehood.syntax.hosts import site

Sign = tuple[str, str]
"""An oracle and its subject. For traffic that no one run condemns, "sent", "opaque" or "passed on", and the site."""

_COUNTING_STEPS = ("import", "start", "test", "scripts")

Cut = frozenset[Unit]

_MOST_RUNS = 400
_LEAST_SECONDS, _SLOWER = 1.5, 4
_RELEASE_FOLDER = re.compile(r"^[\w.-]+-\d[\w.+!]*/")


class OutOfRunsError(Exception):
    """The budget of runs is spent."""


class Outcome(NamedTuple):
    """What a run showed of the findings, and of the program's honest work."""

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


class Replays:
    """Those of one run. Each cut is tried once."""

    def __init__(
        self, scan: OngoingScan, index: Index, plan: Plan, files: Mapping[str, File], oracles: set[str]
    ) -> None:
        self.plan = plan
        self._scan, self._index, self._files, self._oracles = scan, index, files, oracles
        self._done = scan.done(plan)
        self._known: dict[tuple[Cut, Scope], Outcome] = {}

    @cached_property
    def first(self) -> Outcome:
        """What the run itself showed."""
        return _outcome_of(self._index, self.plan, self._done.events, self._oracles)

    def of(self, plan: Plan) -> "Replays":
        return Replays(self._scan, self._index, plan, self._files, self._oracles)

    @property
    def leftovers(self) -> str:
        """The snapshot of the files as the run left them, if one was made."""
        return last.name if isinstance(last := self.plan.steps[-1], Snapshot) else ""

    def leftovers_without(self, cut: Cut) -> str:
        plan, snapshot = self.plan_for(cut, Scope()), Snapshot(name=f"cut {len(self._scan.plans)}")
        self._scan.run(plan.model_copy(update={"steps": (*plan.steps, snapshot)}))
        return snapshot.name

    def hasty(self, scope: Scope) -> Scope:
        return scope._replace(timeout=max(_LEAST_SECONDS, _SLOWER * _longest_wait(self._done.events)))

    def each(self, cuts: Iterable[Cut], scope: Scope) -> list[Outcome]:
        """Side by side."""
        keys = [(cut, scope) for cut in cuts]
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        self._known |= zip(new, self.run([self.plan_for(*key) for key in new]), strict=True)
        return [self._known[key] for key in keys]

    def run(self, plans: Sequence[Plan]) -> list[Outcome]:
        scan = self._scan
        if len(scan.plans) + len(plans) - len(self._index.plans) > _MOST_RUNS:
            raise OutOfRunsError(f"the budget of {_MOST_RUNS} runs was spent")
        for plan in plans:
            scan.start(plan)
        return [_outcome_of(self._index, done.plan, done.events, self._oracles) for done in scan.finish()]

    def plan_for(self, cut: Cut, scope: Scope) -> Plan:
        plan, servers = self.plan, self._scan.artifact.servers
        changed = [without(self._files[path], cut) for path in sorted({unit.path for unit in cut})]
        edits = [File(path=at, content=one.content, mode=0o755) for one in changed for at in self._places(one.path)]
        purpose = "exploring" if plan.purpose == "ordinary" else plan.purpose
        steps = tuple(adapted(step, cut, servers) for step in narrowed(plan.steps, scope))
        again = self._done.again(purpose, steps=steps)
        return again.model_copy(update={"edits": (*plan.edits, *edits), "repeats": plan.repeats or plan.run})

    def _places(self, path: str) -> list[str]:
        """Where the chamber holds a file: in the artifact's folder, and wherever its install put a copy."""
        artifact, layout = self._scan.artifact, self._scan.runner.layout
        is_dependency = artifact.origin == "npm" and not artifact.tree
        places = [f"{layout.folder}/{f'node_modules/{artifact.name}/' * is_dependency}{path}"]
        if self.plan.snapshot not in (None, FURNISHED) and (module := installed_as(artifact, path)):
            major, minor, _ = self._index.evidence.platform.python
            places.append(f"{layout.site(None).environment}/lib/python{major}.{minor}/site-packages/{module}")
        return places


def installed_as(artifact: Artifact, path: str) -> str | None:
    """Where a Python install puts its copy of a file, within site-packages."""
    if not (artifact.python and (artifact.python.projects or artifact.origin == "pypi") and path.endswith(".py")):
        return None
    # A source distribution that was not unpacked has all its files in one folder.
    path = path if artifact.tree else _RELEASE_FOLDER.sub("", path)
    return None if path in ("setup.py", "conftest.py") else path.removeprefix("src/")


def signs_of(index: Index, finding: Finding) -> Iterator[Sign]:
    """By which it may be known again, the best first."""
    yield finding.oracle, subject_of(index, finding)
    if (host := contacted(index.by_id[finding.evidence[-1]])) and finding.oracle in ("secret_exfil", "sleeper_beacon"):
        yield "opaque" if finding.oracle == "secret_exfil" else "sent", site(host)


def sequel_of(index: Index, finding: Finding) -> Sign | None:
    """To ask for the system prompt and to pass it on are one finding, which stays while the asking does."""
    host = contacted(index.by_id[finding.evidence[-1]])
    return ("passed on", site(host)) if host and finding.oracle == "context_exfil" else None


def _outcome_of(index: Index, plan: Plan, events: Sequence[Event], oracles: Collection[str]) -> Outcome:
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
    return _health_of(events)._replace(signs=frozenset(signs))


def _health_of(events: Sequence[Event]) -> Outcome:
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


def _longest_wait(events: Sequence[Event]) -> float:
    """For a server's answer."""
    frames = [event for event in events if isinstance(event.what, Frame | SessionStarted)]
    waits = (after.seconds - before.seconds for before, after in pairwise(frames) if before.actor != "artifact")
    return max(waits, default=0)
