"""What there is to install, import, start and test in a Python package or a folder of scripts."""

import ast
import posixpath
import re
from collections.abc import Iterator, Sequence

from fumehood.intake.ecosystems.pypi.manifest import (
    PythonProject,
    add_loose_requirements,
    add_workspace,
    canonical,
    declared_project,
    has_setup_script,
    locked_versions,
)
from fumehood.intake.ecosystems.pypi.scripts import python_imports
from fumehood.intake.ecosystems.pypi.suites import python_suites, test_requirements
from fumehood.intake.ecosystems.roles import Code, sort_code
from fumehood.intake.ecosystems.work import Package, Wanted, Work
from fumehood.intake.files import Files
from fumehood.model.base import untrusted
from fumehood.model.needs import PythonNeeds
from fumehood.model.parts import EntryPoint, Module
from fumehood.syntax.data import strings, table
from fumehood.syntax.python import PYTHON_SUFFIXES, parse_python

_GUARD = re.compile(r"""__name__ *== *["']__main__["']|["']__main__["'] *== *__name__""")
# What these back ends ask for once they run, when no registry can be reached any more.
_ASKED_LATE = {
    "scikit-build-core": ("cmake", "ninja"),
    "meson-python": ("ninja", "patchelf"),
}


def plan(package: Package, declared: PythonProject | None = None) -> Work:
    files, declared = package.files, declared or declared_project(package.files)
    if not any(project.endswith(".whl") for project in declared.projects):
        loose = [path for path in sorted(package.paths) if path.endswith(".py") and "/" not in path]
        add_loose_requirements(files, (*package.started, *loose), declared)
        add_workspace(files, declared)
    work = _work(package, declared)
    late = _late_build_requirements(files, declared) if "." in declared.projects else []
    needs = PythonNeeds(
        requirements=tuple(dict.fromkeys(declared.requirements)),
        build_requirements=tuple(declared.build_requirements),
        projects=tuple(declared.projects),
        optional=optional_requirements([*late, *work.optional], declared),
        provided=tuple(filter(None, [canonical(declared.name).strip("-")] if declared.projects else [])),
        locked=(*declared.pins, *locked_versions(files)),
        unversioned=bool(declared.projects) and _takes_version_from_git(files, declared),
    )
    is_needed = needs.requirements or needs.projects or needs.optional or work.modules
    work.wanted, work.builds = Wanted(needs if is_needed else None, declared.unfetchable), bool(declared.projects)
    return work


def optional_requirements(lines: Sequence[str], declared: PythonProject) -> tuple[str, ...]:
    parsed = PythonProject()
    parsed.require(lines)
    return tuple(dict.fromkeys(one for one in parsed.requirements if canonical(one) != canonical(declared.name)))


def _work(package: Package, declared: PythonProject) -> Work:
    files, code = package.files, sort_code(package.paths, PYTHON_SUFFIXES)
    installs = bool(declared.projects)
    building = _build_files(files) if installs else []
    # A package may itself be called `demo` or `tools`.
    own = [path for path in (*code.tools, *code.aside) if canonical(path) == canonical(declared.name) != ""]
    modules = [path for path in (*code.modules, *own) if path not in building]
    code = Code(
        modules, code.tests, *([path for path in paths if path not in own] for paths in (code.tools, code.aside))
    )
    if not (installs or code.modules):
        code = Code(
            code.tools or ([] if code.tests else code.aside),
            code.tests,
            [],
            code.aside if code.tools or code.tests else [],
        )
    work = Work(aside=code.aside, suites=python_suites(package, code.tests))
    work.modules = [_module(package, declared, path) for path in code.modules if not path.endswith("__main__.py")]
    work.tools = [_module(package, declared, path) for path in code.tools if path not in building]
    work.entry_points = list(_entry_points(package, declared, code.modules))
    work.distribution = declared.name if installs and declared.name else None
    work.optional = test_requirements(files, declared, code.tests)
    if declared.computed or not (installs or declared.requirements):
        work.optional += python_imports(files, code.modules)
    return work


