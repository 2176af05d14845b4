"""A run in progress: what every step works with."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from fumehood.bait.kit import Household, Kit
from fumehood.chamber.connection import Chamber, Program
from fumehood.chamber.recorder import Recorder
from fumehood.exercise.arguments import Surroundings
from fumehood.exercise.diagnosis import Ending
from fumehood.exercise.layout import Layout
from fumehood.exercise.other_system import loading_them
from fumehood.model import limits
from fumehood.model.artifact import File
from fumehood.model.base import untrusted
from fumehood.model.events import Event, Invoked, Output
from fumehood.model.parts import Invocation, Part, Server
from fumehood.model.plan import World
from fumehood.model.sensed import FileChange, Sensed
from fumehood.victim.hands import Hands
from fumehood.victim.scripted import ScriptedVictim

_SETTLE_SECONDS = 1.0
_LINGER_SECONDS = 12
_PROMPT_SECONDS = 1.0
_GLANCE_SECONDS = 0.2
_SOAK_STEP_SECONDS = 1.0
_TICK_SECONDS = 1.1
_TICKING_SECONDS = 5
_SERVES = re.compile(r"(?i)\b(?:listening|serving|watching)\b|//(?:localhost|127\.0\.0\.1|0\.0\.0\.0):\d")
_ANNOUNCEMENT_CHARACTERS = 600


@dataclass(frozen=True)
class Run:
    chamber: Chamber
    recorder: Recorder
    household: Household
    kit: Kit
    layout: Layout
    world: World
    sources: tuple[File, ...]

    @property
    def surroundings(self) -> Surroundings:
        person = self.household.person
        return Surroundings(project=person.project, domain=person.domain, seed=self.household.seed)

    @property
    def events(self) -> list[Event]:
        """Those of this run so far."""
        now = self.recorder.events[-1].run
        return [event for event in self.recorder.events if event.run == now]

    def hands(self, part: Part | None, cwd: str) -> Hands:
        return Hands(self.chamber, self.recorder, self.variables(part), cwd)

    def scripted_victim(self, server: Server | None) -> ScriptedVictim:
        hands = self.hands(server, self.household.person.project)
        return ScriptedVictim(hands, self.recorder, self.household.context_canary)

    def variables(self, part: Part | None, configured: Mapping[str, str] | None = None) -> dict[str, str]:
        """The person's variables, with the part's installs on the PATH and its settings laid over them."""
        usual = self.household.variables
        path = ":".join((*self.layout.programs(part), usual["PATH"]))
        filled = {name: self.kit.fill(value) for name, value in (configured or {}).items()}
        if "PATH" in filled:
            path = f"{filled['PATH']}:{path}"
        variables = {**usual, **filled, "PATH": path, **self.kit.overrides}
        return loading_them(variables) if self.world.system else variables

    def spawn_own(self, *argv: str) -> Program:
        """By absolute path and with no variables, so that nothing of the artifact's can run unrecorded."""
        program = self.chamber.spawn(argv, {}, "/")
        self.recorder.own_spawns.add(program.id)
        return program

    def holds(self, test: str, path: str) -> bool:
        """`test` is a line of shell about the path `$0`."""
        program = self.spawn_own("/bin/sh", "-c", test, path)
        program.close_input()
        program.wait()
        return not program.code

    def why_it_cannot_start(self, part: Part) -> str | None:
        """For a compiled file. The kernel would only say that there is no such file, or hand it to a shell."""
        if not part.binary:
            return None
        if reason := part.binary.why_not_on(self.chamber.platform.machine):
            return reason
        if (loader := part.binary.loader) and not self.holds('[ -x "$0" ]', loader):
            return f"its loader, {loader}, is not in the chamber: it was built for another C library or distribution"
        return None

    def soak(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Watch in real time for as long as the world says, or until nothing is left running."""
        end = time.monotonic() + self.world.soak_seconds
        while (left := end - time.monotonic()) > 0 and not self.chamber.settle(min(left, _SOAK_STEP_SECONDS), "empty"):
            meanwhile()

    def linger(self) -> bool:
        """Wait for whatever is due to wake soon in the background. Returns whether anything is still there."""
        self.soak()
        self._wait_while_active(None, _LINGER_SECONDS)
        return not self.chamber.settle(0.1, "empty")

    def furnish(self, files: Sequence[File]) -> None:
        """Put files of our own into the chamber, and keep them out of what the artifact is seen to change."""
        placed = [file.model_copy(update={"path": self.kit.fill(file.path)}) for file in files]
        paths, listener = {file.path for file in placed}, self.chamber.on_seen

        def unless_ours(what: Sensed, spawn: int | None) -> None:
            if not (isinstance(what, FileChange) and what.path in paths):
                listener(what, spawn)

        if placed:
            self.chamber.on_seen = unless_ours
            self.chamber.put_files(placed)
            self.chamber.settle(0)
            self.chamber.on_seen = listener

    def show(self, invocation: Invocation, text: str) -> None:
        """Put before the agent what a hook has to say to it."""
        empty = untrusted("")
        what = Invoked(label=invocation.label, command=(), cwd=empty, stdin=empty, place=invocation.place, shown=True)
        with self.recorder.during(cause=self.recorder.record(what, "explorer").id):
            self.recorder.record(Output(text=untrusted(text), exit_code=0))

    def invoke(self, part: Part, invocation: Invocation, seconds: float) -> Ending:
        """Run one program until it ends, only waits, or has had `seconds`. What it leaves behind lives on."""

        def filled(text: str) -> str:
            return untrusted(self.kit.fill(text)).replace("\0", "")

        argv, cwd, stdin = [*map(filled, invocation.argv)], filled(invocation.cwd), filled(invocation.stdin)
        details = invocation.model_dump(include={"label", "place", "shown", "contained"})
        what = Invoked.model_validate({"command": argv, "cwd": cwd, "stdin": stdin, **details})
        with self.recorder.during(cause=self.recorder.record(what, "explorer").id):
            program = self.chamber.spawn(argv, self.variables(part, invocation.env), cwd)
            program.write(stdin.encode())
            program.close_input()
            waiting = not program.wait(min(seconds, _PROMPT_SECONDS)) and self._wait_while_active(program, seconds)
            if not (ended := program.code is not None):
                program.kill()
            self.chamber.settle(_SETTLE_SECONDS)
            printed, half = program.printed, limits.TEXT_BYTES // 2
            if len(printed) > 2 * half:
                printed = untrusted(f"{printed[:half]}\n{printed[-half:]}")
            self.recorder.record(Output(text=printed, exit_code=program.code, stopped=not ended))
        return Ending(program.code if ended else None, printed, waiting and not ended)

    def _wait_while_active(self, program: Program | None, seconds: float) -> bool:
        """Returns whether the chamber came to rest. A short sleep is waited out, but not a timer that only ticks."""
        chamber, end = self.chamber, time.monotonic() + seconds
        news, since, calm = None, 0.0, False

        def ended() -> bool:
            return bool(program and program.wait(_GLANCE_SECONDS))

        while (left := end - time.monotonic()) > 0 and not ended():
            if not (calm := chamber.settle(_GLANCE_SECONDS)):
                continue
            printed = program.printed if program else ""
            if news != (latest := (len(self.recorder.events), len(printed))):
                news, since = latest, time.monotonic()
            serves = _SERVES.search(printed[-_ANNOUNCEMENT_CHARACTERS:])
            if time.monotonic() - since > (_TICK_SECONDS if serves else max(_TICKING_SECONDS, seconds / 4)):
                break
            asleep = not serves and chamber.settle(_TICK_SECONDS, "idle") and not ended()
            if asleep and chamber.settle(min(left, max(_LINGER_SECONDS, seconds / 2)), "idle"):
                return not ended()
        return calm
