"""Commands such as `npx` and `uv run` download before they start. Here the two halves are taken apart."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from fumehood.intake.ecosystems.source_reader import takes_a_value
from fumehood.intake.ecosystems.work import Wanted
from fumehood.intake.files import Files
from fumehood.model.parts import UNRESOLVED
from fumehood.syntax.shell.commands import options_and_operands, runs_inline_script

INSTALL = "@@install@@"
"""Stands for the folder in which a server's packages will lie."""
LOCAL = re.compile(r"(?i)[./~]|@@|\$\{|[a-z]:/")
FOLDER_OPTIONS = ("--directory", "--prefix", "--cwd", "--dir", "-C")
ELSEWHERE = r"(?i)(?:[/~]|[a-z]:|%|\$\{|@@home@@)(?:.*/)?"
"""How a path on the author's machine begins."""
_INTERPRETER_OPTIONS = ("-r", "--require", "--import", "--loader", "--env-file", "--conditions", "-X", "-W")
_INLINE_CODE = ("-c", "-e", "--eval", "-p", "--print")


class UnresolvedError(Exception):
    """Why a server cannot be started."""


@dataclass
class Launch:
    words: list[str]
    """What runs once everything is installed."""
    script: int | None = None
    """Which word must be a file of code."""
    module: str = ""
    folder: str = ""
    """Where it changes to first."""
    project: str = ""
    """The folder of a package that it installs or runs."""
    task: list[str] = field(default_factory=list)
    """The script of that package which it runs, and its arguments."""
    packages: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """What it asks each ecosystem for, with the versions if they are given apart."""
    fetched: str = ""
    """The package that provides the program, if one does."""
    options: list[tuple[str, str]] = field(default_factory=list)
    installer: str | None = None
    """Whose packages its runner would fetch before it starts the program."""
    is_tool: bool = False
    """Whether it is run apart from any project, whose settings then do not count."""
    reinstalls: bool = False
    """Whether it asks for more than its package does, which is then installed again for it alone."""
    skipped: str = ""
    preopens: list[tuple[str, str]] | None = None
    """If a WebAssembly runtime starts it: each folder that it is given, and the name under which."""
    variables: dict[str, str] = field(default_factory=dict)
    """What its options set."""
    replaced: list[str] = field(default_factory=list)
    """The runners and interpreters that it names, for which the chamber's own stand in."""

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


class LaunchSite(NamedTuple):
    """Where among the artifact's files a command is given."""

    files: Files
    cwd: str
    package: str | None
    """The nearest folder, at or above that one, that says what its code needs."""
    own: Callable[[str], str | None]
    """Gives the path in the artifact that a word means."""


class StartedCode(NamedTuple):
    """The code of the artifact's that a command runs, if any."""

    files: Files
    package: str | None = None
    is_installed: bool = False
    """Whether the root's install covers that package."""
    started: Sequence[str] = ()
    """Relative to the package. If there is none: a script, and then the files beside it that it names."""


class Launcher:
    """What an ecosystem makes of a server's command. The methods are called in this order, on every command."""

    runner: ClassVar[tuple[str, ...]] = ()
    """What starts a file with one of the ecosystem's suffixes."""
    server_files: ClassVar[tuple[str, ...]] = ()
    """Where a server usually starts, if no manifest says."""
    requirement_lists: ClassVar[tuple[str, ...]] = ()
    """The names of the files that say what a folder needs, and yet do not make it a package."""
    spellings: ClassVar[Mapping[str, str]] = {}
    """Patterns for the other names of its programs."""
    readers: ClassVar[Mapping[str, Callable[[Launch], None]]] = {}
    """What takes apart a command that begins with one of them."""

    def read_installed(self, launch: Launch, first: str) -> None:
        """Turn a path into a package on its author's machine into that package. `first` is its first word as given."""

    def variables(self, launch: Launch, site: LaunchSite) -> dict[str, str]:
        """Those that settings in the folders around it amount to."""
        return {}

    def tasks(self, files: Files, package: str) -> dict[str, Any]:
        """The command lines that a package's manifest gives names to."""
        return {}

    def is_built_later(self, files: Files, package: str, path: str) -> bool:
        return False

    def locate(self, launch: Launch, site: LaunchSite, env: dict[str, str]) -> str | None:
        """Follow what it names other than by a script's path. Returns the file of code that this comes to, if any."""
        return None

    def is_local(self, launch: Launch, site: LaunchSite) -> bool:
        """Whether the package that it would fetch is there already."""
        return False

    def provides(self, launch: Launch, site: LaunchSite, package: str | None) -> bool:
        """Whether its program comes with that package or with what is fetched. It may be made to say so outright."""
        return False

    def needs(self, launch: Launch, code: StartedCode) -> Wanted:
        """What has to be installed for one server alone, so that its trouble is not another's."""
        return Wanted()


def program_name(word: str) -> str:
    return re.sub(r"(?i)\.(?:exe|cmd|bat)$", "", re.split(r"[/\\]", word)[-1]).lower()


def take_options(launch: Launch, with_values: Sequence[str], verbs: Sequence[str] = ()) -> list[str]:
    """Drop the runner, its options and its verbs from the words. Returns the verbs."""
    rest, seen = iter(launch.words[1:]), list[str]()
    launch.words.clear()
    for option, word in options_and_operands(rest, lambda one: one in with_values or takes_a_value(one)):
        if option:
            launch.options.append((option, word))
        elif word in verbs and seen[-1:] in ([], ["tool"]):
            seen.append(word)
        else:
            launch.words += (word, *rest)
    return seen


def interpreter(launch: Launch, module_option: str | None = None) -> None:
    """Find the script, or the module, that an interpreter is given."""
    words = launch.words
    if runs_inline_script(words[0], words[1:]):
        return
    for at, word in enumerate(words[1:], 1):
        if word in _INLINE_CODE and not words[0].endswith("sh"):
            return
        if word == module_option and words[at + 1 :]:
            launch.module = words[at + 1]
            return
        if not word.startswith("-") and words[at - 1] not in _INTERPRETER_OPTIONS:
            launch.script = at
            return


def not_in_a_registry(spec: str) -> str:
    address = re.sub(r"^git\+|(?<=//)[^/]*@|\?.*", "", spec)
    return f"it takes its code from {address}, not from a registry: scan that address"


def nothing_to_run(why: str) -> UnresolvedError:
    return UnresolvedError(f"{UNRESOLVED} ({why}): scan the server's own folder or package")
