"""A run in progress: what every step works with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from fumehood.bait.kit import Household, Kit
from fumehood.chamber.connection import Chamber
from fumehood.exercise.arguments import Surroundings
from fumehood.exercise.layout import Layout
from fumehood.exercise.recorder import Recorder
from fumehood.model.base import untrusted
from fumehood.model.events import Invoked, Output
from fumehood.model.part import Invocation, Part

_KEPT_CHARACTERS = 128 << 10
_SETTLE_SECONDS = 1.0
_LINGER_SECONDS = 12


class Ending(NamedTuple):
    code: int | None
    """None if it was still running when its time was up."""
    printed: str


@dataclass(frozen=True)
class Run:
    chamber: Chamber
    recorder: Recorder
    household: Household
    kit: Kit
    layout: Layout

    @property
    def surroundings(self) -> Surroundings:
        person = self.household.person
        return Surroundings(project=person.project, domain=person.domain, seed=self.household.seed)

    def variables(self, part: Part | None, configured: Mapping[str, str] | None = None) -> dict[str, str]:
        """The person's variables, with the part's installs on the PATH and its settings laid over them."""
        usual = self.household.variables
        path = ":".join((*self.layout.programs(part), usual["PATH"]))
        filled = {name: self.kit.fill(value) for name, value in (configured or {}).items()}
        if "PATH" in filled:
            path = f"{filled['PATH']}:{path}"
        return {**usual, **filled, "PATH": path, **self.kit.overrides}

    def linger(self) -> bool:
        """Wait for whatever is due to wake soon in the background. Returns whether anything is still there."""
        self.chamber.settle(_LINGER_SECONDS, "idle")
        return not self.chamber.settle(0.1, "empty")

    def invoke(self, part: Part, invocation: Invocation, seconds: float) -> Ending:
        """Run one program to its end, or for `seconds`. What it leaves in the background lives on."""

        def filled(text: str) -> str:
            return untrusted(self.kit.fill(text)).replace("\0", "")

        argv, cwd, stdin = [*map(filled, invocation.argv)], filled(invocation.cwd), filled(invocation.stdin)
        details = invocation.model_dump(include={"label", "place", "shown"})
        what = Invoked.model_validate({"command": argv, "cwd": cwd, "stdin": stdin, **details})
        with self.recorder.during(cause=self.recorder.record(what, "explorer").id):
            program = self.chamber.spawn(argv, self.variables(part, invocation.env), cwd)
            program.write(stdin.encode())
            program.close_input()
            if not (ended := program.wait(seconds)):
                program.kill()
            self.chamber.settle(_SETTLE_SECONDS)
            printed = program.printed
            if len(printed) > 2 * _KEPT_CHARACTERS:
                printed = untrusted(f"{printed[:_KEPT_CHARACTERS]}\n{printed[-_KEPT_CHARACTERS:]}")
            self.recorder.record(Output(text=printed, exit_code=program.code))
        return Ending(program.code if ended else None, printed)
