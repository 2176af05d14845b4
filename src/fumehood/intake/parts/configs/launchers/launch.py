"""What a command comes to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from fumehood.intake.ecosystems.package_sources.settings import takes_a_value
from fumehood.model.needs import Ecosystem
from fumehood.syntax.shell.commands import options_and_operands

INSTALL = "@@install@@"
"""Stands for the folder in which a server's npm packages will lie."""
LOCAL = re.compile(r"(?i)[./~]|@@|\$\{|[a-z]:/")
FOLDER_OPTIONS = ("--directory", "--prefix", "--cwd", "--dir", "-C")
INDEX_OPTIONS = ("--index", "--index-url", "-i", "--default-index", "--extra-index-url", "--find-links", "-f")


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
    npm: dict[str, str] = field(default_factory=dict)
    python: list[str] = field(default_factory=list)
    fetched: str = ""
    """The package that provides the program, if one does."""
    options: list[tuple[str, str]] = field(default_factory=list)
    installer: Ecosystem | None = None
    """Whose packages its runner would fetch before it starts the program."""
    is_tool: bool = False
    """Whether it is run apart from any project, whose Python settings then do not count."""
    skipped: str = ""
    preopens: list[tuple[str, str]] | None = None
    """If a WebAssembly runtime starts it: each folder that it is given, and the name under which."""
    variables: dict[str, str] = field(default_factory=dict)
    """What its options set."""
    replaced: list[str] = field(default_factory=list)
    """The runners and interpreters that it names, for which the chamber's own stand in."""

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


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


def not_in_a_registry(spec: str) -> str:
    address = re.sub(r"^git\+|(?<=//)[^/]*@|\?.*", "", spec)
    return f"it takes its code from {address}, not from a registry: scan that address"