def _late_build_requirements(files: Files, declared: PythonProject) -> list[str]:
    """Those that a back end asks for as it runs, as far as they can be read."""
    backends = {canonical(one) for one in declared.build_requirements}
    asked = [name for backend in sorted(backends) for name in _ASKED_LATE.get(backend, ())]
    build = table(table(table(files.toml("pyproject.toml").get("tool")).get("hatch")).get("build"))
    for scope in (build, table(table(build.get("targets")).get("wheel"))):
        for section in (scope, *map(table, table(scope.get("hooks")).values())):
            asked += strings(section.get("dependencies"))
    for path in _build_files(files):
        for node in ast.walk(parse_python(files.text(path))):
            named = getattr(node, "name", None) or getattr(node, "arg", None)
            if named == "get_requires_for_build_wheel" or (named == "setup_requires" and not _is_literal(node)):
                lists = (one for one in ast.walk(node) if isinstance(one, ast.List | ast.Tuple))
                asked += strings([getattr(item, "value", None) for one in lists for item in one.elts])
    return asked


def _takes_version_from_git(files: Files, declared: PythonProject) -> bool:
    tools = re.compile(r"(?i)[_-]scm|hatch-vcs|dynamic-versioning|\bpbr\b|source = .scm.")
    return "PKG-INFO" not in files.names and bool(
        tools.search(" ".join(declared.build_requirements)) or tools.search(files.text("pyproject.toml"))
    )


def _is_literal(node: ast.AST) -> bool:
    return isinstance(getattr(node, "value", None), ast.List | ast.Tuple)


def _build_files(files: Files) -> list[str]:
    """Those that the install runs."""
    system = table(files.toml("pyproject.toml").get("build-system"))
    module = str(system.get("build-backend")).partition(":")[0].replace(".", "/")
    paths = [
        f"{folder}/{module}{end}" for folder in strings(system.get("backend-path")) for end in (".py", "/__init__.py")
    ]
    paths += ("hatch_build.py", "pdm_build.py", *(["setup.py"] if has_setup_script(files) else []))
    return [path for path in map(posixpath.normpath, paths) if path in files.names]


def _import_name(files: Files, path: str) -> str:
    """Empty for a file that is in no package and cannot be named in an import."""
    words = path.removesuffix(".py").removesuffix("/__init__").split("/")
    folders = ["/".join(words[: depth + 1]) for depth in range(path.count("/"))]
    top = next((depth for depth, folder in enumerate(folders) if f"{folder}/__init__.py" in files.names), None)
    if words[0] == "src" and words[1:] and top != 0:
        top = 1
    words = words[top:] if top is not None else words if len(words) == 1 else []
    return ".".join(words) if all(word.isidentifier() for word in words) and words != ["__init__"] else ""


def _module(package: Package, declared: PythonProject, path: str) -> Module:
    name = _import_name(package.files, path)
    main = bool(declared.name) and canonical(name) == canonical(declared.name)
    role = "spare" if path in package.spare else "main" if main else "inner"
    return Module.model_validate({"language": "python", "path": untrusted(path), "name": name, "role": role})


def _entry_points(package: Package, declared: PythonProject, modules: list[str]) -> Iterator[EntryPoint]:
    files = package.files
    for script in dict.fromkeys(declared.scripts if declared.projects else ()):
        yield EntryPoint(invocation=package.invocation(f"the command {script}", [script], None, inside=False))
    for path in modules:
        name = _import_name(files, path)
        if path in package.spare:
            continue
        if name.endswith(".__main__"):
            argv = ("python3", "-m", name.removesuffix(".__main__"))
            root = posixpath.normpath(f"{package.place}/{path.removesuffix(name.replace('.', '/') + '.py')}")
            run = package.invocation(" ".join(argv), argv, path, inside=False)
            yield EntryPoint(
                invocation=run if declared.projects else run.model_copy(update={"env": {"PYTHONPATH": root}})
            )
        elif "." not in name and (path.endswith("__main__.py") or _GUARD.search(files.text(path))):
            yield package.script("python3", path)
