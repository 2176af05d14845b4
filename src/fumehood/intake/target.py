"""What the user typed."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fumehood.model.errors import InputError

NPM_NAME = r"(?:@[A-Za-z0-9~][\w.~-]*/)?[A-Za-z0-9~][\w.~-]*"
_FORMS: dict[Literal["npm", "pypi"], tuple[re.Pattern[str], str]] = {
    "npm": (re.compile(rf"(?P<name>{NPM_NAME})(?P<extras>)(?:@(?P<version>[\w.+-]+))?", re.A), "npm:NAME[@VERSION]"),
    "pypi": (
        re.compile(r"(?P<name>[A-Za-z0-9][\w.-]*)(?P<extras>\[[\w,.-]+\])?(?:(?:==|@)(?P<version>[\w.+!-]+))?", re.A),
        "pypi:NAME[==VERSION]",
    ),
}


@dataclass(frozen=True)
class Package:
    registry: Literal["npm", "pypi"]
    name: str
    version: str | None
    extras: str = ""


@dataclass(frozen=True)
class Target:
    text: str
    place: Path | Package


def parse_target(text: str) -> Target:
    return Target(text, _place(text))


def _place(text: str) -> Path | Package:
    for registry, (form, usage) in _FORMS.items():
        if text.startswith(f"{registry}:"):
            if not (found := form.fullmatch(text.removeprefix(f"{registry}:"))):
                raise InputError(f"{text} is not a package: write {usage}")
            return Package(registry, found["name"], found["version"], found["extras"] or "")
    try:
        folder = Path(text).expanduser().resolve(strict=True) if text else None
    except (OSError, ValueError, RuntimeError):
        folder = None
    if folder is None:
        raise InputError(f"there is no folder {text!r}: give a folder, npm:NAME or pypi:NAME")
    if folder.name == ".mcp.json":
        folder = folder.parent
    if not folder.is_dir():
        raise InputError(f"{text} is a file: give the folder that holds the server")
    if Path("/", os.path.expanduser("~")).resolve().is_relative_to(folder):
        raise InputError(f"{text} holds your whole home folder, which never goes into a chamber: give the server's own")
    return folder
