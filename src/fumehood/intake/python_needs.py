"""What a Python project needs and how it starts, read from its files without running any of them."""

import ast
import configparser
import contextlib
import posixpath
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.parser import Parser
from typing import Any

from fumehood.intake.files import Files, strings, table

_DEFAULT_BUILD = ("setuptools", "wheel")
_INLINE = re.compile(r"(?m)^# /// script\n((?:#.*\n)+?)# ///$")


@dataclass
class PythonProject:
    name: str = ""
    version: str = ""
    summary: str = ""
    requirements: list[str] = field(default_factory=list)
    build_requirements: list[str] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    projects: list[str] = field(default_factory=list)
    unfetchable: list[str] = field(default_factory=list)

    def require(self, lines: Iterable[str], *, to_build: bool = False) -> None:
        """Only what parses as a plain requirement goes on: anything else could make a resolver run code."""
        for line in filter(None, map(str.strip, lines)):
            from packaging.requirements import InvalidRequirement, Requirement  # Slow, and often not needed.

            try:
                parsed = Requirement(line)
            except InvalidRequirement:
                parsed = None
            if parsed is None or parsed.url:
                self.unfetchable.append(re.sub(r"//[^/@\s]*@", "//", line))
            else:
                (self.build_requirements if to_build else self.requirements).append(str(parsed))


def read_project(files: Files) -> PythonProject:
    """A source tree: pyproject.toml, then setup.cfg, then the literals in setup.py."""
    document = files.toml("pyproject.toml")
    declared = table(document.get("project"))
    poetry = table(table(document.get("tool")).get("poetry"))
    setup = _setup_arguments(files)
    found = PythonProject()
    for source in (setup, poetry, declared):
        found.name = _text(source.get("name")) or found.name
        found.version = _text(source.get("version")) or found.version
        found.summary = _text(source.get("description")) or found.summary
    found.require(strings(declared.get("dependencies")))
    found.require(_poetry_requirements(table(poetry.get("dependencies"))))
    found.require(_lines(setup.get("install_requires")))
    entry_points = _lines(table(setup.get("entry_points")).get("console_scripts"))
    found.scripts = [*table(declared.get("scripts")), *table(poetry.get("scripts"))]
    found.scripts += (line.partition("=")[0].strip() for line in entry_points if "=" in line)
    if "build-system" in document or "setup.py" in files.names or found.scripts:
        found.projects.append(".")
        system = table(document.get("build-system"))
        found.require(strings(system["requires"]) if "requires" in system else _DEFAULT_BUILD, to_build=True)
        found.require(_lines(setup.get("setup_requires")), to_build=True)
    return found


def add_loose_requirements(files: Files, scripts: Iterable[str], found: PythonProject) -> None:
    """A folder may also list its needs in requirements.txt, or at the head of the scripts that it starts."""
    _read_requirements(files, "requirements.txt", found, set())
    for script in scripts:
        if block := _INLINE.search(files.text(script)):
            with contextlib.suppress(ValueError):
                found.require(strings(tomllib.loads(re.sub(r"(?m)^# ?", "", block[1])).get("dependencies")))


def read_distribution(files: Files) -> PythonProject:
    """A wheel or a source distribution. Its requirements keep their markers, `extra` included."""
    path = next((name for name in files.contents if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)), None)
    found = PythonProject() if path else read_project(files)
    metadata = Parser().parsestr(files.text(path or "PKG-INFO"))
    found.name = str(metadata.get("Name", found.name))
    found.version = str(metadata.get("Version", found.version))
    found.summary = str(metadata.get("Summary", found.summary))
    found.require(map(str, metadata.get_all("Requires-Dist", [])))
    if isinstance(description := metadata.get_payload(), str):
        files.contents.setdefault("README", description.encode(errors="replace"))
    for name in sorted(files.contents):
        if name.endswith(("-info/entry_points.txt",)):
            found.scripts += _ini(files.text(name)).get("console_scripts", {})
        elif name.endswith(".egg-info/requires.txt"):
            found.require(_egg_requirements(files.text(name)))
    found.scripts += (name.rpartition("/")[2] for name in sorted(files.names) if ".data/scripts/" in name)
    return found


