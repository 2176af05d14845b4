"""What the programs of a skill or a hook need to have installed."""

import contextlib
import posixpath
import re
from collections.abc import Iterator, Sequence

from fumehood.intake.ecosystems.npm import needs as node_needs
from fumehood.intake.ecosystems.pypi import needs as python_needs
from fumehood.intake.files import Files
from fumehood.intake.parts.programs.calls import words_of
from fumehood.intake.parts.programs.listing import Listing, ancestors
from fumehood.intake.parts.programs.named_packages import Package, installings, packages_in_manual
from fumehood.intake.parts.programs.scripts import interpreter
from fumehood.intake.parts.project.imports import node_imports, python_imports
from fumehood.intake.subfolder import subfolder
from fumehood.intake.target import NPM_NAME
from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.model.needs import Needs, NodeNeeds, NodePackage, PythonNeeds
from fumehood.syntax.data import table

_NODE_RUNNERS = {"node", "tsx", "bun", "deno", "ts-node", "npx"}
_PIP_INSTALL = re.compile(r"\b(?:pip3? install|uv add) ([^`\n]+)")
_WITH = re.compile(r"--with[ =][\"']?([\w.\[\]<>=~-]+)|\buvx (?:--from )?([A-Za-z][\w.-]*)")
_NPM_INSTALL = re.compile(r"\b(?:npm (?:install|i)|(?:pnpm|yarn|bun) add) ([^`\n]+)")
_NPX = re.compile(rf"\b(?:npx|bunx|pnpm dlx) (?:-[\w-]+ ){{0,4}}({NPM_NAME})(?:@([\w.^~-]+))?", re.ASCII)
_PACKAGE = re.compile(rf"({NPM_NAME})(?:@[\w.^~-]+)?", re.ASCII)
_MOST_GUESSES = 40


def needs_of(listing: Listing, paths: Sequence[str], home: str, *, text: str = "", commands: str = "") -> Needs | None:
    """For the programs at `paths` and for `commands`. `text` is their manual, and `home` their skill's folder."""
    runners = {path: runner[0] for path in paths if (runner := interpreter(listing, path))}
    pythons = [path for path, runner in runners.items() if runner in ("python3", "uv")]
    nodes = [path for path, runner in runners.items() if runner in _NODE_RUNNERS]
    shell = "\n".join((commands, *(listing.files.text(path) for path in runners if runners[path].endswith("sh"))))
    unfetchable: list[str] = []
    told = [*packages_in_manual(text), *(package for one in installings(shell) for package in one.packages)]
    python = _python(listing, pythons, home, text, shell, unfetchable, _to_fetch(told, "PyPI"))
    folder = _node_folder(listing, nodes, home)
    extra = {one.name: one.wanted for one in _to_fetch(told, "npm")}
    extra |= {name: version or "*" for name, version in _NPX.findall(shell)}
    extra |= {"tsx": "*"} if any(runners[path] != "node" for path in nodes) else {}
    node = _node(listing, nodes, folder, text, extra, unfetchable)
    if not (python or node or unfetchable):
        return None
    return Needs(
        folder=untrusted(folder or "."), python=python, node=node, unfetchable=tuple(map(untrusted, unfetchable))
    )


def _to_fetch(told: list[Package], registry: str) -> list[Package]:
    """A manual that lists more is a catalogue of what its reader might use. The victim names the rest in the report."""
    own = {one.name: one for one in reversed(told) if one.registry == registry and not one.source}
    first = dict.fromkeys(one.name for one in told if one.registry == registry and one.name in own)
    return [own[name] for name in first][: limits.NAMED_PACKAGES]


