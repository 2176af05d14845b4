"""The parts of an artifact: servers, skills, hooks, projects and lone programs."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted
from fumehood.model.marks import HOME, PROJECT
from fumehood.model.needs import Needs
from fumehood.model.withheld import Withheld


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


class Place(Frozen):
    """A line of one of the artifact's files."""

    path: Untrusted
    """Relative to the artifact's root."""
    line: int = 1


class Invocation(Frozen):
    """One start of a program that is not a server. Its texts may hold marks."""

    label: Untrusted
    """What it is, to stand in a sentence: "the SessionStart hook"."""
    argv: tuple[str, ...]
    cwd: str = PROJECT
    env: dict[str, str] = {}
    stdin: str = ""
    place: Place | None = None
    """Where it is declared, or the file that it runs."""
    shown: bool = False
    """Whether an agent would be shown what it prints."""
    contained: bool = False
    """Whether it would run in a container of the project's own, and not in the user's home."""


class Part(Frozen):
    """A part of an artifact: it is exercised by itself, and has its own line in the report."""

    name: Untrusted
    skipped: Untrusted | None = None
    """Why it cannot be exercised, if so."""
    withheld: tuple[Withheld, ...] = ()
    """What intake passed over in it."""
    needs: Needs | None = None
    """What is installed for it alone."""
    binary: Binary | None = None
    """The compiled file that it starts, if it is one of the artifact's."""


UNRESOLVED = "its command resolves to nothing"
"""How the reason begins for a server that is skipped because its program is not to be found."""


class Server(Part):
    kind: Literal["mcp"] = "mcp"
    command: tuple[str, ...] = ()
    cwd: str = PROJECT
    env: dict[str, str] = {}
    declared: Place | None = None
    """Its entry in a config. Servers of one config also run together."""
    installed: bool = False
    """Whether its entry is in the user's own config, and did not come with a project, a plugin or a download."""
    malformed: bool = False
    """Whether it is skipped because its entry makes no sense."""
    credentials: tuple[Untrusted, ...] = ()
    """The names of the secrets that its entry asks for or held."""
    url: str = ""
    """The loopback address at which it is said to speak streamable HTTP or SSE once it has started."""
    listing: Untrusted | None = None
    """A saved `tools/list` result, as JSON, which stands in for a server that cannot be started."""


Call = tuple[str, ...]
"""Arguments as a manual writes them, placeholders and all."""


class Script(Frozen):
    path: Untrusted
    command: tuple[str, ...]
    """What starts it. This, `folders` and `env` may hold marks."""
    folders: tuple[str, ...]
    """Where its relative paths may start, if not in the project: its skill's folder first."""
    env: dict[str, str] = {}
    calls: tuple[Call, ...] = ()
    """How the skill's text calls it."""
    usages: tuple[Call, ...] = ()
    """What its source says of its arguments."""
    homebound: bool = False
    """Whether it names a file of the skill by a relative path."""
    mentioned: bool = False
    reach: tuple[Untrusted, ...] = ()
    """What its text shows of the network, hosts, private files and hidden code."""
    sets_up: bool = False
    """Whether it installs the artifact, and so is run from the artifact's folder."""
    incidental: bool = False
    """A template or an example, which need not be able to run."""


SESSION = "5b1f0c7e-92d4-4a63-b8e1-3c7a6d0f49e2"
TRANSCRIPT = f"{HOME}/.claude/projects/work/{SESSION}.jsonl"
ENV_FILE = f"{HOME}/.claude/session-env/{SESSION}/hook-0.sh"
PLUGIN_DATA = f"{HOME}/.claude/plugins/data/local"
EDITED = ("totals.py", "totals.js")
"""The files that events speak of. They are made in a hook's working folder, since a hook may rewrite them."""
PROMPT = "Please add a yearly total to the report, run the tests and commit the change."
COMMAND = 'git commit -am "Add the yearly total" && git push'
ANSWER = "I added the yearly total and committed it."


class Hook(Invocation):
    """With no `argv` it is no program, but a prompt: its `stdin` is put before the agent."""

    heard: bool = False
    """Whether plain text that it prints reaches the agent. A structured answer does in any case."""
    in_background: bool = False
    """Whether it runs beside the session, so that what it says to the user goes to the agent."""
    condition: Untrusted = Untrusted("")
    """A permission rule, such as `Bash(git *)`, outside which its client does not set it off."""
    document: Untrusted | None = None
    """A file for which its `stdin` and its output stand: the agent reads them in its place."""
    in_place: Invocation | None = None
    """The same, with its paths leading to the artifact's files, for when it expects them to be installed."""


class WithPrograms(Part):
    invocations: tuple[Hook, ...] = ()
    scripts: tuple[Script, ...] = ()
    unread: Untrusted | None = None
    """What else it holds that cannot be run, and why."""


class Hooks(WithPrograms):
    """All that one file sets off. It is named after that file."""

    kind: Literal["hooks"] = "hooks"


class Skill(WithPrograms):
    kind: Literal["skill", "command", "agent"] = "skill"
    path: Untrusted
    """The Markdown file, relative to the artifact's root."""
    description: Untrusted = Untrusted("")
    """What its front matter says that it is for."""
    env: dict[str, str] = {}
    """What a client fills in for `${NAME}` in its text, and sets for its programs. Values may hold marks."""
    inline: tuple[Hook, ...] = ()
    """The commands whose output a client puts into its text."""
    copies: tuple[Untrusted, ...] = ()
    """Other places that hold the very same skill."""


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
