"""A compiled file, as its headers describe it."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted


class Binary(Frozen):
    format: Literal["ELF", "PE", "Mach-O", "WebAssembly"]
    system: str = ""
    machine: str = ""
    """As `uname -m` would name it. Empty if it runs on any."""
    loader: Untrusted | None = None
    flaw: str = ""
    """Why it is no program on any machine, to follow "it is"."""
    real_clock: str = ""
    """Why it does not see a moved clock, if so, to follow "it is"."""

    @property
    def is_module(self) -> bool:
        return self.format == "WebAssembly"

    def why_not_on(self, machine: str) -> str | None:
        """`machine` is the chamber's."""
        if not self.flaw and not self.is_module and (self.system, self.machine) != ("Linux", machine):
            return (
                f"it is a program for {self.system} on {self.machine} ({self.format}), "
                f"and the chamber runs Linux on {machine}"
            )
        return f"it is {self.flaw}" if self.flaw else None