def _asked_for(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    for line in pattern.findall(text)[:_MOST_GUESSES]:
        words = words_of(line)
        for before, word in zip(("", *words), words, strict=False):
            if not word.startswith("-") and before not in ("-r", "-e", "-i", "-c", "--index-url", "--registry"):
                yield word


def _python(
    listing: Listing, paths: list[str], home: str, text: str, shell: str, unfetchable: list[str], told: list[Package]
) -> PythonNeeds | None:
    files, declared, guessed = listing.files, python_needs.PythonProject(), python_needs.PythonProject()
    for folder in dict.fromkeys(one for path in paths for one in ancestors(path) if len(one) >= len(home)):
        if folder and {f"{folder}/requirements.txt", f"{folder}/pyproject.toml"} & files.names:
            with contextlib.suppress(InputError):  # Its imports still tell what it needs.
                view = subfolder(files, folder)
                python_needs.add_loose_requirements(view, (), declared)
                declared.requirements += python_needs.read_project(view).requirements
    headers = Files(files.label)
    headers.contents = {path: files.read(path) for path in paths}
    python_needs.add_loose_requirements(headers, paths, declared)
    imported = python_imports(files, paths)
    # A manual also lists what only its examples use. Its lines are needed where imports cannot tell.
    runs_python = re.search(r"\bpython3? +(?:-[cm]\b|-? ?<<)", shell)
    named = [word for word in _asked_for(_PIP_INSTALL, text) if runs_python or _resembles(word, imported)]
    guessed.require([*named, *imported, *(one or other for one, other in _WITH.findall(shell))][:_MOST_GUESSES])
    known = {*map(python_needs.canonical, (*declared.requirements, *guessed.requirements))}
    guessed.require(one.wanted for one in told if one.name not in known)
    unfetchable += declared.unfetchable
    if not (declared.requirements or guessed.requirements):
        return None
    if paths and "requirements.txt" in files.names:  # An environment of its own hides the root's.
        python_needs.add_loose_requirements(files, (), guessed)
    requirements, optional = dict.fromkeys(declared.requirements), dict.fromkeys(guessed.requirements)
    return PythonNeeds(requirements=tuple(requirements), optional=tuple(optional))


def _resembles(requirement: str, imported: list[str]) -> bool:
    return any(name[:4] in requirement.lower() for name in imported)


def _node_folder(listing: Listing, paths: list[str], home: str) -> str:
    """Where node_modules must lie for every one of the programs to find it."""
    above = ancestors(f"{posixpath.commonpath([posixpath.dirname(path) for path in paths] or [home])}/")
    declared = (one for one in above if one and len(one) >= len(home) and f"{one}/package.json" in listing.files.names)
    return next(declared, above[0])


def _node(
    listing: Listing, paths: list[str], folder: str, text: str, extra: dict[str, str], unfetchable: list[str]
) -> NodeNeeds | None:
    imported = node_imports(listing.files, paths)
    named = (found[1] for found in map(_PACKAGE.fullmatch, _asked_for(_NPM_INSTALL, text)) if found and imported)
    guesses = dict.fromkeys([*imported, *named][:_MOST_GUESSES], "*") | extra
    declared = None
    with contextlib.suppress(InputError):
        root = listing.files.json("package.json")
        provided = table(root.get("dependencies")) | table(root.get("devDependencies"))
        guesses = {name: version for name, version in guesses.items() if name not in provided}
        if paths and posixpath.join(folder, "package.json") in listing.files.names and (folder or guesses):
            declared, foreign = node_needs.read_folder(subfolder(listing.files, folder or "."), {}, unbuilt=False)
            unfetchable += foreign
    first, *linked = declared.packages if declared and declared.packages else (NodePackage(manifest={}),)
    listed = {name for kind in first.manifest.values() for name in table(kind)}
    if not (guesses := {name: version for name, version in guesses.items() if name not in listed}):
        return declared
    optional = guesses | table(first.manifest.get("optionalDependencies"))
    first = NodePackage(manifest=first.manifest | {"optionalDependencies": optional})
    return NodeNeeds(packages=(first, *linked), scripts=declared.scripts if declared else (), guessed=tuple(guesses))
