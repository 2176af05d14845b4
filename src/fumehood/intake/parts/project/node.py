"""What there is to import, start and test in an npm package or a folder of scripts."""

import posixpath
import re
from collections.abc import Iterator

from fumehood.intake.ecosystems.npm import needs as node_needs
from fumehood.intake.files import Files
from fumehood.intake.parts.programs.scripts import AS_EXECUTABLE
from fumehood.intake.parts.project.imports import node_imports
from fumehood.intake.parts.project.node_tests import node_suites
from fumehood.intake.parts.project.roles import Code, sort_code
from fumehood.intake.parts.project.serving import by_file
from fumehood.intake.parts.project.work import Package, Work
from fumehood.model.base import untrusted
from fumehood.model.project import EntryPoint, Module
from fumehood.syntax.data import items, table
from fumehood.syntax.javascript import NODE_SUFFIXES, TYPESCRIPT_SUFFIXES

_COMPILED = (*TYPESCRIPT_SUFFIXES, ".jsx")
_ENDINGS = ("", ".js", ".cjs", ".mjs", "/index.js")
_CONDITIONS = (".", "node", "import", "require", "default")
_MAKERS = {"build", "prepare", *node_needs.INSTALL_SCRIPTS}
_GUARD = re.compile(r"\A#!|require\.main|import\.meta\.main|process\.argv")
_BUILD_OUTPUT = re.compile(r"\b(?:dist|build|out|lib)/")


def node_work(package: Package, *, published: bool) -> Work:
    files, code = package.files, sort_code(package.paths, NODE_SUFFIXES)
    manifest = files.json("package.json")
    if not (manifest or code.modules):
        code = Code(code.tools, code.tests, [], code.aside)
    programs = {name: posixpath.normpath(path) for name, path in node_needs.programs(manifest).items()}
    mains = _mains(files)
    scripts = table(manifest.get("scripts"))
    # Files that a script of the package names are programs, and the install has run those that it should.
    named = {posixpath.normpath(word) for line in scripts.values() for word in str(line).split()} - {*mains}
    paths = [path for path in code.modules if path not in (*mains, *programs.values())]
    tools = [*code.tools, *(path for path in paths if path in named)]
    paths = [path for path in paths if path not in named]
    if published and not any(path.endswith(_COMPILED) for path in mains):
        paths = [path for path in paths if not path.endswith(_COMPILED)]  # Its users get the build.
    installing = " ".join(str(scripts.get(name, "")) for name in node_needs.INSTALL_SCRIPTS).split()
    work = Work(aside=code.aside, suites=node_suites(package, code.tests))
    work.modules = [_module(path, "spare" if path in package.spare else "main") for path in mains]
    work.modules += (
        _module(path, "spare" if path in package.spare or not (manifest or _alone(package)) else "inner")
        for path in paths
    )
    work.tools = [_module(path, "spare") for path in tools if path not in installing]
    work.entry_points = list(_entry_points(package, programs, [] if manifest else paths))
    work.optional = [] if manifest else node_imports(files, [*paths, *code.tests])
    work.optional += ["tsx"] if any(path.endswith(_COMPILED) for path in (*mains, *paths, *programs.values())) else []
    return work


def needs_build(files: Files) -> bool:
    """Whether what is imported or started has yet to be made."""
    manifest = files.json("package.json")
    wanted = (*_mains(files), *map(posixpath.normpath, node_needs.programs(manifest).values()))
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


def _entry_points(package: Package, programs: dict[str, str], loose: list[str]) -> Iterator[EntryPoint]:
    files = package.files
    for path, name in {path: name for name, path in programs.items() if path not in package.spare}.items():
        head = files.read(path)[:100].partition(b"\n")[0]
        argv = by_file(path, package.place)
        if path.endswith(_COMPILED):
            argv = ("npm", "exec", "--offline", "--prefix", package.place, "--", "tsx", argv[-1])
        elif head.startswith((b"#!", b"\x7fELF")) and b"node" not in head:
            argv = (*AS_EXECUTABLE, argv[-1])
        yield EntryPoint(invocation=package.invocation(f"the command {name}", argv, path, inside=False))
    if "start" in table(files.json("package.json").get("scripts")):
        start = package.invocation("npm start", ("npm", "start", "--offline"), "package.json", inside=True)
        yield EntryPoint(invocation=start, takes_arguments=False)
    for path in loose:
        if path not in package.spare and not path.endswith(_COMPILED) and _GUARD.search(files.text(path)):
            yield EntryPoint(invocation=package.invocation(path, by_file(path, package.place), path, inside=True))
