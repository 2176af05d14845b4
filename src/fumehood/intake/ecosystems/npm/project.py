"""What there is to install, import, start and test in an npm package or a folder of scripts."""

import contextlib
import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import IO

from fumehood.intake.ecosystems.interface import Releases, Surveyor
from fumehood.intake.ecosystems.npm.manifest import (
    FROM_REGISTRY,
    INSTALL_SCRIPTS,
    NPM_NAME,
    by_file,
    describe,
    programs,
    read_folder,
    scripts_of,
    with_packages,
    workspaces,
)
from fumehood.intake.ecosystems.npm.scripts import node_imports
from fumehood.intake.ecosystems.registries import Release
from fumehood.intake.ecosystems.roles import Code, sort_code
from fumehood.intake.ecosystems.work import AS_EXECUTABLE, Manifest, Package, Wanted, Work
from fumehood.intake.files import Files, read_archive, subfolder
from fumehood.model import limits
from fumehood.model.artifact import Artifact
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER
from fumehood.model.needs import NodeNeeds
from fumehood.model.parts import EntryPoint, Module, Suite
from fumehood.syntax.data import items, table
from fumehood.syntax.javascript import NODE_SUFFIXES, TYPESCRIPT_SUFFIXES

_LOCK = "package-lock.json"
_PACKED = "package"
_RUNNER = re.compile(
    r"(?:^|\s)((?:_?mocha|jest|vitest|ava|tape?|uvu|jasmine|qunit|lab|borp|nodeunit|tsx|node)(?:\s.*)?)$"
)
_CALLED = re.compile(
    r"\b(?:npm|yarn|pnpm)(?: run(?:-script)?| -s| --silent)* ([\w:.-]+)|\b(?:run-[sp]|npm-run-all) (.*)"
)
_SUPPORT_FILE = re.compile(r"(?i)helper|util|set-?up|support|common|mock")
_LINTERS = re.compile(
    r"lint|prettier|^@types/|^(?:standard|xo|nyc|c8|istanbul|tsd|husky|aud|npmignore)$|changelog|publish|release|covera?ll"
)
_LOADED_UNNAMED = re.compile(r"babel|^ts-|^typescript$|jest|^@vitest/")
_TEST_SETTINGS = re.compile(r"(?i)\.?(?:mocha|jest|vite|babel|ava|tap|nyc)[\w.-]*|test/mocha\.opts")
_NPM_TEST = ("npm", "test", "--offline")
_MOST_TESTS_READ = 300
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
        needs, unfetchable = _as_a_dependency(files)
    else:
        unbuilt = any(word.endswith((".js", ".mjs", ".cjs")) and word not in files.names for word in package.started)
        needs, unfetchable = read_folder(files, unbuilt=unbuilt or (in_use and _needs_build(files)))
    if in_use and ("package.json" in files.names or work.optional or any(one.role != "spare" for one in work.modules)):
        needs = needs or NodeNeeds()
    if needs and work.optional:
        needs = _with_optional(files, needs, work.optional)
    if "npm" in package.linked:  # The root's install has met its dependencies and run its install scripts.
        needs, unfetchable = NodeNeeds(scripts=needs.scripts) if needs and needs.scripts else None, []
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


def _needs_build(files: Files) -> bool:
    """Whether what is imported or started has yet to be made."""
    manifest = files.json("package.json")
    wanted = (*_mains(files), *map(posixpath.normpath, programs(manifest).values()))
    started = str(scripts_of(files).get("start")).split()
    built = [posixpath.normpath(word) for word in started if _BUILD_OUTPUT.search(word)]
    return any(path not in files.names for path in (*wanted, *built))


def _work(package: Package) -> Work:
    files, code = package.files, sort_code(package.paths, NODE_SUFFIXES)
    manifest = files.json("package.json")
    if not (manifest or code.modules):
        code = Code(code.tools, code.tests, [], code.aside)
    commands = {name: posixpath.normpath(path) for name, path in programs(manifest).items()}
    mains = _mains(files)
    scripts = scripts_of(files)
    # Files that a script of the package names are programs, and the install has run those that it should.
    named = {posixpath.normpath(word) for line in scripts.values() for word in str(line).split()} - {*mains}
    paths = [path for path in code.modules if path not in (*mains, *commands.values())]
    tools = [*code.tools, *(path for path in paths if path in named)]
    paths = [path for path in paths if path not in named]
    if package.published and not any(path.endswith(_COMPILED) for path in mains):
        paths = [path for path in paths if not path.endswith(_COMPILED)]  # Its users get the build.
    installing = " ".join(str(scripts.get(name, "")) for name in INSTALL_SCRIPTS).split()
    work = Work(aside=code.aside, suites=_suites(package, code.tests))
    work.modules = [_module(path, "spare" if path in package.run_elsewhere else "main") for path in mains]
    work.modules += (
        _module(path, "spare" if path in package.run_elsewhere or not (manifest or _alone(package)) else "inner")
        for path in paths
    )
    work.tools = [_module(path, "spare") for path in tools if path not in installing]
    work.entry_points = list(_entry_points(package, commands, [] if manifest else paths))
    work.optional = [] if manifest else node_imports(files, [*paths, *code.tests])
    work.optional += ["tsx"] if any(path.endswith(_COMPILED) for path in (*mains, *paths, *commands.values())) else []
    return work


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
        elif target != "index.js" and scripts_of(files).keys() & _MAKERS:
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
    for path, name in {path: name for name, path in commands.items() if path not in package.run_elsewhere}.items():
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
        if path not in package.run_elsewhere and not path.endswith(_COMPILED) and _GUARD.search(files.text(path)):
            yield package.script("node", path)


