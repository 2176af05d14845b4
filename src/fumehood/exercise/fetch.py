"""Fetching what an install needs, in a chamber that holds no bait and none of the artifact's code."""

import contextlib
import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fumehood.chamber.connection import Chamber, ChamberLostError
from fumehood.chamber.driver import Driver
from fumehood.chamber.recorder import Recorder
from fumehood.chamber.relay import Relay
from fumehood.exercise.layout import Layout
from fumehood.exercise.source_check import SourceCheck
from fumehood.host.cache import Cache
from fumehood.host.deadline import Deadline
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.interface import Ecosystem, Ended, FetchChamber, Supplies
from fumehood.intake.ecosystems.registries import Registries, Registry
from fumehood.intake.ecosystems.table import ECOSYSTEMS, by_precedence, ecosystem_named, public_hosts
from fumehood.intake.supply import Supply
from fumehood.model.artifact import Artifact, File
from fumehood.model.bait import Person
from fumehood.model.base import some
from fumehood.model.errors import ChamberError, RegistryError
from fumehood.model.messages import Platform
from fumehood.model.needs import EcosystemNeeds, Needs
from fumehood.model.parts import Part
from fumehood.model.plan import Command, Install, Placement
from fumehood.model.withheld import Withheld

CLERK = Person.bare("fetch", "fetch")
CLERK_ENV = {"HOME": CLERK.home, "PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
# A range of versions can resolve differently tomorrow.
_FRESH_SECONDS = 24 * 3600
# What could not be had may only have met a bad moment.
_PARTIAL_FRESH_SECONDS = 600
_NOTE = "supplies for every system"
_WORK = f"{CLERK.home}/work"


class Fetcher:
    def __init__(self, destination: Chamber, supply: Supply) -> None:
        self._driver = destination.driver
        self._deadline = destination.deadline
        self.platform = destination.platform
        self._registries = supply.registries
        self.cache = supply.cache
        self.day = ""
        """If there is one, nothing that was published later is fetched."""

    def as_when_published(self, artifact: Artifact) -> "Fetcher | None":
        if not (artifact.is_published and artifact.version):
            return None
        registry = self._registries.once(ecosystem_named(artifact.origin).fetching.open)
        earlier = copy.copy(self)
        earlier.day = registry.day_of(artifact.name, artifact.version)
        return earlier if earlier.day else None

    def fetch(self, ecosystem: Ecosystem[Any], needs: EcosystemNeeds, release_digest: str | None = None) -> Supplies:
        """`release_digest` is that of the scanned package, if it is among what is fetched."""
        if not needs.fetches:
            return Supplies()
        registry = self._registries.once(ecosystem.fetching.open)
        wanted = needs.model_dump(mode="json", exclude={"sources"})
        key = (ecosystem.name, registry.identity, self.platform.model_dump(), wanted, release_digest, self.day)
        note = self.cache.recall(_NOTE, *key)
        kept = Supplies(*note.value) if note and self.cache.has(note.value[0]) else None
        if note and kept and note.age_seconds < (_PARTIAL_FRESH_SECONDS if kept.without else _FRESH_SECONDS):
            return kept
        registry = registry.as_of(self.day) if self.day else registry
        try:
            supplies = ecosystem.fetching.fetch(needs, registry, self._chamber)
        except RegistryError:
            if kept:
                return kept
            raise
        self.cache.remember(supplies, _NOTE, *key)
        return supplies

    def source_check(self) -> SourceCheck:
        return SourceCheck(self._registries, public_hosts(self._registries))

    @contextlib.contextmanager
    def _chamber(self, registry: Registry) -> Iterator[FetchChamber]:
        with Chamber(self._driver, self._deadline) as chamber, Relay(chamber, registry) as relay:
            chamber.open(CLERK, relay=relay)
            chamber.run(("mkdir", _WORK), CLERK_ENV, CLERK.home)
            try:
                yield _WorkFolder(chamber, self.cache)
            except RegistryError as error:
                raise relay.failure or error from None
            if relay.failure:  # An installer may pass over an optional package that it could not get.
                raise relay.failure


class Preparation:
    """What has to be unpacked and run for one install: that of the artifact's root, or of one part."""

    def __init__(self, artifact: Artifact, part: Part | None, layout: Layout, fetcher: Fetcher) -> None:
        self.trees: list[Placement] = []
        self.dependencies: list[str] = []
        self._needs = part.needs or Needs() if part else artifact.needs
        self._commands: list[Command] = []
        self._unfetched: list[str] = list(self._needs.unfetchable)
        self._without: list[str] = []
        self._gaps: list[Withheld] = []
        self._wanted = asked_for(self._needs)
        self._artifact = artifact
        self._site = layout.site(part)
        self._fetcher = fetcher

    @property
    def steps(self) -> tuple[Install, ...]:
        return (Install(commands=tuple(self._commands), cwd=self._site.folder),) if self._commands else ()

    def fetch(self, recorder: Recorder) -> None:
        """If this fails the scan goes on with what there is: it cannot end clean, but may still catch something."""
        needs = self._needs
        if not (needs.installs or self._unfetched):
            return
        with recorder.step("fetch") as step:
            for ecosystem in by_precedence():
                if share := ecosystem.share_of(needs):
                    self._take(ecosystem, share)
            lacking = f"; done without {some(self._without, 10)}" if self._without else ""
            step.end("ran", f"{len(self.dependencies)} packages{lacking}")
            if self._unfetched:
                step.end("skipped", f"not to be had from a registry, so not fetched: {some(self._unfetched)}")
        check = self._fetcher.source_check()
        with contextlib.suppress(RegistryError):  # The settings cannot be read, so the fetch has failed too.
            self._gaps += check.gaps(needs.sources, self._wanted)
        for gap in self._gaps:
            recorder.record(gap, "explorer")

    def _take(self, ecosystem: Ecosystem[Any], needs: EcosystemNeeds) -> None:
        artifact, site = self._artifact, self._site
        supplies = self._fetcher.fetch(ecosystem, needs, artifact.digest if artifact.origin == ecosystem.name else None)
        if supplies.tree:
            self.trees.append(Placement(digest=supplies.tree, path=ecosystem.folders(site).fetched))
        self.dependencies += supplies.packages
        self._unfetched += supplies.unfetched
        self._without += supplies.without
        self._gaps += map(Withheld.model_validate, supplies.gaps)
        self._wanted[ecosystem.name] |= dict.fromkeys(package.rpartition("@")[0] for package in supplies.packages)
        self._commands += ecosystem.install(needs, supplies, site, self._fetcher.platform)


def asked_for(needs: Needs) -> dict[str, dict[str, None]]:
    """The names that each registry is asked for, in order. Their dependencies join them once they are known."""
    shares = ((one, one.share_of(needs)) for one in ECOSYSTEMS)
    return {one.name: dict.fromkeys(one.fetching.asked_for(share)) for one, share in shares if share}


class _WorkFolder(NamedTuple):
    chamber: Chamber
    cache: Cache

    def put(self, files: Mapping[str, bytes]) -> None:
        self.chamber.put_files([File(path=path, content=content) for path, content in files.items()], _WORK)

    def run(self, argv: Sequence[str], stdin: bytes = b"", seconds: float = math.inf) -> Ended:
        program = self.chamber.spawn(argv, CLERK_ENV, _WORK)
        program.write(stdin)
        program.close_input()
        if not program.wait(seconds):
            program.kill()
        return Ended(program.code, program.stdout.decode(errors="replace"), program.printed)

    def take(self, paths: Sequence[str]) -> str:
        with self.cache.scratch() as file:
            self.chamber.get_tree(_WORK, paths, file)
            return self.cache.keep(file)


@contextlib.contextmanager
def open_supply(host: Host, cache: Cache, deadline: Deadline, booted: Callable[[], Chamber]) -> Iterator[Supply]:
    """`booted` is called only if a registry is needed: the chamber's platform decides what is fetched."""

    def ask(argv: Sequence[str]) -> str:
        return ask_chamber(booted().driver, deadline, booted().platform, cache, argv)

    with Registries(host, cache, lambda: booted().platform, deadline.left_unless_cancelled, ask) as registries:
        yield Supply(host, registries, cache, deadline.check)


def ask_chamber(driver: Driver, deadline: Deadline, platform: Platform, cache: Cache, argv: Sequence[str]) -> str:
    """What a command prints in a chamber of its own, where no artifact can shape the answer. Empty if it fails."""
    key = ("printed in a chamber", driver.name, platform.model_dump(), list(argv))
    if note := cache.recall(*key):
        return str(note.value)
    try:
        with Chamber(driver, deadline) as chamber:
            chamber.open(CLERK)
            asked = chamber.run(argv, CLERK_ENV, CLERK.home)
    except ChamberLostError as error:
        raise ChamberError(f"nothing was run: {error}") from error
    answer = "" if asked.code else asked.stdout.decode(errors="replace").strip()
    cache.remember(answer, *key)
    return answer
