"""A package from a registry as an Artifact."""

from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.npm import needs as node_needs
from fumehood.intake.ecosystems.pypi import needs as python_needs
from fumehood.intake.ecosystems.registry.registries import Registries
from fumehood.intake.ecosystems.registry.release import Release
from fumehood.intake.files import Files, read_archive
from fumehood.intake.parts.project.serving import choose_command, claims_mcp
from fumehood.intake.secrets.declared import declared_secrets
from fumehood.intake.sources.published import survey_release
from fumehood.intake.supply import Supply
from fumehood.intake.target import Package
from fumehood.model.artifact import Artifact
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.errors import RegistryError
from fumehood.model.marks import FOLDER
from fumehood.model.needs import NodeNeeds, NodePackage, PythonNeeds
from fumehood.model.options import IntendedUse
from fumehood.model.server import Server


def take_package(package: Package, use: IntendedUse, supply: Supply) -> Artifact:
    release, remarks = _locate(package, supply.registries, supply.cache)
    with supply.cache.open(release.digest) as file:
        files = read_archive(file, release.filename, top_folder=not release.filename.endswith(".whl"))
    python = python_needs.read_distribution(files) if package.registry == "pypi" else python_needs.PythonProject()
    commands = [*node_needs.programs(files.json("package.json")), *python.scripts]
    artifact = None
    if use.kind not in (None, "mcp") or not (use.kind or use.args or claims_mcp(files, package.name, commands, python)):
        artifact = survey_release(package, release, use, supply)
    # A package that turns out to be a server is installed as a client would install it.
    if artifact is None or any(not server.declared for server in artifact.servers):
        described = (
            _from_npm(package, release, files)
            if package.registry == "npm"
            else _from_pypi(package, release, files, python)
        )
        known = {"name": package.name, "origin": package.registry, "digest": release.digest}
        artifact = Artifact.model_validate(known | {"slots": declared_secrets(files), **described})
    published = {
        "name": untrusted(package.name),
        "origin": package.registry,
        "version": untrusted(release.version),
        "digest": release.digest,
        "readme": artifact.readme or untrusted(files.readme()),
        "remarks": (*artifact.remarks, *map(Untrusted, remarks)),
    }
    return artifact.model_copy(update=published)


def _locate(package: Package, registries: Registries, cache: Cache) -> tuple[Release, list[str]]:
    """Ask the registry every time, since `latest` moves. Without one, fall back on what it said last."""
    registry = registries.npm if package.registry == "npm" else registries.pypi
    key = ("release", registry.identity, package.name, package.version)
    try:
        release = registry.release(package.name, package.version)
    except RegistryError:
        note = cache.recall(*key)
        if note is None or not cache.has((release := Release(*note.value)).digest):
            raise
        return release, ["the registry could not be reached, so this is the version that it last gave"]
    cache.remember(release, *key)
    return release, []


def _server(name: str, command: tuple[str, ...] | None) -> list[Server]:
    if command:
        return [Server(name=Untrusted(name), command=command)]
    return [Server(name=Untrusted(name), skipped=Untrusted("the package has no command that could start a server"))]


def _from_npm(package: Package, release: Release, files: Files) -> dict[str, object]:
    manifest = files.json("package.json")
    command: tuple[str, ...] | None = None
    if chosen := choose_command(package.name, node_needs.programs(manifest)):
        command = (f"{FOLDER}/node_modules/.bin/{chosen}",)
    elif manifest.get("main"):
        command = ("node", f"{FOLDER}/node_modules/{package.name}")
    root = NodePackage(manifest={"dependencies": {package.name: release.version}})
    return {
        "summary": untrusted(str(manifest.get("description", ""))),
        "servers": _server(package.name, command),
        "node": NodeNeeds(packages=(root,)),
    }


def _from_pypi(
    package: Package, release: Release, files: Files, project: python_needs.PythonProject
) -> dict[str, object]:
    command: tuple[str, ...] | None = None
    if chosen := choose_command(package.name, project.scripts):
        command = (chosen,)
    elif runnable := sorted((name for name in files.names if name.endswith("/__main__.py")), key=len):
        command = ("python3", "-m", runnable[0].removeprefix("src/").removesuffix("/__main__.py").replace("/", "."))
    requirement = f"{package.name}{package.extras}=={release.version}"
    return {
        "summary": untrusted(project.summary),
        "servers": _server(package.name, command),
        "python": PythonNeeds(requirements=(requirement,), judged=(python_needs.canonical(requirement),)),
    }