def _suites(package: Package, paths: list[str]) -> list[Suite]:
    commands = list(_test_commands(package.files))
    attempts = []
    if commands:
        # Only a runner that would wait for changes is told that it is in CI: malware may keep still there.
        env = {"CI": "true"} if re.search("watch|react-scripts", " ".join(commands)) else {}
        attempts.append(package.test_run("npm test", (*_NPM_TEST, "--ignore-scripts=false"), **env))
    # Without the linter that comes first, or the coverage tool around it.
    runs = dict.fromkeys(found[1] for command in commands if (found := _RUNNER.search(command)))
    bare = [one for one in runs if not one.startswith(("node ", "tsx ")) or re.search("test|spec", one)]
    suites = []
    if attempts and not (paths and bare):  # Whatever it does, it may not be to run these tests.
        suites, attempts = [Suite(attempts=tuple(attempts), has_tests=False)], []
    if not paths:
        return suites
    attempts += (package.test_run(one[:80], ("npm", "exec", "--offline", "-c", one)) for one in bare)
    tests = [f"./{path}" for path in paths if not _SUPPORT_FILE.search(path) or ".test." in path] or paths
    loader = ("--import", "tsx") if any(path.endswith(TYPESCRIPT_SUFFIXES) for path in tests) else ()
    attempts.append(package.test_run("node --test", ("node", *loader, "--test", *package.nameable(tests))))
    return [*suites, Suite(attempts=tuple(attempts))]


def _test_commands(files: Files) -> Iterator[str]:
    """The single commands that `npm test` comes to."""
    scripts = dict(scripts_of(files))
    waiting = [] if "no test specified" in str(scripts.get("test")) else ["test"]
    for name in waiting:
        for command in re.split(r"&&|\|\|?|;", str(scripts.pop(name, ""))):
            for one, several in _CALLED.findall(command):
                starts = tuple(word.strip("\"'").rstrip("*") for word in several.split())
                waiting += [one] if one else [script for script in scripts if script.startswith(starts)]
            if command.strip():
                yield command.strip()


def _test_dependencies(files: Files, paths: list[str]) -> dict[str, object]:
    """Those of a published package's `devDependencies` that the tests which it ships seem to use."""
    manifest = files.json("package.json")
    settings = [path for path in files.names if _TEST_SETTINGS.fullmatch(path)]
    texts = [*_test_commands(files), *map(files.text, (*settings, *paths[:_MOST_TESTS_READ]))]
    texts += (json.dumps(manifest.get(runner)) for runner in ("mocha", "jest", "ava", "babel"))
    words = set(re.findall(r"(?:@[\w.-]+/)?[\w.-]+", " ".join(texts)))
    listed = table(manifest.get("devDependencies")) if paths else {}
    return {
        name: version
        for name, version in listed.items()
        if (name in words or _LOADED_UNNAMED.search(name)) and not _LINTERS.search(name)
    }


def _as_a_dependency(files: Files) -> tuple[NodeNeeds | None, list[str]]:
    """Installed as a dependency is: nothing is built or prepared, and its developers' tools stay away."""
    manifest = files.json("package.json")
    for_tests = _test_dependencies(files, sort_code(files.names, NODE_SUFFIXES).tests)
    wanted = {name: one for name, one in for_tests.items() if FROM_REGISTRY.fullmatch(str(one))}
    scripts = {name: line for name, line in scripts_of(files).items() if name in INSTALL_SCRIPTS}
    as_installed = {
        key: value for key, value in manifest.items() if key not in ("devDependencies", "workspaces", "overrides")
    }
    required = table(manifest.get("dependencies"))
    optional = {name: one for name, one in wanted.items() if name not in required}
    optional |= table(manifest.get("optionalDependencies"))
    as_installed |= {"scripts": scripts, "optionalDependencies": optional}
    view = Files(files.label)
    view.unread, view.withheld = files.unread, files.withheld
    view.names, view.readers = files.names, {path: one for path, one in files.readers.items() if path != _LOCK}
    view.contents = {path: content for path, content in files.contents.items() if path != _LOCK}
    view.contents["package.json"] = json.dumps(as_installed).encode()
    return read_folder(view, unbuilt=False)


def _read_release(name: str, release: Release, file: IO[bytes]) -> tuple[Files, Manifest, NodeNeeds]:
    files = read_archive(file, release.filename, top_folder=True)
    manifest = describe(files)
    commands = {command: (f"{FOLDER}/node_modules/.bin/{command}",) for command in manifest.commands}
    main = ("node", f"{FOLDER}/node_modules/{name}") if files.json("package.json").get("main") else None
    needs = with_packages(None, "dependencies", {name: release.version})
    return files, manifest._replace(commands=commands, main=main), needs


def _survey_release(_name: str, release: Release, surveyor: Surveyor) -> Artifact:
    copy = surveyor.copy(release._replace(filename=f"{release.filename}.tgz"))
    copy.name = _PACKED
    return surveyor.survey(copy, None)


RELEASES = Releases(
    form=re.compile(rf"(?P<name>{NPM_NAME})(?:@(?P<version>[\w.+-]+))?", re.ASCII),
    usage="npm:NAME[@VERSION]",
    read=_read_release,
    survey=_survey_release,
    packed_as=_PACKED,
)
