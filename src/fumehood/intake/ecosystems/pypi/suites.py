"""How a Python project's tests are run, and what they need."""

import posixpath
import re
from collections.abc import Iterator

from fumehood.intake.ecosystems.pypi.manifest import PythonProject, canonical, poetry_requirements, read_requirements
from fumehood.intake.ecosystems.pypi.scripts import python_imports
from fumehood.intake.ecosystems.pypi.setup_files import lines_of
from fumehood.intake.ecosystems.roles import role
from fumehood.intake.ecosystems.work import Package
from fumehood.intake.files import Files
from fumehood.model.parts import Suite
from fumehood.syntax.data import items, parse_ini, strings, table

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
_SETTINGS = ("pyproject.toml", "pytest.ini", "tox.ini", "setup.cfg")
_PYTEST = ("-q", "--color=no", "--tb=line", "-rE", "--maxfail=0", "--continue-on-collection-errors")
_PLAIN = ("-o", "addopts=", "-o", "filterwarnings=", "-o", "required_plugins=")
_MOST_NAMED = 300


def python_suites(package: Package, paths: list[str]) -> list[Suite]:
    tests = [path for path in paths if _TEST_FILE.search(path)]
    if not paths:
        return []
    # Examples, skills and the packages within it have needs of their own.
    others = {path for path in package.files.names if _TEST_FILE.search(path) and role(path) != "foreign"} - set(paths)
    ignored = sorted(
        {
            posixpath.dirname(path)
            for path in others
            if not any(one.startswith(posixpath.dirname(path)) for one in paths)
        }
    )
    pytest = (*_PYTEST, *(f"--ignore={folder}" for folder in ignored[:_MOST_NAMED]))
    named = [f"./{path}" for path in package.nameable(tests or paths) if not path.endswith("__init__.py")]
    attempts = [
        package.test_run("pytest", ("python3", "-m", "pytest", *pytest)),
        package.test_run("pytest, without its settings", ("python3", "-m", "pytest", *pytest, *_PLAIN, *named)),
    ]
    if not tests:
        return [Suite(attempts=tuple(attempts), has_tests=False)]
    # The source folder may hide the installed package, which alone has the built extensions.
    attempts.append(
        package.test_run(
            "pytest, on what was installed", ("pytest", *pytest, *_PLAIN, "--import-mode=importlib", *named)
        )
    )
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
    text = "\n".join(map(files.text, (*_SETTINGS, *paths[:_MOST_NAMED])))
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
        yield name, list(poetry_requirements(table(table(group).get("dependencies"))))
    for name, one in table(table(tool.get("hatch")).get("envs")).items():
        features = [f".[{extra}]" for extra in strings(table(one).get("features"))]
        yield (
            name,
            [*strings(table(one).get("dependencies")), *strings(table(one).get("extra-dependencies")), *features],
        )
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
