"""Fetching dependencies, in a chamber that holds no bait and none of the artifact's code."""

import contextlib
import copy
import functools
import json
import math
import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from fumehood.chamber.connection import Chamber, Program
from fumehood.chamber.deadline import Deadline
from fumehood.chamber.driver import Driver
from fumehood.chamber.relay import Relay
from fumehood.exercise.other_packages import LeftOut, name_at
from fumehood.exercise.other_systems import OtherSystems
from fumehood.exercise.resolve import CLERK, CLERK_ENV, Resolver, require
from fumehood.exercise.sources import SourceCheck
from fumehood.exercise.trees import put_files
from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.npm.needs import FROM_REGISTRY
from fumehood.intake.ecosystems.pypi.needs import canonical
from fumehood.intake.ecosystems.pypi.registry import PythonIndex
from fumehood.intake.ecosystems.registry.mirror import RELAY_URL, Mirror
from fumehood.intake.ecosystems.registry.registries import Registries
from fumehood.intake.ecosystems.registry.release import Release
from fumehood.intake.sources.trees import entry, open_tree
from fumehood.model.artifact import Artifact, File
from fumehood.model.errors import RegistryError
from fumehood.model.messages import Platform
from fumehood.model.needs import NodeNeeds, PythonNeeds
from fumehood.model.withheld import Withheld
from fumehood.syntax.data import table

# A range of versions can resolve differently tomorrow.
_FRESH_SECONDS = 24 * 3600
# What could not be had may only have met a bad moment.
_PARTIAL_FRESH_SECONDS = 600
_OPTIONAL_FILE_BYTES = 80 << 20
_OPTIONAL_SECONDS = 40
_MOST_OPTIONAL = 60
_NOTE = "supplies for every system"
_WORK = f"{CLERK.home}/work"
# Scripts are off; with no shell and no git, a bug in that switch could still run nothing.
_NPM_INSTALL = (
    *("npm", "install", "--ignore-scripts", "--script-shell=/bin/false", "--git=/bin/false"),
    *(f"--registry={RELAY_URL}/", "--omit-lockfile-registry-resolved", "--fetch-retries=0", "--maxsockets=12"),
    *("--no-audit", "--no-fund", "--no-update-notifier", "--install-links=false", "--loglevel=error"),
)
_LIST_PRESENT = """for (const path in require('./package-lock.json').packages)
  if (fs.existsSync(`./${path}/package.json`)) console.log(path)"""


class Supplies(NamedTuple):
    tree: str
    packages: list[str]
    """Each as name@version."""
    with_scripts: Sequence[str] = ()
    unfetched: Sequence[str] = ()
    """Optional dependencies from outside any registry, which npm passed over without a word."""
    optional: Sequence[str] = ()
    """Those of `packages` that the install can do without."""
    without: Sequence[str] = ()
    """The optional requirements that could not be had."""
    gaps: Sequence[dict[str, Any]] = ()
    """What users of other systems would get and this lacks. Each is a Withheld, in a form that the cache can keep."""
    for_others: Sequence[str] = ()
    """Those of `optional` that users of other systems install."""


