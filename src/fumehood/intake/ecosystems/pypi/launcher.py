"""uv, its rivals, and the interpreter that they lead to."""

import posixpath
import re
import sys
from typing import ClassVar

from fumehood.intake.ecosystems.launch import (
    ELSEWHERE,
    FOLDER_OPTIONS,
    LOCAL,
    Launch,
    Launcher,
    LaunchSite,
    StartedCode,
    interpreter,
    not_in_a_registry,
    program_name,
    take_options,
)
from fumehood.intake.ecosystems.pypi.manifest import (
    MANIFESTS,
    PythonProject,
    add_loose_requirements,
    canonical,
    read_project,
    read_requirements,
)
from fumehood.intake.ecosystems.pypi.project import plan
from fumehood.intake.ecosystems.pypi.scripts import python_imports
from fumehood.intake.ecosystems.source_reader import read_options
from fumehood.intake.ecosystems.work import Package, Wanted
from fumehood.intake.files import subfolder
from fumehood.model.marks import FOLDER
from fumehood.model.needs import PythonNeeds

# Those that take a value, besides the ones that every installer has.
_UV_OPTIONS = (
    *("--with", "-w", "--from", "--spec", "--project", "--python", "-p", "--extra", "--env-file", "--group"),
    *("--with-requirements", "--with-editable", "--package", "--prerelease", "--python-preference", "-i", "-f"),
    *("--index-strategy", "--link-mode", "--exclude-newer", "--refresh-package", "--reinstall-package", "--pip-args"),
    *("--overrides", "--override", "--build-constraints", "-b", "--allow-insecure-host", "--constraint"),
    *("--constraints", "-c", "--color", "--resolution", *FOLDER_OPTIONS),
)
_IN_SITE_PACKAGES = re.compile(rf"{ELSEWHERE}(?:site|dist)-packages/([\w/]+?)(?:/__main__|/__init__)?(?:\.py)?")
_IN_TOOL = re.compile(rf"{ELSEWHERE}(?:pipx/venvs|uv/tools)/([\w.-]+)/(?:bin|Scripts)/([^/]+)")
_LISTS = (*MANIFESTS, "requirements.txt")


def _runner(launch: Launch) -> None:
    runner, words = launch.words[0], launch.words
    verbs = take_options(launch, _UV_OPTIONS, ("run", "tool") if runner != "uvx" else ())
    launch.installer, launch.is_tool = "pypi", runner in ("uvx", "pipx") or "tool" in verbs
    launch.options += (one for value in launch.values("--pip-args") for one in read_options(value.split())[0])
    launch.options = [(name, value or ("true" if name == "--no-binary" else "")) for name, value in launch.options]
    extras = (one for value in launch.values("--with", "-w") for one in re.split(r",(?=[A-Za-z])(?![^\[]*\])", value))
    _ask_for(launch, *extras)
    launch.replaced += launch.values("--python", "-p")
    launch.project = next(iter(launch.values("--project", "--with-editable")), "")
    if words and launch.is_tool and not words[0].endswith(".py"):
        spec = next(iter(launch.values("--from", "--spec")), words[0])
        words[0] = re.split(r"[@=\[<>~!]", words[0].rpartition("/")[2])[0]
        if LOCAL.match(spec):
            launch.project = re.sub(r"\[[^\[]*\]$", "", spec)
        elif "://" in spec:
            launch.skipped = not_in_a_registry(re.sub(r"^[\w.\[\]-]+ *@ *", "", spec))
        else:
            _ask_for(launch, re.sub(r"@(?=\d)", "==", spec.removesuffix("@latest")))
            launch.fetched = spec
    elif launch.values("-m", "--module"):
        words[:0] = ["python3", "-m"]
    elif words and words[0].endswith(".py"):
        words.insert(0, "python3")
    elif words and not program_name(words[0]).startswith("python"):
        launch.project = launch.project or "."
    if words and re.fullmatch(r"python[\d.]*", program_name(words[0])):
        launch.replaced.append(words[0])
        words[0] = "python3"
        _python(launch)


def _python(launch: Launch) -> None:
    words = launch.words
    if words[1:] and re.fullmatch(r"-(?:3[\d.-]*|V:.*)", words[1]):
        del words[1]  # Windows' launcher takes a version.
    interpreter(launch, "-m")
    if launch.module in ("uv", "pipx"):
        del words[: words.index("-m") + 1]
        launch.module = ""
        _runner(launch)


def _ask_for(launch: Launch, *requirements: str) -> None:
    launch.packages["pypi"] |= dict.fromkeys(requirements, "")


