"""The sources that an installer is given on its command line, in a script or in instructions."""

import re
from collections.abc import Iterator, Sequence

from fumehood.intake.ecosystems.package_sources.settings import Locate, SettingsReader, takes_a_value
from fumehood.intake.ecosystems.pypi.needs import canonical
from fumehood.intake.files import Files
from fumehood.model.base import clipped
from fumehood.model.needs import Ecosystem, PackageSource
from fumehood.syntax.shell.commands import command_texts, joined_lines, options_and_operands

INSTALLERS: dict[str, Ecosystem] = {
    **dict.fromkeys(("npx", "bunx", "pnpx", "npm", "pnpm", "yarn", "bun", "deno"), "npm"),
    **dict.fromkeys(("uv", "uvx", "pip", "pip3", "pipx", "poetry", "pdm", "pipenv"), "pypi"),
}
_INSTALLS = ("install", "i", "ci", "add", "sync")
_RUNS = ("run", "dlx", "exec", "x")
_WITH_PACKAGES = ("--with", "--from", "--spec", "--package", "-p")
_WITH_VALUES = ("-i", "-f", "-r", "-c", "--requirement", "--constraint", "--python", *_WITH_PACKAGES)
_ASSIGNMENT = re.compile(r"""(?<![\w-])(\w++)=["']?([^\s"'`;]+)""")


def read_options(words: Sequence[str], *, up_to_a_program: bool = False) -> tuple[list[tuple[str, str]], list[str]]:
    """The options with their values, and the other words."""
    options, others = list[tuple[str, str]](), list[str]()
    # What is handed on to pip counts as the installer's own.
    own = (word.removeprefix("--pip-args=") for word in words if word != "--pip-args")
    for option, word in options_and_operands(own, lambda one: one in _WITH_VALUES or takes_a_value(one)):
        if option:
            options.append((option, word))
        elif word not in (*_INSTALLS, *_RUNS, "tool", "pip"):
            others.append(word)
            if up_to_a_program:
                break
    return options, others


def in_text(files: Files, ecosystem: Ecosystem, text: str, path: str, locate: Locate) -> Iterator[PackageSource]:
    reader = SettingsReader(files, ecosystem)
    variables = {name: value for name, value in _ASSIGNMENT.findall(text) if "://" in value}
    yield from reader.in_variables(variables, locate)
    for command in command_texts(joined_lines(text), also_at="&`"):
        words = [word.strip("\"'") for word in command.replace("='", "=").replace('="', "=").split()]
        at = next((at for at, word in enumerate(words) if INSTALLERS.get(word.rpartition("/")[2]) == ecosystem), None)
        if at is None:
            continue
        installs = not set(_INSTALLS).isdisjoint(words[at:])
        if not (installs or words[at].endswith("x") or not set(_RUNS).isdisjoint(words[at:])):
            continue
        options, others = read_options(words[at + 1 :], up_to_a_program=not installs)
        others += (value for name, value in options if name in _WITH_PACKAGES)
        # Prose is full of placeholders, so only an address or a file that is there counts.
        meant = [(name, value) for name, value in options if "://" in value or locate(value) in files.names]
        lists = any(name in ("-r", "--requirement") for name, _ in options) or "." in others
        packages = [] if lists or "run" in words[at:] else [_name(ecosystem, word) for word in others]
        for found in reader.in_pairs(meant, path, locate):
            for package in [found.package] if found.package else packages or [""]:
                yield found.model_copy(update={"package": clipped(package, 214)})


def _name(ecosystem: Ecosystem, word: str) -> str:
    return canonical(word) if ecosystem == "pypi" else re.sub(r"(?<=.)@.*", "", word)
