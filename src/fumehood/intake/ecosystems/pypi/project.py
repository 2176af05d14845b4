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
    lines_of,
    locked_versions,
    poetry_requirements,
    read_requirements,
)
from fumehood.intake.ecosystems.pypi.scripts import python_imports
from fumehood.intake.ecosystems.roles import role, sort_code
from fumehood.intake.ecosystems.work import Package, Wanted, Work
from fumehood.intake.files import Files
from fumehood.model.base import untrusted
from fumehood.model.needs import PythonNeeds
from fumehood.model.parts import EntryPoint, Module, Suite
from fumehood.syntax.data import items, parse_ini, strings, table
from fumehood.syntax.python import PYTHON_SUFFIXES, parse_python

_TEST_FILE = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_tests?)\.py$")
_FOR_TESTS = re.compile(r"(?i)test|^cli$")
_FOR_DEVELOPERS = re.compile(r"(?i)dev|\bci\b|^default$")
_NOT_FOR_TESTS = re.compile(
    r"(?:.*sphinx|mkdocs|myst|furo|pdoc|towncrier|flake8|pylint|pyright|mypy$|types-|ruff|black|isort|pre-commit|bandit"
    r"|codespell|tox|nox|twine|bump|check-manifest|coveralls|codecov|ipython|ipdb|jupyter|pytest-(?:ruff|black|flake"
    r"|mypy|checkdocs|enabler|sugar|pretty|runner|perf)|ty$|prek$|uv$|poetry$|hatch$|pdm$|.*-stubs$)"
)
# Plugins that a project uses without importing them, by a word in its settings or its tests.
_PLUGINS = {
    "pytest-cov": r"--(?:no-)?cov\b",
    "pytest-xdist": r"addopts.*\s-n ?\w|--numprocesses|--dist\b",
    "pytest-timeout": r"--timeout|(?m:^timeout *=)|mark\.timeout",
    "pytest-asyncio": r"asyncio[_-]mode|mark\.asyncio",
    "pytest-mock": r"\bmocker\b",
    "pytest-benchmark": r"--benchmark|mark\.benchmark",
    "pytest-django": r"mark\.django_db",
}
_TEST_LIST = re.compile(r"(?i)(?=.*require)(?=.*(?:test|dev|\bci\b))(?!.*(?:min|old|doc|lint))[^/]*/?[^/]*\.txt")
_TEST_SETTINGS = ("pyproject.toml", "pytest.ini", "tox.ini", "setup.cfg")
_PYTEST = ("-q", "--color=no", "--tb=line", "-rE", "--maxfail=0", "--continue-on-collection-errors")
_PLAIN = ("-o", "addopts=", "-o", "filterwarnings=", "-o", "required_plugins=")
_MOST_NAMED = 300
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


def _late_build_requirements(files: Files, declared: PythonProject) -> list[str]:
    """Those that a back end asks for as it runs, as far as they can be read."""
    backends = {canonical(one) for one in declared.build_requirements}
    asked = [name for backend in sorted(backends) for name in _ASKED_LATE.get(backend, ())]
    build = table(files.toml("pyproject.toml"), "tool", "hatch", "build")
    for scope in (build, table(build, "targets", "wheel")):
        for section in (scope, *map(table, table(scope.get("hooks")).values())):
            asked += strings(section.get("dependencies"))
    for path in _build_files(files):
        for node in ast.walk(parse_python(files.text(path))):
            named = getattr(node, "name", None) or getattr(node, "arg", None)
            if named == "get_requires_for_build_wheel" or (named == "setup_requires" and not _is_literal(node)):
                lists = (one for one in ast.walk(node) if isinstance(one, ast.List | ast.Tuple))
                asked += strings([getattr(item, "value", None) for one in lists for item in one.elts])
    return asked


def _is_literal(node: ast.AST) -> bool:
    return isinstance(getattr(node, "value", None), ast.List | ast.Tuple)


def _takes_version_from_git(files: Files, declared: PythonProject) -> bool:
    tools = re.compile(r"(?i)[_-]scm|hatch-vcs|dynamic-versioning|\bpbr\b|source = .scm.")
    return "PKG-INFO" not in files.names and bool(
        tools.search(" ".join(declared.build_requirements)) or tools.search(files.text("pyproject.toml"))
    )


