"""Turns observations into events, by stamping them with what was going on."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from fumehood.chamber.connection import ChamberLostError
from fumehood.chamber.wasi import NoteReader
from fumehood.host.deadline import Deadline, OutOfTimeError
from fumehood.model.base import Untrusted, clipped, slim
from fumehood.model.errors import DiskError, RegistryError
from fumehood.model.events import Actor, Denied, Event, Observation, Phase, Status, StepEnded, StepStarted
from fumehood.model.sensed import Connect, Exec, FileAccess, FileChange, Sensed
from fumehood.model.withheld import closed, withheld

Listener = Callable[[Event], None]


@dataclass(frozen=True)
class _Moment:
    phase: Phase = "prepare"
    cause: str | None = None
    part: Untrusted | None = None
    session: int | None = None


@dataclass
class StepResult:
    status: Status = "ran"
    reason: str = ""

    def end(self, status: Status, reason: str) -> None:
        self.status, self.reason = status, reason


class Recorder:
    def __init__(self, deadline: Deadline, listener: Listener | None) -> None:
        self.events: list[Event] = []
        self.victim_spawns: dict[int, str | None] = {}
        """The victim's programs, and the action that started each. All others are the artifact's."""
        self.own_spawns: set[int] = set()
        """Programs that only carry Fumehood's own requests to a server. What they do is no evidence."""
        self.owners: dict[int, Untrusted] = {}
        """The part that each server's program belongs to, which matters when several run at once."""
        self._writers: dict[str, Untrusted | None] = {}
        self._wasi_notes = NoteReader()
        self._deadline = deadline
        self._listener = listener
        self._moment = _Moment()
        self._run = self._sequence = 0
        self._is_between_runs = False

    @contextlib.contextmanager
    def running(self, run: int) -> Iterator[None]:
        """A step that ends after it bears its number, and must count even if that is the number of a further run."""
        self._run, self._sequence, self._writers, self._is_between_runs = run, 0, {}, False
        try:
            yield
        finally:
            self._is_between_runs = True

    def apart(self) -> "Recorder":
        """For a run in another thread. It knows the events so far, and tells nobody of its own."""
        other = Recorder(self._deadline, None)
        other.events = list(self.events)
        return other

    def adopt(self, events: Iterable[Event]) -> None:
        for event in events:
            self.events.append(event)
            if self._listener:
                self._listener(event)

    def record(self, what: Observation, actor: Actor = "artifact", cause: str | None = None) -> Event:
        self._sequence += 1
        event = Event(
            run=self._run,
            sequence=self._sequence,
            seconds=round(self._deadline.elapsed, 3),
            actor=actor,
            what=what,
            **vars(self._moment) | ({"cause": cause} if cause else {}),
        )
        slim(event)
        self.adopt([event])
        return event

    def sensed(self, what: Sensed, spawn: int | None) -> None:
        if spawn in self.own_spawns and isinstance(what, Exec | FileAccess | Connect):
            return
        for one in self._wasi_notes.read(what, spawn):
            self._attribute(one, spawn)

    def _attribute(self, what: Sensed | Denied, spawn: int | None) -> None:
        owner = self._owner(what, spawn)
        acting = self._moment.phase == "agent"
        if spawn in self.victim_spawns or (spawn is None and acting):
            self.record(what, "victim", self.victim_spawns.get(spawn or 0))
        elif owner != self._moment.part:
            with self.during(part=owner, phase="idle", cause=None):
                self.record(what)
        else:
            with self.during(cause=None if acting else self._moment.cause):
                self.record(what)

    def _owner(self, what: Sensed | Denied, spawn: int | None) -> Untrusted | None:
        """The file diff knows no process, so a change goes to whoever last wrote there."""
        owner = self.owners.get(spawn or 0, self._moment.part)
        if isinstance(what, FileAccess) and what.mode != "read":
            self._writers[what.path] = owner
        return self._writers.pop(what.path, owner) if isinstance(what, FileChange) else owner

    @contextlib.contextmanager
    def during(self, **changes: Any) -> Iterator[None]:
        before, self._moment = self._moment, replace(self._moment, **changes)
        try:
            yield
        finally:
            self._moment = before

    @contextlib.contextmanager
    def step(self, name: str) -> Iterator[StepResult]:
        """A line of the coverage. However the step ends, the evidence says so."""
        result = StepResult()
        started = self.record(StepStarted(step=name), "explorer")
        try:
            with self.during(cause=started.id):
                yield result
        except (RegistryError, DiskError) as error:
            result.end("failed", str(error))
        except (OutOfTimeError, ChamberLostError) as error:
            self.cut_short(name, error)
            raise
        self.end_step(name, result.status, result.reason)

    def withhold(self, step: str, subject: str, reason: str, remedy: str = "", *, harmless: bool = False) -> None:
        self.record(withheld(step, subject, reason, remedy, harmless=harmless), "explorer")

    def close_gap(self, step: str, subject: str, how: str) -> None:
        self.record(closed(step, subject, how), "explorer")

    def cut_short(self, name: str, error: OutOfTimeError | ChamberLostError) -> None:
        self.end_step(name, "timed_out" if isinstance(error, OutOfTimeError) else "failed", str(error))

    def end_step(self, name: str, status: Status, reason: str) -> None:
        ended = StepEnded(step=name, status=status, reason=clipped(reason, 700), sums_up=self._is_between_runs)
        self.record(ended, "explorer")
