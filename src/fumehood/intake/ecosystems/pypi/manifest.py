"""What a Python project needs and how it starts, read from its files without running any of them."""

import ast
import contextlib
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from email.parser import Parser
from typing import Any

from fumehood.intake.ecosystems.work import Manifest
from fumehood.intake.files import Files, subfolder
from fumehood.model import limits
from fumehood.model.errors import InputError
from fumehood.syntax.data import parse_ini, parse_toml, strings, table
from fumehood.syntax.python import last_word, parse_python

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_SDKS = {"mcp", "fastmcp", "mcp-framework"}
_DEFAULT_BUILD = ("setuptools", "wheel")
_LOCKED = re.compile(
    r'(?ma)^name = "([a-z0-9](?:[\w.-]*[a-z0-9])?)"\nversion = "(\d+(?:\.\d+)*(?:(?:a|b|rc|\.post)\d+)?)"$'
)
_PIN = re.compile(r"(?a)[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?==\d+(?:\.\d+)*(?:(?:a|b|rc|\.post)\d+)?")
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
    extras: dict[str, list[str]] = field(default_factory=dict)
    """As they are written: not yet parsed."""
    pins: list[str] = field(default_factory=list)
    """The versions that constraints files fix, each as name==version."""
    lists: set[str] = field(default_factory=set)
    """The requirements files that were read."""
    computed: bool = False
    """Whether its build works out requirements that could not be read."""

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


