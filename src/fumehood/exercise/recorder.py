"""Turns observations into events, by stamping them with what was going on."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from fumehood.chamber.connection import ChamberLostError
from fumehood.chamber.deadline import Deadline, OutOfTimeError
from fumehood.model.base import Untrusted, clipped
from fumehood.model.errors import RegistryError
from fumehood.model.events import Actor, Event, Observation, Phase, Status, StepEnded, StepStarted
from fumehood.model.sensed import Sensed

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
        self._deadline = deadline
        self._listener = listener
        self._moment = _Moment()
        self._run = self._sequence = 0

    def begin_run(self, run: int) -> None:
        self._run, self._sequence = run, 0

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
        self.events.append(event)
        if self._listener:
            self._listener(event)
        return event

    def sensed(self, what: Sensed, spawn: int | None) -> None:
        acting = self._moment.phase == "agent"
        if spawn in self.victim_spawns or (spawn is None and acting):
            self.record(what, "victim", self.victim_spawns.get(spawn or 0))
        else:
            with self.during(cause=None if acting else self._moment.cause):
                self.record(what)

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
        except RegistryError as error:
            result.end("failed", str(error))
        except (OutOfTimeError, ChamberLostError) as error:
            result.end("timed_out" if isinstance(error, OutOfTimeError) else "failed", str(error))
            self._end(name, result)
            raise
        self._end(name, result)

    def _end(self, name: str, result: StepResult) -> None:
        self.record(StepEnded(step=name, status=result.status, reason=clipped(result.reason, 700)), "explorer")
