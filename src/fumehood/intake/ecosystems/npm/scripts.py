"""What node scripts need where no manifest says: what they import, and what their manual names. None is run."""

import contextlib
import posixpath
import re
from collections.abc import Iterable

from fumehood.intake.ecosystems.interface import Scripts
from fumehood.intake.ecosystems.npm.manifest import NPM_NAME, dependencies_of, read_folder, with_packages
from fumehood.intake.ecosystems.roles import source_files
from fumehood.intake.ecosystems.work import MOST_GUESSES, NamedPackage, Programs, Wanted, in_a_repository
from fumehood.intake.files import Files, at_and_above, subfolder
from fumehood.model.errors import InputError
from fumehood.model.needs import NodeNeeds
from fumehood.syntax.data import table
from fumehood.syntax.javascript import NODE_SUFFIXES, imported_by

_SOURCE_CHARACTERS = 1 << 20
_NODE_BUILT_IN = frozenset(
    """assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain
    events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl
    stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib bun
    vscode""".split()
)
_NODE_PACKAGE = re.compile(rf"({NPM_NAME})(?:/\S{{0,200}})?", re.ASCII)
_NODE_COMMENT = re.compile(r"(?m)^[ \t]*(?://|/?\*).*")
_NODE_RUNNERS = {"node", "tsx", "bun", "deno", "ts-node", "npx"}
_NPM_INSTALL = re.compile(r"\b(?:npm (?:install|i)|(?:pnpm|yarn|bun) add) ([^`\n]+)")
_NPX = re.compile(rf"\b(?:npx|bunx|pnpm dlx) (?:-[\w-]+ ){{0,4}}({NPM_NAME})(?:@([\w.^~-]+))?", re.ASCII)
_PACKAGE = re.compile(rf"({NPM_NAME})(?:@[\w.^~-]+)?", re.ASCII)
_NPM_PACKAGE = re.compile(rf"({NPM_NAME})(?:@([\w.^~*-]+))?", re.ASCII)


def node_imports(files: Files, paths: Iterable[str]) -> list[str]:
    """The names of packages. They are guesses, fit only for `optionalDependencies`."""
    names = set()
    for path in source_files(paths, NODE_SUFFIXES):
        source = _NODE_COMMENT.sub("", files.text(path)[:_SOURCE_CHARACTERS])
        packages = filter(None, map(_NODE_PACKAGE.fullmatch, imported_by(source)))
        names |= {found[1] for found in packages if not _comes_with(files, path, found[1])}
    return sorted(name for name in names - _NODE_BUILT_IN if not name.startswith("~"))


def _comes_with(files: Files, path: str, name: str) -> bool:
    folders = path.split("/")[:-1]
    above = ("/".join((*folders[:depth], "")) for depth in range(len(folders) + 1))
    return any(f"{folder}node_modules/{name}/package.json" in files.names for folder in above)


def _needs(programs: Programs) -> Wanted:
    files, paths = programs.files, [path for path, runner in programs.runners.items() if runner in _NODE_RUNNERS]
    folder, guesses = _folder(programs, paths), _guesses(programs, paths)
    declared, unfetchable = None, list[str]()
    with contextlib.suppress(InputError):
        provided = dependencies_of(files)
        guesses = {name: version for name, version in guesses.items() if name not in provided}
        if paths and posixpath.join(folder, "package.json") in files.names and (folder or guesses):
            declared, unfetchable = read_folder(subfolder(files, folder or "."), unbuilt=False)
    root = declared.packages[0].manifest if declared and declared.packages else {}
    listed = {name for kind in root.values() for name in table(kind)}
    if not (guesses := {name: version for name, version in guesses.items() if name not in listed}):
        return Wanted(declared, unfetchable, folder)
    packages = with_packages(declared, "optionalDependencies", guesses).packages
    needs = NodeNeeds(packages=packages, scripts=declared.scripts if declared else (), guessed=tuple(guesses))
    return Wanted(needs, unfetchable, folder)


def _folder(programs: Programs, paths: list[str]) -> str:
    """Where node_modules must lie for every one of the programs to find it."""
    common = posixpath.commonpath([posixpath.dirname(path) for path in paths] or [programs.home])
    above = (one for one in at_and_above(common)[:-1] if len(one) >= len(programs.home))
    return next((one for one in above if f"{one}/package.json" in programs.files.names), common)


def _guesses(programs: Programs, paths: list[str]) -> dict[str, str]:
    imported = node_imports(programs.files, paths)
    named = (found[1] for found in map(_PACKAGE.fullmatch, programs.in_manual(_NPM_INSTALL)) if found and imported)
    guesses = dict.fromkeys([*imported, *named][:MOST_GUESSES], "*")
    guesses |= {one.name: one.wanted for one in programs.told}
    guesses |= {name: version or "*" for name, version in _NPX.findall(programs.shell)}
    return guesses | ({"tsx": "*"} if any(programs.runners[path] != "node" for path in paths) else {})


def _read_name(word: str) -> NamedPackage | None:
    if re.fullmatch(r"[\w.-]+/[\w.#-]+", word):
        return in_a_repository("npm", word)
    found = _NPM_PACKAGE.fullmatch(word)
    return NamedPackage("npm", found[1], found[2] or "*") if found else None


SCRIPTS = Scripts(
    needs=_needs,
    registry="npm",
    installs=r"(?:npm|pnpm|bun) (?:-\S+ )*(?:install|i|ci|add)|yarn (?:global )?(?:add|install)",
    starts=r"npx|bunx|(?:pnpm|yarn) dlx|npm exec|(?:npm|pnpm|yarn|bun) create",
    read_name=_read_name,
    package_options=("-p",),
)