class Fetcher:
    def __init__(
        self, driver: Driver, deadline: Deadline, platform: Platform, registries: Registries, cache: Cache
    ) -> None:
        self._driver = driver
        self._deadline = deadline
        self.platform = platform
        self._registries = registries
        self._cache = cache
        self.day = ""
        """If there is one, nothing that was published later is fetched."""

    def as_when_published(self, artifact: Artifact) -> "Fetcher | None":
        if artifact.origin not in ("npm", "pypi") or not artifact.version:
            return None
        registry = self._registries.npm if artifact.origin == "npm" else self._registries.pypi
        earlier = copy.copy(self)
        earlier.day = registry.day_of(artifact.name, artifact.version)
        return earlier if earlier.day else None

    def python(self, needs: PythonNeeds) -> Supplies:
        """A folder of wheels and source distributions. `packages` lists those to install."""
        key = (self._registries.pypi.identity, needs.model_dump(exclude={"sources"}))
        return self._cached(lambda: self._fetch_python(needs), *key)

    def node(self, needs: NodeNeeds, artifact_digest: str | None) -> Supplies:
        """The node_modules folders, with no script run."""
        wanted = needs.model_dump(exclude={"sources", "extensions"})
        key = (self._registries.npm.identity, self.platform.model_dump(), wanted, artifact_digest)
        return self._cached(lambda: self._fetch_node(needs), *key)

    def source_check(self, public_hosts: Sequence[str | None]) -> SourceCheck:
        return SourceCheck(self._registries, self._cache, public_hosts)

    def _cached(self, fetch: Callable[[], Supplies], *key: object) -> Supplies:
        key += (self.day,) if self.day else ()
        note = self._cache.recall(_NOTE, *key)
        kept = Supplies(*note.value) if note and self._cache.has(note.value[0]) else None
        if note and kept and note.age_seconds < (_PARTIAL_FRESH_SECONDS if kept.without else _FRESH_SECONDS):
            return kept
        try:
            supplies = fetch()
        except RegistryError:
            if kept:
                return kept
            raise
        self._cache.remember(supplies, _NOTE, *key)
        return supplies

    @contextlib.contextmanager
    def _chamber(self, mirror: Mirror) -> Iterator[Chamber]:
        with Chamber(self._driver, self._deadline) as chamber, Relay(chamber, mirror) as relay:
            chamber.open(CLERK, relay=relay)
            try:
                yield chamber
            except RegistryError as error:
                raise relay.failure or error from None
            if relay.failure:  # npm passes over an optional package that it could not get.
                raise relay.failure

    def _fetch_python(self, needs: PythonNeeds) -> Supplies:
        index = self._registries.pypi.as_of(self.day) if self.day else self._registries.pypi
        with self._chamber(index) as chamber:
            resolver = Resolver(chamber, index, (), needs.locked, math.inf)
            to_install, releases = resolver.gather(needs.requirements, needs.build_requirements)
        required = set(map(canonical, to_install))
        kept: list[str] = []
        if needs.optional:
            small = index.limited(_OPTIONAL_FILE_BYTES)
            with contextlib.suppress(RegistryError), self._chamber(small) as chamber:
                resolver = Resolver(chamber, small, needs.provided, needs.locked, _OPTIONAL_SECONDS)
                # All at once; failing that by halves, so that a few bad ones cost only a few tries.
                groups = [needs.optional[:_MOST_OPTIONAL]]
                while groups:
                    group = groups.pop()
                    try:
                        to_install, more = resolver.gather((*needs.requirements, *kept, *group))
                    except RegistryError:
                        groups += (group[len(group) // 2 :], group[: len(group) // 2]) if group[1:] else ()
                    else:
                        kept += group
                        releases |= more
        others = self._for_other_systems(needs, index, to_install)
        to_install, releases = [*to_install, *others.added], releases | others.releases
        optional = [pin for pin in to_install if canonical(pin) not in required]
        without = [canonical(one) for one in needs.optional if one not in kept]
        tree, gaps = self._pack(releases), _kept(others.gaps)
        return Supplies(tree, to_install, optional=optional, without=without, gaps=gaps, for_others=others.added)

    def _for_other_systems(self, needs: PythonNeeds, index: PythonIndex, pins: Sequence[str]) -> OtherSystems:
        others, small = OtherSystems(index, self._cache, needs, pins), index.limited(_OPTIONAL_FILE_BYTES)
        with contextlib.ExitStack() as stack:
            chamber = functools.cache(lambda: stack.enter_context(self._chamber(small)))  # Most need none.
            others.gather(self.platform, lambda: Resolver(chamber(), small, (), needs.locked, _OPTIONAL_SECONDS))
        return others

    def _pack(self, releases: set[Release]) -> str:
        with self._cache.scratch() as file:
            with open_tree(file) as tree:
                for release in sorted(releases):
                    with self._cache.open(release.digest) as content:
                        size = content.seek(0, 2)
                        content.seek(0)
                        tree.addfile(entry(release.filename, 0o644, 1_700_000_000, size), content)
            return self._cache.keep(file)

    def _fetch_node(self, needs: NodeNeeds) -> Supplies:
        documents = {posixpath.join(one.folder, "package.json"): one.manifest for one in needs.packages}
        documents |= {"package-lock.json": needs.lock} if needs.lock else {}
        registry = self._registries.npm.as_of(self.day) if self.day else self._registries.npm
        with self._chamber(registry) as chamber, self._cache.scratch() as file:
            put_files(
                chamber, [File(path=path, content=json.dumps(one).encode()) for path, one in documents.items()], _WORK
            )
            require(_npm_install(chamber), "npm")
            locked = json.loads(chamber.run(["cat", "package-lock.json"], CLERK_ENV, _WORK).stdout or "{}")
            left_out = LeftOut(locked.get("packages", {}), present := _present(chamber), needs.guessed)
            if left_out.wanted:
                lock = json.dumps(locked | {"packages": left_out.unlimited()}).encode()
                put_files(chamber, [File(path="package-lock.json", content=lock)], _WORK)
                require(_npm_install(chamber), "npm")
                present = _present(chamber)
            # npm's summary of the folder describes the stand-in manifests, and would hide the real ones' scripts.
            chamber.run(["rm", "-f", "node_modules/.package-lock.json"], CLERK_ENV, _WORK)
            folders = [posixpath.normpath(f"{one.folder}/node_modules") for one in needs.packages]
            chamber.get_tree(_WORK, folders, file)
            packages = {
                f"{name_at(path)}@{one.get('version', '*')}": one
                for path, one in locked.get("packages", {}).items()
                if "node_modules/" in path
            }
            unfetched = [
                f"{name}@{wanted}"
                for path, one in locked.get("packages", {}).items()
                for name, wanted in table(one.get("optionalDependencies")).items()
                if "node_modules/" in path and not FROM_REGISTRY.fullmatch(str(wanted))
            ]
            with_scripts = [name for name, one in packages.items() if one.get("hasInstallScript")]
            optional = [name for name, one in packages.items() if one.get("optional")]
            asked = table(needs.packages[0].manifest.get("optionalDependencies"))
            without = [name for name in asked if f"node_modules/{name}" not in locked.get("packages", {})]
            gaps = _kept(left_out.gaps(present))
            return Supplies(self._cache.keep(file), list(packages), with_scripts, unfetched, optional, without, gaps)


def _npm_install(chamber: Chamber) -> Program:
    installed = chamber.run(_NPM_INSTALL, CLERK_ENV, _WORK)
    if installed.code and "ERESOLVE" in installed.printed:
        return chamber.run((*_NPM_INSTALL, "--legacy-peer-deps"), CLERK_ENV, _WORK)
    return installed


def _present(chamber: Chamber) -> set[str]:
    """The paths in the lock at which a package lies."""
    return set(chamber.run(("node", "-e", _LIST_PRESENT), CLERK_ENV, _WORK).stdout.decode(errors="replace").split("\n"))


def _kept(gaps: Iterable[Withheld]) -> list[dict[str, Any]]:
    return [gap.model_dump() for gap in gaps]