def _text(value: object) -> str:
    return value if isinstance(value, str) and not value.startswith(("attr:", "file:")) else ""


def _lines(value: object) -> list[str]:
    lines = (
        value.splitlines() if isinstance(value, str) else strings(list(value) if isinstance(value, tuple) else value)
    )
    return [line for line in lines if not line.lstrip().startswith(("#", "file:"))]


def _ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False, delimiters=("=",))
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    with contextlib.suppress(configparser.Error):
        parser.read_string(text)
    return {section: dict(parser[section]) for section in parser.sections()}


def _setup_arguments(files: Files) -> dict[str, Any]:
    config = _ini(files.text("setup.cfg"))
    arguments: dict[str, Any] = {**config.get("metadata", {}), **config.get("options", {})}
    arguments["entry_points"] = config.get("options.entry_points", {})
    try:
        nodes = list(ast.walk(ast.parse(files.text("setup.py"))))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return arguments
    constants = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    for call in nodes:
        if isinstance(call, ast.Call) and getattr(call.func, "id", getattr(call.func, "attr", "")) == "setup":
            for keyword in call.keywords:
                value = constants.get(getattr(keyword.value, "id", ""), keyword.value)
                with contextlib.suppress(ValueError, TypeError, RecursionError):
                    arguments[keyword.arg or ""] = ast.literal_eval(value)
    return arguments


def _poetry_requirements(dependencies: dict[str, Any]) -> Iterable[str]:
    for name, wanted in dependencies.items():
        detail = {"version": wanted} if isinstance(wanted, str) else table(wanted)
        if name == "python" or detail.get("optional"):
            continue
        if place := next((detail[key] for key in ("git", "path", "url") if key in detail), None):
            yield f"{name} @ {place}"
            continue
        # The build states the exact range, and the install fails if these looser bounds miss it.
        version = str(detail.get("version", "*")).strip()
        if ranged := re.fullmatch(r"([\^~])\s*(\d+)(\.\d+)?[\w.]*", version):
            fixed = ranged[2] + (ranged[3] or "" if ranged[1] == "~" or ranged[2] == "0" else "")
            version = f">={version[1:].strip()},=={fixed}.*"
        version = "" if version == "*" else f"=={version}" if version[:1].isdigit() else version
        yield f"{name}[{','.join(strings(detail.get('extras')))}]{version}"


def _egg_requirements(text: str) -> Iterable[str]:
    conditions: list[str] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
            conditions = [*([f"({marker})"] if marker else []), *([f'extra == "{extra}"'] if extra else [])]
        else:
            yield f"{line}; {' and '.join(conditions)}" if conditions else line


def _read_requirements(files: Files, path: str, found: PythonProject, seen: set[str]) -> None:
    if path in seen:
        return
    seen.add(path)
    for raw in files.text(path).replace("\\\n", " ").splitlines():
        line = re.sub(r"(?:^|\s)#.*|\s--hash[= ]\S+", "", raw).strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[= ]*(.+)", line):
            other = files.inside(posixpath.dirname(path), included[1])
            if other in files.contents:
                _read_requirements(files, str(other), found, seen)
            else:
                found.unfetchable.append(line)
        elif local := re.fullmatch(r"(?:-e\s*|--editable[= ]+)?(\.[^\s\[]*)(?:\[.*\])?", line):
            _add_local(files, local[1], found)
        elif not line.startswith("-") or line.startswith(("-e", "--editable")):
            found.require([line])


def _add_local(files: Files, path: str, found: PythonProject) -> None:
    place = files.inside(".", path)
    if place is None:
        found.unfetchable.append(path)
    elif place not in found.projects:
        inner = Files(f"{files.label}/{place}")
        inner.contents = {
            name.removeprefix(f"{place}/"): data
            for name, data in files.contents.items()
            if name.startswith(f"{place}/")
        }
        inner.names = set(inner.contents)
        project = read_project(inner)
        found.projects.append(place)
        found.requirements += project.requirements
        found.build_requirements += project.build_requirements or ([] if place.endswith(".whl") else _DEFAULT_BUILD)
        found.unfetchable += project.unfetchable
