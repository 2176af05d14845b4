"""What there is to install, import, start and test in an npm package or a folder of scripts."""

import contextlib
import posixpath
import re
from collections.abc import Iterator, Sequence

from fumehood.intake.ecosystems.npm.manifest import (
    INSTALL_SCRIPTS,
    by_file,
    programs,
    read_folder,
    scripts_of,
    with_packages,
    workspaces,
)
from fumehood.intake.ecosystems.npm.published import as_a_dependency
from fumehood.intake.ecosystems.npm.scripts import node_imports
from fumehood.intake.ecosystems.npm.suites import node_suites
from fumehood.intake.ecosystems.roles import Code, sort_code
from fumehood.intake.ecosystems.work import AS_EXECUTABLE, Package, Wanted, Work
from fumehood.intake.files import Files
from fumehood.intake.subfolder import subfolder
from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.model.needs import NodeNeeds
from fumehood.model.parts import EntryPoint, Module
from fumehood.syntax.data import items, table
from fumehood.syntax.javascript import NODE_SUFFIXES, TYPESCRIPT_SUFFIXES

_COMPILED = (*TYPESCRIPT_SUFFIXES, ".jsx")
_ENDINGS = ("", ".js", ".cjs", ".mjs", "/index.js")
_CONDITIONS = (".", "node", "import", "require", "default")
_MAKERS = {"build", "prepare", *INSTALL_SCRIPTS}
_GUARD = re.compile(r"\A#!|require\.main|import\.meta\.main|process\.argv")
_BUILD_OUTPUT = re.compile(r"\b(?:dist|build|out|lib)/")


def plan(package: Package) -> Work:
    files, work = package.files, _work(package) if package.paths else Work()
    in_use = bool(work.modules or work.entry_points or work.suites)
    if package.published:
        needs, unfetchable = as_a_dependency(files)
    else:
        unbuilt = any(word.endswith((".js", ".mjs", ".cjs")) and word not in files.names for word in package.started)
        needs, unfetchable = read_folder(files, unbuilt=unbuilt or (in_use and _needs_build(files)))
    if in_use and ("package.json" in files.names or work.optional or any(one.role != "spare" for one in work.modules)):
        needs = needs or NodeNeeds()
    if needs and work.optional:
        needs = _with_optional(files, needs, work.optional)
    if needs and "npm" in package.linked:  # The root's install has brought its packages and run its install scripts.
        needs = NodeNeeds(scripts=needs.scripts) if needs.scripts else None
    elif needs and package.paths and package.folder == "." and "build" not in needs.scripts:
        needs = _with_workspace_build(files, needs)
    work.wanted, work.builds = Wanted(needs, unfetchable), "binding.gyp" in files.names
    return work


def _with_optional(files: Files, needs: NodeNeeds, names: Sequence[str]) -> NodeNeeds:
    if not needs.packages and any(name.startswith("node_modules/") for name in files.names):
        return needs
    root = needs.packages[0].manifest if needs.packages else {}
    declared = {name for key, value in root.items() if key.endswith("ependencies") for name in table(value)}
    return with_packages(needs, "optionalDependencies", {name: "*" for name in names if name not in declared})


def _with_workspace_build(files: Files, needs: NodeNeeds) -> NodeNeeds:
    """Workspaces import each other's builds, and the root's script knows their order."""
    with contextlib.suppress(InputError):
        if any(_needs_build(subfolder(files, folder)) for folder in workspaces(files)[: limits.NESTED_PACKAGES]):
            built, _ = read_folder(files, unbuilt=True)
            return needs.model_copy(update={"scripts": built.scripts}) if built else needs
    return needs


