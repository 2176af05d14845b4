"""A package from a registry as an Artifact."""

from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.interface import Surveyor
from fumehood.intake.ecosystems.registries import Registry, Release
from fumehood.intake.ecosystems.table import ECOSYSTEMS, ecosystem_named
from fumehood.intake.ecosystems.work import Manifest, choose_command, combined
from fumehood.intake.files import Files
from fumehood.intake.parts.context import documents_of
from fumehood.intake.parts.own_server import claims_mcp
from fumehood.intake.parts.survey import survey
from fumehood.intake.secrets.requested import declared_secrets
from fumehood.intake.sources.archives import copy_archive
from fumehood.intake.sources.copy import Copy
from fumehood.intake.supply import Supply
from fumehood.intake.target import Package
from fumehood.model.artifact import Artifact, Kind
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.errors import RegistryError
from fumehood.model.needs import Needs
from fumehood.model.options import IntendedUse
from fumehood.model.parts import Server

_NO_COMMAND = Untrusted("the package has no command that could start a server")


def take_package(package: Package, use: IntendedUse, supply: Supply) -> Artifact:
    ecosystem, name, asked = ecosystem_named(package.registry), untrusted(package.name), package.name + package.extras
    assert ecosystem.releases
    release, remarks = _locate(package, supply.registries.once(ecosystem.fetching.open), supply.cache)
    with supply.cache.open(release.digest) as file:
        files, manifest, needs = ecosystem.releases.read(asked, release, file)
    artifact = None
    if use.kind not in (None, "mcp") or not (use.kind or use.args or _claims_mcp(package, files, manifest)):
        artifact = ecosystem.releases.survey(asked, release, _surveyor(use, supply))
    # A package that turns out to be a server is installed as a client would install it.
    if artifact is None or any(not server.declared for server in artifact.servers):
        chosen = choose_command(name, manifest.commands)
        command = manifest.commands[chosen] if chosen else manifest.main
        artifact = Artifact(
            name=name,
            origin=package.registry,
            digest=release.digest,
            summary=untrusted(manifest.summary),
            slots=tuple(declared_secrets(files)),
            servers=(Server(name=name, command=command) if command else Server(name=name, skipped=_NO_COMMAND),),
            **ecosystem.put(Needs(), needs).model_dump(exclude={"folder"}),
        )
    published = {
        "name": name,
        "origin": package.registry,
        "version": untrusted(release.version),
        "digest": release.digest,
        "readme": artifact.readme or untrusted(files.readme()),
        "remarks": (*artifact.remarks, *map(Untrusted, remarks)),
    }
    return artifact.model_copy(update=published)


def _locate(package: Package, registry: Registry, cache: Cache) -> tuple[Release, list[str]]:
    """Ask the registry every time, since `latest` moves. Without one, fall back on what it said last."""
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


def _claims_mcp(package: Package, files: Files, own: Manifest) -> bool:
    """Going by all of its manifests. One that its own takes precedence over adds no command or dependency."""
    at = ECOSYSTEMS.index(ecosystem_named(package.registry))
    below, above = ([one.describe(files) for one in some] for some in (ECOSYSTEMS[:at], ECOSYSTEMS[at + 1 :]))
    hints = (Manifest(keywords=one.keywords, is_runnable=one.is_runnable) for one in below)
    return claims_mcp(files, package.name, combined([*above, own, *hints]))


def _surveyor(use: IntendedUse, supply: Supply) -> Surveyor:
    def copy_release(release: Release) -> Copy:
        with supply.cache.open(release.digest) as file:
            return copy_archive(file, release.filename, supply)

    def survey_as(copy: Copy, kind: Kind | None) -> Artifact:
        return survey(copy, use._replace(kind=kind or use.kind), published=True)

    return Surveyor(supply, copy_release, survey_as, documents_of)
