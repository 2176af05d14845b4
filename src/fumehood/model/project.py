"""A repository or a package, as something to install, import, test and read about."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted
from fumehood.model.part import Invocation, Part


class Module(Frozen):
    language: str
    """That of the ecosystem's loader which imports it."""
    path: Untrusted
    """Relative to the project's folder."""
    name: Untrusted = Untrusted("")
    """What Python imports it as. With none, it is loaded from its file."""
    role: Literal["main", "inner", "spare"] = "inner"
    """Every main module must load, and at least one of the main and inner ones."""


class EntryPoint(Frozen):
    invocation: Invocation
    takes_arguments: bool = True


class Suite(Frozen):
    attempts: tuple[Invocation, ...]
    """Ways to run the same tests, the project's own first."""
    has_tests: bool = True
    """Without any, it is run only for what sets them up, and cannot fail."""


class Project(Part):
    kind: Literal["repo"] = "repo"
    folder: str = "."
    """Relative to the artifact's root."""
    documents: tuple[Untrusted, ...] = ()
    """Its README and its rules for agents, relative to the artifact's root."""
    modules: tuple[Module, ...] = ()
    distribution: Untrusted | None = None
    """The Python distribution that it installs. All that this lays out is imported, listed in `modules` or not."""
    entry_points: tuple[EntryPoint, ...] = ()
    suites: tuple[Suite, ...] = ()
    tools: tuple[Module, ...] = ()
    """Its developers' scripts. They come last, since one may clear away the build."""
    passed_over: tuple[Untrusted, ...] = ()
    """Folders whose code no user runs by using it, such as examples."""
    unrun: Untrusted | None = None
    """Code that matters and cannot be run, and why."""

    @property
    def steps(self) -> tuple[str, ...]:
        """The lines of coverage that exercising its code must give. A shared install has its line elsewhere."""
        due = {
            "install": self.needs,
            "import": self.modules or self.distribution,
            "start": self.entry_points,
            "test": self.suites,
            "scripts": self.tools,
        }
        return tuple(step for step, work in due.items() if work)