def _work(package: Package) -> Work:
    files, code = package.files, sort_code(package.paths, NODE_SUFFIXES)
    manifest = files.json("package.json")
    if not (manifest or code.modules):
        code = Code(code.tools, code.tests, [], code.aside)
    commands = {name: posixpath.normpath(path) for name, path in programs(manifest).items()}
    mains = _mains(files)
    scripts = table(manifest.get("scripts"))
    # Files that a script of the package names are programs, and the install has run those that it should.
    named = {posixpath.normpath(word) for line in scripts.values() for word in str(line).split()} - {*mains}
    paths = [path for path in code.modules if path not in (*mains, *commands.values())]
    tools = [*code.tools, *(path for path in paths if path in named)]
    paths = [path for path in paths if path not in named]
    if package.published and not any(path.endswith(_COMPILED) for path in mains):
        paths = [path for path in paths if not path.endswith(_COMPILED)]  # Its users get the build.
    installing = " ".join(str(scripts.get(name, "")) for name in INSTALL_SCRIPTS).split()
    work = Work(aside=code.aside, suites=node_suites(package, code.tests))
    work.modules = [_module(path, "spare" if path in package.spare else "main") for path in mains]
    work.modules += (
        _module(path, "spare" if path in package.spare or not (manifest or _alone(package)) else "inner")
        for path in paths
    )
    work.tools = [_module(path, "spare") for path in tools if path not in installing]
    work.entry_points = list(_entry_points(package, commands, [] if manifest else paths))
    work.optional = [] if manifest else node_imports(files, [*paths, *code.tests])
    work.optional += ["tsx"] if any(path.endswith(_COMPILED) for path in (*mains, *paths, *commands.values())) else []
    return work


def _needs_build(files: Files) -> bool:
    """Whether what is imported or started has yet to be made."""
    manifest = files.json("package.json")
    wanted = (*_mains(files), *map(posixpath.normpath, programs(manifest).values()))
    started = str(table(manifest.get("scripts")).get("start")).split()
    built = [posixpath.normpath(word) for word in started if _BUILD_OUTPUT.search(word)]
    return any(path not in files.names for path in (*wanted, *built))


def _alone(package: Package) -> bool:
    """Scripts beside Python code or a web page are mostly for a browser."""
    return not any(path.endswith((".py", ".html")) for path in package.paths)


def _module(path: str, role: str) -> Module:
    return Module.model_validate({"language": "node", "path": untrusted(path), "role": role})


def _mains(files: Files) -> list[str]:
    """What `import` and `require` of the package lead to. `npm init` writes a `main` whether or not there is one."""
    manifest = files.json("package.json")
    targets = list(_exported(manifest.get("exports"), 0)) or [str(manifest.get("main") or "index.js")]
    mains = []
    for target in filter(None, (files.inside(".", one) for one in targets if manifest)):
        if found := next((path for end in _ENDINGS if (path := posixpath.normpath(target + end)) in files.names), None):
            mains += [found] if found.endswith(NODE_SUFFIXES) and not found.endswith(".d.ts") else []
        elif target != "index.js" and table(manifest.get("scripts")).keys() & _MAKERS:
            mains.append(target)
    return list(dict.fromkeys(mains))


def _exported(exports: object, depth: int) -> Iterator[str]:
    if isinstance(exports, str):
        yield exports
    elif depth < len(_CONDITIONS):
        chosen = [table(exports)[key] for key in table(exports) if key in _CONDITIONS]
        both = {"import", "require"} <= table(exports).keys() and "node" not in table(exports)
        for one in items(exports)[:1] or chosen[: 2 if both else 1]:
            yield from _exported(one, depth + 1)


def _entry_points(package: Package, commands: dict[str, str], loose: list[str]) -> Iterator[EntryPoint]:
    files = package.files
    for path, name in {path: name for name, path in commands.items() if path not in package.spare}.items():
        head = files.read(path)[:100].partition(b"\n")[0]
        argv = by_file(path, package.place)
        if path.endswith(_COMPILED):
            argv = ("npm", "exec", "--offline", "--prefix", package.place, "--", "tsx", argv[-1])
        elif head.startswith((b"#!", b"\x7fELF")) and b"node" not in head:
            argv = (*AS_EXECUTABLE, argv[-1])
        yield EntryPoint(invocation=package.invocation(f"the command {name}", argv, path, inside=False))
    if "start" in scripts_of(files):
        start = package.invocation("npm start", ("npm", "start", "--offline"), "package.json", inside=True)
        yield EntryPoint(invocation=start, takes_arguments=False)
    for path in loose:
        if path not in package.spare and not path.endswith(_COMPILED) and _GUARD.search(files.text(path)):
            yield package.script("node", path)