def _build_files(files: Files) -> list[str]:
    """Those that the install runs."""
    system = table(files.toml("pyproject.toml").get("build-system"))
    module = str(system.get("build-backend")).partition(":")[0].replace(".", "/")
    paths = [
        f"{folder}/{module}{end}" for folder in strings(system.get("backend-path")) for end in (".py", "/__init__.py")
    ]
    paths += ("hatch_build.py", "pdm_build.py", *(["setup.py"] if has_setup_script(files) else []))
    return [path for path in map(posixpath.normpath, paths) if path in files.names]


def _work(package: Package, declared: PythonProject) -> Work:
    files, code = package.files, sort_code(package.paths, PYTHON_SUFFIXES)
    installs = bool(declared.projects)
    building = _build_files(files) if installs else []
    # A package may itself be called `demo` or `tools`.
    own = [path for path in (*code.tools, *code.aside) if canonical(path) == canonical(declared.name) != ""]
    modules = [path for path in (*code.modules, *own) if path not in building]
    tools, aside = ([path for path in paths if path not in own] for paths in (code.tools, code.aside))
    if not (installs or modules) and (tools or code.tests):
        modules, tools = tools, []
    elif not (installs or modules):
        modules, aside = aside, []
    work = Work(aside=aside, suites=python_suites(package, code.tests))
    work.modules = [_module(package, declared, path) for path in modules if not path.endswith("__main__.py")]
    work.tools = [_module(package, declared, path) for path in tools if path not in building]
    work.entry_points = list(_entry_points(package, declared, modules))
    work.distribution = declared.name if installs and declared.name else None
    work.optional = test_requirements(files, declared, code.tests)
    if declared.computed or not (installs or declared.requirements):
        work.optional += python_imports(files, modules)
    return work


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
    role = "spare" if path in package.run_elsewhere else "main" if main else "inner"
    return Module.model_validate({"language": "python", "path": untrusted(path), "name": name, "role": role})


def _entry_points(package: Package, declared: PythonProject, modules: list[str]) -> Iterator[EntryPoint]:
    files = package.files
    for script in dict.fromkeys(declared.scripts if declared.projects else ()):
        yield EntryPoint(invocation=package.invocation(f"the command {script}", [script], None, inside=False))
    for path in modules:
        name = _import_name(files, path)
        if path in package.run_elsewhere:
            continue
        if name.endswith(".__main__"):
            argv = ("python3", "-m", name.removesuffix(".__main__"))
            root = posixpath.normpath(f"{package.place}/{path.removesuffix(name.replace('.', '/') + '.py')}")
            run = package.invocation(" ".join(argv), argv, path, inside=False)
            if not declared.projects:
                run = run.model_copy(update={"env": {"PYTHONPATH": root}})
            yield EntryPoint(invocation=run)
        elif "." not in name and (path.endswith("__main__.py") or _GUARD.search(files.text(path))):
            yield package.script("python3", path)


def python_suites(package: Package, paths: list[str]) -> list[Suite]:
    tests = [path for path in paths if _TEST_FILE.search(path)]
    if not paths:
        return []
    # Examples, skills and the packages within it have needs of their own.
    others = {path for path in package.files.names if _TEST_FILE.search(path) and role(path) != "foreign"} - set(paths)
    folders = sorted(set(map(posixpath.dirname, others)))
    ignored = [folder for folder in folders if not any(one.startswith(folder) for one in paths)]
    pytest = (*_PYTEST, *(f"--ignore={folder}" for folder in ignored[:_MOST_NAMED]))
    named = [f"./{path}" for path in package.nameable(tests or paths) if not path.endswith("__init__.py")]
    attempts = [
        package.test_run("pytest", ("python3", "-m", "pytest", *pytest)),
        package.test_run("pytest, without its settings", ("python3", "-m", "pytest", *pytest, *_PLAIN, *named)),
    ]
    if not tests:
        return [Suite(attempts=tuple(attempts), has_tests=False)]
    # The source folder may hide the installed package, which alone has the built extensions.
    installed = ("pytest", *pytest, *_PLAIN, "--import-mode=importlib", *named)
    attempts.append(package.test_run("pytest, on what was installed", installed))
    start = min(map(posixpath.dirname, tests), key=len)
    nested = ("-s", start) if start and f"{start}/__init__.py" not in package.paths else ()
    attempts.append(package.test_run("unittest", ("python3", "-m", "unittest", "discover", *nested)))
    if "manage.py" in package.paths:
        attempts.append(package.test_run("manage.py test", ("python3", "manage.py", "test")))
    return [Suite(attempts=tuple(attempts))]


