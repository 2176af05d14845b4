"""One executable, script or WebAssembly module that is scanned by itself."""

from typing import Literal

from fumehood.model.base import Untrusted
from fumehood.model.hooks import WithPrograms
from fumehood.model.part import Invocation, Place


class Program(WithPrograms):
    kind: Literal["program"] = "program"
    path: Untrusted
    command: tuple[str, ...]
    """What starts it. This and `args` may hold marks."""
    args: tuple[str, ...] = ()

    @property
    def invocation(self) -> Invocation:
        label = Untrusted(f"the program {self.path}")
        return Invocation(label=label, argv=(*self.command, *self.args), place=Place(path=self.path), shown=True)
