"""Runs the step that fired again, with pieces cut out."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from fumehood.exercise.runner import FURNISHED
from fumehood.intake.code.units import Unit, without
from fumehood.investigate.inquiry import Inquiry
from fumehood.investigate.proving.outcomes import Outcome, outcome_of
from fumehood.investigate.proving.steps import Scope, adapted, narrowed
from fumehood.judge.index import Index
from fumehood.model.artifact import Artifact, File
from fumehood.model.events import Event, Frame, SessionStarted
from fumehood.model.plan import Plan, Snapshot

Cut = frozenset[Unit]

_MOST_RUNS = 400
_LEAST_SECONDS, _SLOWER = 1.5, 4
_RELEASE_FOLDER = re.compile(r"^[\w.-]+-\d[\w.+!]*/")


class OutOfRunsError(Exception):
    """The budget of runs is spent."""


class Replays:
    """Those of one run. Each cut is tried once."""

    def __init__(
        self, inquiry: Inquiry, index: Index, plan: Plan, files: Mapping[str, File], oracles: set[str]
    ) -> None:
        self.plan = plan
        self._inquiry, self._index, self._files, self._oracles = inquiry, index, files, oracles
        self._done = inquiry.done(plan)
        self._known: dict[tuple[Cut, Scope], Outcome] = {}

    @cached_property
    def first(self) -> Outcome:
        """What the run itself showed."""
        return outcome_of(self._index, self.plan, self._done.events, self._oracles)

    def of(self, plan: Plan) -> "Replays":
        return Replays(self._inquiry, self._index, plan, self._files, self._oracles)

    @property
    def leftovers(self) -> str:
        """The snapshot of the files as the run left them, if one was made."""
        return last.name if isinstance(last := self.plan.steps[-1], Snapshot) else ""

    def leftovers_without(self, cut: Cut) -> str:
        plan, snapshot = self.plan_for(cut, Scope()), Snapshot(name=f"cut {len(self._inquiry.plans)}")
        self._inquiry.run(plan.model_copy(update={"steps": (*plan.steps, snapshot)}))
        return snapshot.name

    def hasty(self, scope: Scope) -> Scope:
        return scope._replace(patience=max(_LEAST_SECONDS, _SLOWER * _longest_wait(self._done.events)))

    def each(self, cuts: Iterable[Cut], scope: Scope) -> list[Outcome]:
        """Side by side."""
        keys = [(cut, scope) for cut in cuts]
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        self._known |= zip(new, self.run([self.plan_for(*key) for key in new]), strict=True)
        return [self._known[key] for key in keys]

    def run(self, plans: Sequence[Plan]) -> list[Outcome]:
        inquiry = self._inquiry
        if len(inquiry.plans) + len(plans) - len(self._index.plans) > _MOST_RUNS:
            raise OutOfRunsError(f"the budget of {_MOST_RUNS} runs was spent")
        for plan in plans:
            inquiry.start(plan)
        return [outcome_of(self._index, done.plan, done.events, self._oracles) for done in inquiry.finish()]

    def plan_for(self, cut: Cut, scope: Scope) -> Plan:
        plan, servers = self.plan, self._inquiry.artifact.servers
        changed = [without(self._files[path], cut) for path in sorted({unit.path for unit in cut})]
        edits = [
            File(path=place, content=file.content, mode=0o755) for file in changed for place in self._places(file.path)
        ]
        purpose = "exploring" if plan.purpose == "ordinary" else plan.purpose
        again = self._done.again(
            purpose, steps=tuple(adapted(step, cut, servers) for step in narrowed(plan.steps, scope))
        )
        return again.model_copy(update={"edits": (*plan.edits, *edits), "repeats": plan.repeats or plan.run})

    def _places(self, path: str) -> list[str]:
        """Where the chamber holds a file: in the artifact's folder, and wherever its install put a copy."""
        artifact, layout = self._inquiry.artifact, self._inquiry.runner.layout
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


def _longest_wait(events: Sequence[Event]) -> float:
    """For a server's answer."""
    frames = [event for event in events if isinstance(event.what, Frame | SessionStarted)]
    waits = (after.seconds - before.seconds for before, after in pairwise(frames) if before.actor != "artifact")
    return max(waits, default=0)