def test_requirements(files: Files, declared: PythonProject, paths: list[str]) -> list[str]:
    """As they are written, the likeliest first: not yet parsed."""
    if not paths:
        return []
    groups = list(_groups(files, declared))
    for_tests = [line for name, lines in groups if _FOR_TESTS.search(name) for line in lines]
    listed = for_tests or [line for name, lines in groups if _FOR_DEVELOPERS.search(name) for line in lines]
    listed = [line for line in _with_own_extras(listed, declared) if not _NOT_FOR_TESTS.match(canonical(line))]
    text = "\n".join(map(files.text, (*_TEST_SETTINGS, *paths[:_MOST_NAMED])))
    plugins = [name for name, sign in _PLUGINS.items() if re.search(sign, text)]
    guessed = ("pytest", *plugins, *python_imports(files, paths, eager=True))
    # Tests of an optional feature are skipped where its package is missing.
    if offered := [line for lines in declared.extras.values() for line in lines]:
        imported = {canonical(name) for name in python_imports(files, paths)} - {canonical(line) for line in listed}
        listed += (line for line in offered if canonical(line) in imported)
    known = {canonical(line) for line in listed if ";" not in line}
    return [*listed, *(name for name in guessed if canonical(name) not in known)]


def _with_own_extras(lines: list[str], declared: PythonProject) -> Iterator[str]:
    """A list may name the project itself, to take in some of its extras."""
    waiting, extras = list(lines), dict(declared.extras)
    for line in waiting:
        if not line.startswith(".") and canonical(line) != canonical(declared.name):
            yield line
        elif named := re.search(r"\[([^\[\]]*)\]", line):
            waiting += (one for extra in named[1].split(",") for one in extras.pop(extra.strip(), ()))


def _groups(files: Files, declared: PythonProject) -> Iterator[tuple[str, list[str]]]:
    """Every named list of requirements, wherever some tool keeps them."""
    document = files.toml("pyproject.toml")
    tool = table(document.get("tool"))
    poetry, tox = table(tool.get("poetry")), table(tool.get("tox"))
    yield from declared.extras.items()
    for holder in (document.get("dependency-groups"), table(tool.get("pdm")).get("dev-dependencies")):
        for name, entries in table(holder).items():
            included = (table(holder).get(str(table(one).get("include-group"))) for one in items(entries))
            yield name, [*strings(entries), *(line for group in included for line in strings(group))]
    yield "dev", strings(table(tool.get("uv")).get("dev-dependencies"))
    yield "dev", list(poetry_requirements(table(poetry.get("dev-dependencies"))))
    for name, group in table(poetry.get("group")).items():
        yield name, list(poetry_requirements(table(group, "dependencies")))
    for name, one in table(tool, "hatch", "envs").items():
        lines = [*strings(table(one).get("dependencies")), *strings(table(one).get("extra-dependencies"))]
        yield name, [*lines, *(f".[{extra}]" for extra in strings(table(one).get("features")))]
    for settings in (parse_ini(files.text("tox.ini")).get("testenv", {}), table(tox.get("env_run_base"))):
        # A line with a colon holds only for some of tox's environments.
        lines = [line.partition(" #")[0].strip() for line in lines_of(settings.get("deps")) if ":" not in line]
        extras = [f".[{extra}]" for extra in lines_of(settings.get("extras")) if extra and ":" not in extra]
        yield "test", [*filter(None, lines), *extras]
    for path in sorted(files.names):
        if _TEST_LIST.fullmatch(path) and role(path) != "aside":
            listed = PythonProject()
            read_requirements(files, path, listed)
            yield path, listed.requirements