def canonical(requirement: str) -> str:
    """The name in a requirement, as an index spells it."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0]).lower()


def describe(files: Files, declared: PythonProject | None = None) -> Manifest:
    declared = declared or declared_project(files)
    return Manifest(
        name=declared.name,
        version=declared.version,
        summary=declared.summary,
        commands={script: (script,) for script in declared.scripts},
        keywords=strings(table(files.toml("pyproject.toml").get("project")).get("keywords")),
        is_runnable=any(path.endswith("/__main__.py") for path in files.names),
        uses_sdk=any(canonical(one) in _SDKS for one in declared.requirements if "extra ==" not in one),
    )


def is_manifest(files: Files, path: str) -> bool:
    """Beside another manifest, any setup.py counts."""
    folder, name = posixpath.split(path)
    if name != "setup.py":
        return name == "pyproject.toml"
    inner = subfolder(files, folder or ".")
    return has_setup_script(inner) or not inner.names.isdisjoint(("package.json", "pyproject.toml"))


def has_setup_script(files: Files) -> bool:
    """A `setup.py` may also be an ordinary script that sets something up."""
    return "setup.py" in files.names and bool(re.search(r"setuptools|distutils|\bsetup\s*\(", files.text("setup.py")))


def run_by(files: Files, command: Sequence[str]) -> Iterator[str]:
    """The import that a console script stands for."""
    if not (script := posixpath.basename(command[0]) if command else ""):
        return
    pattern = rf"""(?<![\w.-]){re.escape(script)}["']? *= *["']?([\w.]+):"""
    records = [name for name in files.contents if name.endswith("-info/entry_points.txt")]
    for path in ("pyproject.toml", "setup.cfg", "setup.py", *records):
        yield from (f"import {module}\n" for module in re.findall(pattern, files.text(path)))


def run_by_install(files: Files) -> list[str]:
    backend = table(files.toml("pyproject.toml").get("build-system")).get("build-backend")
    return [f"setup.py import {backend}\n"]


def declared_project(files: Files) -> PythonProject:
    """A wheel comes unpacked, with the original in `dist`. That is what gets installed."""
    if any(re.fullmatch(r"[^/]+\.dist-info/WHEEL", name) for name in files.names) and (
        wheels := [name for name in files.names if re.fullmatch(r"dist/[^/]+\.whl", name)]
    ):
        found = read_distribution(files)
        found.projects = wheels[:1]
        return found
    found = read_project(files)
    if found.projects and "PKG-INFO" in files.names:
        recorded = read_distribution(files)
        found.name, found.version = found.name or recorded.name, found.version or recorded.version
        found.requirements += (one for one in recorded.requirements if found.computed)
        found.scripts += recorded.scripts
    return found


def read_project(files: Files) -> PythonProject:
    """A source tree: pyproject.toml, then setup.cfg, then the literals in setup.py."""
    document = files.toml("pyproject.toml")
    declared = table(document.get("project"))
    tool = table(document.get("tool"))
    poetry = table(tool.get("poetry"))
    setup = _setup_arguments(files)
    found = PythonProject()
    for source in (setup, poetry, declared):
        found.name = _text(source.get("name")) or found.name
        found.version = _text(source.get("version")) or found.version
        found.summary = _text(source.get("description")) or found.summary
    found.require(strings(declared.get("dependencies")))
    found.require(poetry_requirements(table(poetry.get("dependencies"))))
    found.require(lines_of(setup.get("install_requires")))
    dynamic = table(tool, "setuptools", "dynamic")
    listed = lines_of(table(dynamic.get("dependencies")).get("file"))
    found.projects.append(".")  # For now, so that a list which says `-e .` does not start this over.
    for path in (*listed, *re.findall(r"^\s*file:\s*(\S+)", str(setup.get("install_requires")))):
        read_requirements(files, path, found)
    found.projects.remove(".")
    found.computed = "dependencies" in strings(declared.get("dynamic")) or (
        "install_requires" in files.text("setup.py") and "install_requires" not in setup
    )
    for extras in (setup.get("extras_require"), declared.get("optional-dependencies")):
        found.extras |= {str(name): lines_of(lines) for name, lines in table(extras).items()}
    found.extras["tests_require"] = lines_of(setup.get("tests_require"))
    entry_points = lines_of(table(setup.get("entry_points")).get("console_scripts"))
    found.scripts = [*table(declared.get("scripts")), *table(poetry.get("scripts"))]
    found.scripts += (line.partition("=")[0].strip() for line in entry_points if "=" in line)
    found.scripts += map(posixpath.basename, lines_of(setup.get("scripts")))
    packaged = poetry.get("package-mode") is not False and table(tool.get("uv")).get("package") is not False
    if packaged and ("build-system" in document or has_setup_script(files) or found.scripts):
        found.projects.append(".")
        system = table(document.get("build-system"))
        found.require(strings(system["requires"]) if "requires" in system else _DEFAULT_BUILD, to_build=True)
        found.require(lines_of(setup.get("setup_requires")), to_build=True)
    return found


def _setup_arguments(files: Files) -> dict[str, Any]:
    config = parse_ini(files.text("setup.cfg"))
    arguments: dict[str, Any] = {**config.get("metadata", {}), **config.get("options", {})}
    arguments["entry_points"] = config.get("options.entry_points", {})
    arguments["extras_require"] = config.get("options.extras_require", {})
    nodes = list(ast.walk(parse_python(files.text("setup.py"))))
    constants = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    for call in nodes:
        if isinstance(call, ast.Call) and last_word(call.func) == "setup":
            for keyword in call.keywords:
                value = constants.get(getattr(keyword.value, "id", ""), keyword.value)
                with contextlib.suppress(ValueError, TypeError, RecursionError):
                    arguments[keyword.arg or ""] = ast.literal_eval(value)
    return arguments


def lines_of(value: object) -> list[str]:
    listed = list(value) if isinstance(value, tuple) else value
    lines = value.splitlines() if isinstance(value, str) else strings(listed)
    return [line for line in lines if not line.lstrip().startswith(("#", "file:"))]


def _text(value: object) -> str:
    return value if isinstance(value, str) and not value.startswith(("attr:", "file:")) else ""


def poetry_requirements(dependencies: dict[str, Any]) -> Iterable[str]:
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
        if name.endswith("-info/entry_points.txt"):
            found.scripts += parse_ini(files.text(name)).get("console_scripts", {})
        elif name.endswith(".egg-info/requires.txt"):
            found.require(_egg_requirements(files.text(name)))
    found.scripts += (name.rpartition("/")[2] for name in sorted(files.names) if ".data/scripts/" in name)
    return found


def _egg_requirements(text: str) -> Iterable[str]:
    conditions: list[str] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
            conditions = [*([f"({marker})"] if marker else []), *([f'extra == "{extra}"'] if extra else [])]
        else:
            yield f"{line}; {' and '.join(conditions)}" if conditions else line


def add_workspace(files: Files, found: PythonProject) -> None:
    """Requirements that uv takes from the artifact's own folders are not the registry's packages of those names."""
    sources = table(files.toml("pyproject.toml"), "tool", "uv", "sources")
    local = {canonical(name): one for name, one in sources.items() if table(one).keys() & {"path", "workspace"}}
    if not local:
        return
    members = {
        canonical(named[1]): posixpath.dirname(path)
        for path in sorted(files.contents)
        if path.endswith("/pyproject.toml") and (named := re.search(r"(?m)^name *= *.([\w.-]+)", files.text(path)))
    }
    while name := next((one for one in map(canonical, found.requirements) if one in local), ""):
        _add_local(files, str(local[name].get("path") or members.get(name, f"../{name}")), found)
        found.requirements = [one for one in found.requirements if canonical(one) != name]


def add_loose_requirements(files: Files, scripts: Iterable[str], found: PythonProject) -> None:
    """A folder may also list its needs in requirements.txt, or at the head of the scripts that it starts."""
    read_requirements(files, "requirements.txt", found)
    for script in scripts:
        found.require(strings(script_metadata(files, script).get("dependencies")))


def script_metadata(files: Files, path: str) -> dict[str, Any]:
    if block := _INLINE.search(files.text(path)):
        with contextlib.suppress(InputError):  # No installer can read it either.
            return parse_toml(re.sub(r"(?m)^# ?", "", block[1]), "a script")
    return {}


def locked_versions(files: Files) -> tuple[str, ...]:
    locks = "".join(map(files.text, ("uv.lock", "poetry.lock", "pdm.lock")))
    return tuple(f"{name}=={version}" for name, version in _LOCKED.findall(locks))


def requirement_lines(files: Files, path: str) -> Iterator[str]:
    for raw in filter(None, files.text(path).replace("\\\n", "").splitlines()):
        yield re.sub(r"(?:^|\s)#.*|\s--hash[= ]\S+", "", raw).strip()


def read_requirements(files: Files, path: str, found: PythonProject) -> None:
    if path in found.lists:
        return
    if len(found.lists) >= limits.REQUIREMENT_FILES:
        files.unread.append(f"{path} (only {limits.REQUIREMENT_FILES} lists of requirements are read)")
        return
    if files.is_cut(path):
        files.unread.append(f"{path} (it is over {limits.MANIFEST_BYTES >> 20} MiB)")
    found.lists.add(path)
    for line in requirement_lines(files, path):
        if included := re.fullmatch(r"(?:-r|--requirement)[= ]*(.+)", line):
            other = files.inside(posixpath.dirname(path), included[1])
            if other in files.names:
                read_requirements(files, str(other), found)
            else:
                found.unfetchable.append(line)
        elif limiting := re.fullmatch(r"(?:-c|--constraint)[= ]*(.+)", line):
            lines = requirement_lines(files, files.inside(posixpath.dirname(path), limiting[1]) or "")
            found.pins += (pin[0] for one in lines if (pin := _PIN.fullmatch(one.replace(" ", ""))))
        elif local := re.fullmatch(r"(?:-e\s*|--editable[= ]+)?(\.[^\s\[]*)(?:\[.*\])?", line):
            _add_local(files, local[1], found)
        elif not line.startswith("-") or line.startswith(("-e", "--editable")):
            found.require([line])


def _add_local(files: Files, path: str, found: PythonProject) -> None:
    place = files.inside(".", path)
    if place is None:
        found.unfetchable.append(path)
    elif place not in found.projects:
        project = read_project(subfolder(files, place))
        found.projects.append(place)
        found.requirements += project.requirements
        found.build_requirements += project.build_requirements or ([] if place.endswith(".whl") else _DEFAULT_BUILD)
        found.unfetchable += project.unfetchable
