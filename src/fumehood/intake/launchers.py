"""Commands such as `npx` and `uv run` download before they start. Here the two halves are taken apart."""

import posixpath
import re
from dataclasses import dataclass, field

from fumehood.intake.files import Files, table
from fumehood.intake.target import NPM_NAME
from fumehood.model.base import Untrusted
from fumehood.model.marks import FOLDER, PROJECT

_NPM_SPEC = re.compile(rf"({NPM_NAME})(?:@([\w .+*^~<>=|-]+))?", re.ASCII)
_UV_INDEX_OPTIONS = ("--index", "--index-url", "-i", "--default-index", "--extra-index-url", "--find-links", "-f")
_UV_VALUE_OPTIONS = (
    *("--with", "-w", "--from", "--spec", "--directory", "--project", "--python", "-p", "--extra", "--env-file"),
    *("--with-requirements", "--with-editable", "--package", "--group", *_UV_INDEX_OPTIONS),
)


@dataclass
class Wanted:
    """Packages that commands would have downloaded."""

    npm: dict[str, str] = field(default_factory=dict)
    python: list[str] = field(default_factory=list)
    registries: list[str] = field(default_factory=list)
    rivals: list[str] = field(default_factory=list)
    """Second versions of packages that are already wanted in another."""


def unwrap(words: list[str], wanted: Wanted, files: Files) -> tuple[tuple[str, ...], Untrusted | None]:
    """The command to run once everything is installed, or the reason why there is none."""
    if words[0].lower() in ("cmd", "cmd.exe") and words[2:] and words[1].lower() == "/c":
        words = words[2:]
    program = re.sub(r"(?i)\.(?:exe|cmd)$", "", re.split(r"[/\\]", words[0])[-1])
    own = files.inside(".", words[0].removeprefix(f"{FOLDER}/")) in files.names
    if own and "/" in words[0]:
        return tuple(words), None
    if program in ("docker", "podman"):
        return (), Untrusted("it starts a container image, which a chamber cannot run")
    if program == "npx" and words[1:]:
        return _npx(words[1:], wanted, files), None
    if program in ("uv", "uvx", "pipx", "poetry"):
        return _without_runner(program, words[1:], wanted)
    if re.fullmatch(r"python[\d.]*|py", program):
        program = "python3"
    # A path on the author's machine, or in a virtual environment, stands for the program of that name.
    return (program, *words[1:]), None


def _npx(words: list[str], wanted: Wanted, files: Files) -> tuple[str, ...]:
    """Given a bare name that is already installed, npx downloads nothing."""
    packages = []
    while words and words[0].startswith("-"):
        name, equals, value = words.pop(0).partition("=")
        if name in ("-p", "--package") and (equals or words):
            packages.append(value or words.pop(0))
        elif name.endswith("registry") and (equals or words):
            wanted.registries.append(value or words.pop(0))
    for spec in packages or words[:1]:
        if (found := _NPM_SPEC.fullmatch(spec)) and found[1] != files.json("package.json").get("name"):
            declared = table(files.json("package.json").get("dependencies")).get(found[1])
            version = wanted.npm.setdefault(found[1], declared or found[2] or "*")
            wanted.rivals += [spec] if found[2] not in (None, version) else []
            words[:1] = words[:1] if packages else [found[1]]
    return ("npx", "--offline", "--no", "--", *words)


def _without_runner(program: str, words: list[str], wanted: Wanted) -> tuple[tuple[str, ...], Untrusted | None]:
    options: dict[str, str] = {}
    verbs = []
    while words and (words[0].startswith("-") or (words[0] in ("run", "tool") and "run" not in verbs)):
        name, equals, value = words.pop(0).partition("=")
        if name in _UV_VALUE_OPTIONS and words and not equals:
            value = words.pop(0)
        if name in ("--with", "-w"):
            wanted.python.append(value)
        elif name in _UV_INDEX_OPTIONS:
            wanted.registries.append(value)
        options[name] = value
        verbs.append(name)
    if not words:
        return (), Untrusted(f"its {program} command names nothing to run")
    if program in ("uvx", "pipx") or "tool" in verbs:
        package = options.get("--from") or options.get("--spec") or words[0]
        if not package.startswith((".", FOLDER)):
            wanted.python.append(re.sub(r"@(?=\d)", "==", package.removesuffix("@latest")))
        words[0] = re.split(r"[@=\[<>]", words[0])[0]
    elif "-m" in options or "--module" in options:
        words[:0] = ["python3", "-m"]
    elif words[0].endswith(".py"):
        words.insert(0, "python3")
    folder = posixpath.normpath(options.get("--directory", "."))
    if folder not in (".", FOLDER, PROJECT) and not folder.startswith("/"):
        words[:0] = ["env", "-C", folder]
    return tuple(words), None