class PythonLauncher(Launcher):
    runner = ("python3",)
    requirement_lists = ("requirements.txt",)
    server_files = ("server.py", "mcp_server.py", "main.py", "__main__.py", "src/server.py", "src/main.py")
    spellings: ClassVar = {"python3": r"python[\d.]*w?|pyw?"}
    readers: ClassVar = {**dict.fromkeys(("uv", "uvx", "pipx", "poetry", "pdm", "pipenv"), _runner), "python3": _python}

    def read_installed(self, launch: Launch, first: str) -> None:
        if tool := _IN_TOOL.fullmatch(first):
            _ask_for(launch, tool[1])
            launch.fetched = launch.fetched or tool[1]
            if launch.words[:1] == [first]:
                launch.words[0], launch.script = tool[2].removesuffix(".exe"), None
        if (at := launch.script) and (found := _IN_SITE_PACKAGES.fullmatch(launch.words[at])):
            launch.module, launch.script = found[1].replace("/", "."), None
            launch.words[at : at + 1] = ["-m", launch.module]

    def locate(self, launch: Launch, site: LaunchSite, env: dict[str, str]) -> str | None:
        script = _module_file(launch, site, env) if launch.module else None
        for path in launch.values("--with-requirements") if launch.is_tool else ():
            read_requirements(site.files, site.own(path) or path, listed := PythonProject())
            # Those that are no plain requirements will be reported.
            _ask_for(launch, *listed.requirements, *listed.unfetchable, *(f"./{one}" for one in listed.projects))
        launch.reinstalls = bool(launch.packages["pypi"] or launch.values("--extra", "--with-requirements"))
        return script

    def provides(self, launch: Launch, site: LaunchSite, package: str | None) -> bool:
        """A project's commands include those of its dependencies, which are not known yet."""
        is_project = any(site.files.inside(package, one) in site.files.names for one in _LISTS if package)
        return is_project or bool(launch.packages["pypi"]) or launch.words[0] == "python3"

    def needs(self, launch: Launch, code: StartedCode) -> Wanted:
        named, guesses = list(launch.packages["pypi"]), list[str]()
        if code.package and (launch.reinstalls or not code.is_installed):
            return _of_package(launch, code.package, code)
        if not code.package and code.started:
            # Unless it lists its needs at its head, it runs on whatever its user happens to have installed.
            add_loose_requirements(code.files, code.started[:1], listed := PythonProject())
            named += (*listed.requirements, *listed.unfetchable)
            if code.started[0].endswith(".py") and not named:
                guesses = python_imports(code.files, code.started, eager=True)
        parsed = PythonProject()
        parsed.require(named)
        judged = (canonical(launch.fetched),) if launch.fetched else ()
        needs = PythonNeeds(requirements=tuple(parsed.requirements), optional=tuple(guesses), judged=judged)
        return Wanted(needs if needs.fetches else None, parsed.unfetchable)


def _of_package(launch: Launch, folder: str, code: StartedCode) -> Wanted:
    inner = subfolder(code.files, folder)
    declared = read_project(inner)
    declared.require(launch.packages["pypi"])
    declared.require(line for extra in launch.values("--extra") for line in declared.extras.get(extra, ()))
    for path in launch.values("--with-requirements"):
        read_requirements(inner, posixpath.basename(path), declared)
    return plan(Package(inner, folder, set(), set(), code.started), declared).wanted._replace(folder=folder)


def _module_file(launch: Launch, site: LaunchSite, env: dict[str, str]) -> str | None:
    """One that is not the artifact's own is taken for a package of that name."""
    files, stem = site.files, launch.module.replace(".", "/")
    searched = map(site.own, (".", *env.get("PYTHONPATH", "").split(":"), "src", launch.project))
    paths = (files.inside(top, stem + end) for top in searched if top for end in (".py", "/__main__.py"))
    if path := next((one for one in paths if one in files.names), None):
        if (top := path.removesuffix("/__main__.py").removesuffix(".py").removesuffix(stem)).endswith("src/"):
            env.setdefault("PYTHONPATH", posixpath.normpath(f"{FOLDER}/{top}"))
        return path
    top = launch.module.partition(".")[0]
    name, texts = top.replace("_", "-"), (files.text(f"{site.package}/{one}") for one in _LISTS if site.package)
    is_listed = any(name.lower() in text.lower().replace("_", "-") for text in texts)
    if not (launch.packages["pypi"] or top in sys.stdlib_module_names or is_listed):
        _ask_for(launch, name)
        launch.fetched = name
    return None
