"""Carries out plans side by side, each in a branch of the chamber."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

from fumehood.chamber.recorder import Recorder
from fumehood.exercise.runner import Runner
from fumehood.model.events import Event
from fumehood.model.plan import Plan

# All lanes share one disk, and packages unpack to several times their size.
_MOST_BYTES_IN_A_BRANCH = 100 << 20


@dataclass(eq=False)
class _Started:
    plan: Plan
    recorder: Recorder
    future: Future[None] | None = None
    runner: Runner | None = None


class Lanes:
    """Used from one thread, which also gets the events: those of a run in a branch come all at once, at its end."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._pool: ThreadPoolExecutor | None = None
        self._started: list[_Started] = []
        self._closing = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        branches, self._closed = self._runner.chamber.branches, False
        self._pool = ThreadPoolExecutor(branches) if branches else None
        return self

    def __exit__(self, *_: object) -> None:
        """Stop what still runs, and keep what it has shown."""
        with self._closing:
            self._closed = True
            for one in self._started:
                if one.runner:
                    one.runner.chamber.abandon()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        while self._started:
            self._adopt(self._started.pop(0))

    def run(self, plan: Plan) -> list[Event]:
        events = self._runner.recorder.events
        mark = len(events)
        self._runner.run(plan)
        return events[mark:]

    def start(self, plan: Plan) -> None:
        """Its snapshot must stay as it is until it has been finished."""
        started = _Started(plan, self._runner.recorder.apart())
        if self._pool and self._runner.bytes_put(plan) < _MOST_BYTES_IN_A_BRANCH:
            started.future = self._pool.submit(self._run_in_branch, started)
        self._started.append(started)

    def finish(self) -> dict[int, list[Event]]:
        """The events of each run that was started. Whichever no branch has begun, this thread runs itself."""
        ended = {}
        for one in self._started[:]:
            if not one.future or one.future.cancel():
                self._started.remove(one)
                ended[one.plan.run] = self.run(one.plan)
        while self._started:
            one = self._started[0]
            assert one.future
            one.future.result()
            ended[one.plan.run] = self._adopt(self._started.pop(0))
        return ended

    def _run_in_branch(self, started: _Started) -> None:
        with self._runner.chamber.branch() as branch:
            with self._closing:
                if self._closed:
                    return
                started.runner = self._runner.beside(branch, started.recorder)
            started.runner.run(started.plan)

    def _adopt(self, started: _Started) -> list[Event]:
        events = [event for event in started.recorder.events if event.run == started.plan.run]
        self._runner.baits |= started.runner.baits if started.runner else {}
        self._runner.recorder.adopt(events)
        return events
