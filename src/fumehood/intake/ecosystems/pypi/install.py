"""Installing Python packages offline, and loading what was installed."""

import re
from collections.abc import Callable, Iterator, Sequence

from fumehood.intake.ecosystems.interface import Folders, InstallSite, Loader, Supplies
from fumehood.intake.ecosystems.pypi.manifest import canonical
from fumehood.intake.ecosystems.roles import role
from fumehood.model.base import Untrusted
from fumehood.model.messages import TRUST_BUNDLE, Platform
from fumehood.model.needs import PythonNeeds
from fumehood.model.parts import Module
from fumehood.model.plan import Command, Piece

# Packages that carry their own list of authorities get the machine's, or their traffic could not be read.
_SHARE_TRUST = f'find "$0" -type f -name cacert.pem -exec cp {TRUST_BUNDLE} {{}} \\;'
_UV_OFFLINE = ("--quiet", "--offline", "--no-config", "--no-python-downloads")
# What build back ends take in place of a git tag.
_VERSION_VARIABLES = (
    *("SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "PBR_VERSION"),
    *("POETRY_DYNAMIC_VERSIONING_BYPASS", "UV_DYNAMIC_VERSIONING_BYPASS"),
)
_ANY_VERSION = "999.0.0"
_LOAD = """
import importlib, importlib.util, json, os, runpy, sys
del sys.path[0]
first = os.getpid()
for line in os.fdopen(3):
    number, name, file, root = json.loads(line)
    error, sys.argv = "", [file or name]
    if root and root not in sys.path:
        sys.path.append(root)
    try:
        found = name and importlib.util.find_spec(name.partition(".")[0])
        if found and not (file and name.partition(".")[0] in sys.stdlib_module_names):
            words = name.split(".")
            for depth in range(1, len(words)):
                places = importlib.import_module(".".join(words[:depth])).__path__
                source = os.path.join(root, *words[:depth])
                if os.path.isdir(source) and source not in places:
                    places.append(source)
            importlib.import_module(name)
        else:
            runpy.run_path(file, run_name=os.path.basename(file)[:-3])
    except SystemExit as raised:
        error = f"SystemExit: {raised.code}" if raised.code else ""
    except BaseException as raised:
        error = f"{type(raised).__name__}: {raised}"
    if os.getpid() != first:
        break
    os.write(4, f"\\n#{number} {json.dumps(error[:300])}\\n".encode())
"""
_LIST_INSTALLED = (
    *("python3", "-I", "-c"),
    "import importlib.metadata, sys; print('', *importlib.metadata.files(sys.argv[1]), sep='\\n')",
)
_INSTALLED = re.compile(r"(?m)^((?:\w+/)*\w+)(?:\.pyc?|(?:\.[\w-]+)?\.so)$")


def asked_for(needs: PythonNeeds) -> Iterator[str]:
    return map(canonical, (*needs.requirements, *needs.build_requirements, *needs.optional))


def folders(site: InstallSite) -> Folders:
    wheels = f"{site.home}/.cache/wheels"
    unwatched = (site.environment, wheels, f"{site.home}/.cache/uv")
    return Folders(wheels, f"{site.environment}/bin", is_inherited=True, unwatched=unwatched)


def commands(needs: PythonNeeds, supplies: Supplies, site: InstallSite, platform: Platform) -> Iterator[Command]:
    environment, python = site.environment, platform.python_path
    source = ("--no-index", "--find-links", folders(site).fetched) if needs.fetches else ("--no-index",)
    yield Command(argv=("uv", "venv", *_UV_OFFLINE, "--no-project", "-p", python, environment))
    install = ("uv", "pip", "install", *_UV_OFFLINE, *source, "-p", environment)
    pins = [package.replace("@", "==") for package in supplies.packages if package not in supplies.optional]
    if pins:
        yield Command(argv=(*install, *pins))
    # A project's user never installs what only its tests need, so a failure there hides nothing.
    for_tests = [one for one in supplies.optional if site.is_project and one not in supplies.for_others]
    for group in (for_tests, [one for one in supplies.optional if one not in for_tests]):
        if spare := [package.replace("@", "==") for package in group]:
            pieces = tuple(Piece(argv=(*install, "--no-deps", pin), own=False, optional=True) for pin in spare)
            argv = (*install, "--no-deps", *spare)
            yield Command(argv=argv, pieces=pieces, optional=group is for_tests)
    if needs.projects:
        pretence = ("env", *(f"{name}={_ANY_VERSION}" for name in _VERSION_VARIABLES)) if needs.unversioned else ()
        projects = (f"{site.folder}/{project}" for project in needs.projects)
        yield Command(argv=(*pretence, *install, "--no-sources", *projects))
    if supplies.packages:
        yield Command(argv=("sh", "-c", _SHARE_TRUST, environment))
    if supplies.packages or needs.projects:
        # `.pth` files run at every start. The first one belongs to the install that laid them out.
        yield Command(argv=(f"{environment}/bin/python", "-c", "pass"))


def _installed(distribution: str, printed_by: Callable[[Sequence[str]], str]) -> list[Module]:
    modules = {}
    for found in _INSTALLED.finditer(printed_by((*_LIST_INSTALLED, distribution))):
        name = found[1].removesuffix("/__init__").replace("/", ".")
        if not name.endswith("__main__") and not (role(found[0]) == "test" and name.count(".")):
            main = canonical(name) == canonical(distribution)
            fields = {"path": Untrusted(found[0]), "name": Untrusted(name), "role": "main" if main else "inner"}
            modules[name] = Module.model_validate({"language": "python", **fields})
    return list(modules.values())


LOADER = Loader(language="python", argv=("python3", "-c", _LOAD), installed=_installed)
