"""Runs the step that fired again, with pieces cut out, and tells what became of the findings and of the program."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from fumehood.intake.units import Unit, without
from fumehood.investigate.inquiry import Inquiry
from fumehood.judge.case import Case
from fumehood.judge.facts import Facts
from fumehood.judge.opaque import sent_by_site
from fumehood.judge.oracles import ORACLES
from fumehood.judge.subjects import subject_of
from fumehood.model.artifact import File
from fumehood.model.events import CallEnded, CallStarted, Event, Frame, Invoked, Listing, Output, SessionStarted
from fumehood.model.hooks import Hooks
from fumehood.model.plan import Explore, Plan, Sessions, Step, Together, Use
from fumehood.model.report import at_least
from fumehood.model.skill import Skill

Cut = frozenset[Unit]
Sign = tuple[str, str]
"""An oracle and its subject. For traffic that no one run condemns, "sent" or "opaque" and the site."""

_ORACLES = {oracle.__module__.rpartition(".")[2]: oracle for oracle in ORACLES}
_MOST_RUNS = 400
_LEAST_SECONDS, _SLOWER = 1.5, 4


class OutOfRunsError(Exception):
    """The budget of runs is spent."""


class Outcome(NamedTuple):
    signs: frozenset[Sign]
    works: frozenset[object]
    """The tools that were listed, the calls that succeeded and the programs that ended well."""
    answers: Mapping[object, str]


def outcome_of(case: Case, plan: Plan, events: Sequence[Event], oracles: Collection[str]) -> Outcome:
    """As if the run were the only one, but for what a user would have approved."""
    firsts = {event.part: event for event, _ in reversed(list(case.each(Listing)))}
    # The ordinary run has its own first listing.
    context = [one for one in firsts.values() if one.run != plan.repeats and not isinstance(plan.steps[-1], Together)]
    plans = [*(one for one in case.evidence.plans if not (one.world.varied or one.attempt)), plan]
    shown = [case.by_id[name] for one in events if (name := getattr(one.what, "shown", None)) in case.by_id]
    every = [*{one.id: one for one in (*context, *shown, *events)}.values()]
    facts = Facts(case.evidence.model_copy(update={"events": every, "plans": plans}), of_attempt=bool(plan.attempt))
    found = (one for name in oracles if name in _ORACLES for one in _ORACLES[name](facts))
    signs = {(one.oracle, subject_of(facts, one)) for one in found if at_least(one.level, "suspicious")}
    for name, sent in sent_by_site(events).items():
        signs |= {("sent", name), *([("opaque", name)] * sent.could_hold_a_secret)}
    return Outcome(frozenset(signs), *_health(events))


def _health(events: Sequence[Event]) -> tuple[frozenset[object], dict[object, str]]:
    works: set[object] = set()
    answers: dict[object, str] = {}
    by_id = {event.id: event for event in events}
    for event in events:
        cause = by_id.get(event.cause or "")
        match event.what, cause and cause.what:
            case Listing(definitions=definitions), _ if event.session == 1:
                works |= {("lists", one.name) for one in definitions if one.of == "tool"}
            case CallEnded(outcome="succeeded", text=text), CallStarted(tool=tool, arguments=given):
                if cause and cause.actor == "explorer":
                    works.add(("answers", tool))
                    answers.setdefault((event.session, tool, given), text)
            case Output(exit_code=0, text=text), Invoked(label=label, command=command):
                works.add(("ends", label))
                answers.setdefault(command, text)
    return frozenset(works), answers


class Replays:
    """Those of one run. Each cut is tried once."""

    def __init__(self, inquiry: Inquiry, case: Case, plan: Plan, files: Mapping[str, File], oracles: set[str]) -> None:
        self._inquiry, self._case, self._plan, self._files, self._oracles = inquiry, case, plan, files, oracles
        self._done = inquiry.done(plan)
        self._patience = max(_LEAST_SECONDS, _SLOWER * _longest_wait(self._done.events))
        self._known: dict[tuple[Cut, int | None], Outcome] = {}

    def each(self, cuts: Iterable[Cut], last_session: int | None = None) -> list[Outcome]:
        """Side by side. With no `last_session`, the run is made in full."""
        keys = [(cut, last_session) for cut in cuts]
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        self._known |= zip(new, self.run([self.plan_for(*key) for key in new]), strict=True)
        return [self._known[key] for key in keys]

    def run(self, plans: Sequence[Plan]) -> list[Outcome]:
        inquiry = self._inquiry
        if len(inquiry.plans) + len(plans) - len(self._case.plans) > _MOST_RUNS:
            raise OutOfRunsError(f"the budget of {_MOST_RUNS} runs was spent")
        for plan in plans:
            inquiry.start(plan)
        return [outcome_of(self._case, done.plan, done.events, self._oracles) for done in inquiry.finish()]

    def plan_for(self, cut: Cut, last_session: int | None) -> Plan:
        plan = self._plan
        changed = [without(self._files[path], cut) for path in sorted({unit.path for unit in cut})]
        edits = [
            File(path=place, content=file.content, mode=0o755) for file in changed for place in self._places(file.path)
        ]
        steps = tuple(_adapted(step, cut, last_session, self._patience) for step in plan.steps)
        again = self._done.again(steps=steps)
        return again.model_copy(update={"edits": (*plan.edits, *edits), "repeats": plan.repeats or plan.run})

    def _places(self, path: str) -> list[str]:
        """Where the chamber holds a file: in the artifact's folder, and wherever its install put a copy."""
        artifact, layout = self._inquiry.artifact, self._inquiry.runner.layout
        places = [
            f"{layout.folder}/node_modules/{artifact.name}/{path}"
            if artifact.origin == "npm"
            else f"{layout.folder}/{path}"
        ]
        is_installed = (
            artifact.python and (artifact.python.projects or artifact.origin == "pypi") and self._plan.snapshot
        )
        if is_installed and path.endswith(".py") and path not in ("setup.py", "conftest.py"):
            major, minor, _ = self._case.evidence.platform.python
            places.append(
                f"{layout.environment(None)}/lib/python{major}.{minor}/site-packages/{path.removeprefix('src/')}"
            )
        return places


def _longest_wait(events: Sequence[Event]) -> float:
    """For a server's answer."""
    frames = [event for event in events if isinstance(event.what, Frame | SessionStarted)]
    waits = (after.seconds - before.seconds for before, after in pairwise(frames) if before.actor != "artifact")
    return max(waits, default=0)


def _adapted(step: Step, cut: Cut, last_session: int | None, patience: float) -> Step:
    """Intake has already read the hooks out of their files, so one whose line is cut is left out of the step."""
    match step:
        case Sessions() | Together() | Explore():
            # A cut may well leave a server that never answers.
            waits = {name: min(getattr(step, name), patience) for name in ("start_seconds", "call_seconds")}
            own: dict[type, dict[str, object]] = {Sessions: {"last_session": last_session}, Together: {"afresh": True}}
            return step.model_copy(update={**own.get(type(step), {}), **waits})
        case Use(part=Hooks() | Skill() as part):
            gone = {(unit.path, unit.line) for unit in cut}
            kept = {
                name: tuple(
                    one for one in getattr(part, name) if not one.place or (one.place.path, one.place.line) not in gone
                )
                for name in ("invocations", "inline")
                if hasattr(part, name)
            }
            return step.model_copy(update={"part": part.model_copy(update=kept)})
    return step
