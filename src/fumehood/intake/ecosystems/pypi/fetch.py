"""Choosing and downloading Python releases."""

import contextlib
import functools
import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.installing import FetchChamber, FetchTools, Supplies, require
from fumehood.intake.ecosystems.pypi.manifest import canonical
from fumehood.intake.ecosystems.pypi.other_systems import OtherSystems
from fumehood.intake.ecosystems.pypi.registry import PythonIndex
from fumehood.intake.ecosystems.registries import RELAY_URL, Release
from fumehood.intake.sources.trees import entry, open_tree
from fumehood.model.errors import InputError, RegistryError
from fumehood.model.needs import PythonNeeds

_OPTIONAL_FILE_BYTES = 80 << 20
_OPTIONAL_SECONDS = 40
_MOST_OPTIONAL = 60
_PINS = "pins.txt"
_RESOLVE = (
    *("uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate", "--python", "python3"),
    *("--no-build", "--no-config", "--no-python-downloads", "--default-index", RELAY_URL),
)


def fetch(needs: PythonNeeds, index: PythonIndex, tools: FetchTools) -> Supplies:
    """A folder of wheels and source distributions. `packages` lists those to install."""
    with tools.chamber(index) as chamber:
        resolver = _Resolver(chamber, index, (), needs.locked, math.inf)
        to_install, releases = resolver.gather(needs.requirements, needs.build_requirements)
    required = set(map(canonical, to_install))
    kept: list[str] = []
    if needs.optional:
        small = index.limited(_OPTIONAL_FILE_BYTES)
        with contextlib.suppress(RegistryError), tools.chamber(small) as chamber:
            resolver = _Resolver(chamber, small, needs.provided, needs.locked, _OPTIONAL_SECONDS)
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
    others = _for_other_systems(needs, index, to_install, tools)
    to_install, releases = [*to_install, *others.added], releases | others.releases
    optional = [pin for pin in to_install if canonical(pin) not in required]
    without = [canonical(one) for one in needs.optional if one not in kept]
    tree, gaps = _pack(releases, tools.cache), [gap.model_dump() for gap in others.gaps]
    return Supplies(tree, to_install, optional=optional, without=without, gaps=gaps, for_others=others.added)


def _for_other_systems(needs: PythonNeeds, index: PythonIndex, pins: Sequence[str], tools: FetchTools) -> OtherSystems:
    others, small = OtherSystems(index, tools.cache, needs, pins), index.limited(_OPTIONAL_FILE_BYTES)
    with contextlib.ExitStack() as stack:
        chamber = functools.cache(lambda: stack.enter_context(tools.chamber(small)))  # Most need none.
        others.gather(
            tools.platform, lambda line: _Resolver(chamber(), small, (), needs.locked, _OPTIONAL_SECONDS).gather([line])
        )
    return others


def _pack(releases: set[Release], cache: Cache) -> str:
    with cache.scratch() as file:
        with open_tree(file) as tree:
            for release in sorted(releases):
                with cache.open(release.digest) as content:
                    size = content.seek(0, 2)
                    content.seek(0)
                    tree.addfile(entry(release.filename, 0o644, 1_700_000_000, size), content)
        return cache.keep(file)


class _Resolver:
    """It runs in a chamber, and builds nothing."""

    def __init__(
        self, chamber: FetchChamber, index: PythonIndex, provided: Sequence[str], locked: Sequence[str], seconds: float
    ) -> None:
        self._chamber = chamber
        self._index = index
        self._provided = [f"--no-emit-package={name}" for name in provided]
        self._locked = "\n".join(locked).encode()
        self._seconds = seconds

    def gather(self, requirements: Sequence[str], to_build: Sequence[str] = ()) -> tuple[list[str], set[Release]]:
        """What to install, each as name@version, and every file that installing it takes."""
        to_install = self._resolve(requirements, *self._provided)
        waiting = to_install + self._resolve(to_build)
        releases: dict[str, Release] = {}
        pool = ThreadPoolExecutor(8)
        try:
            while waiting := [pin for pin in dict.fromkeys(waiting) if pin not in releases]:
                try:
                    fetched = list(pool.map(lambda pin: self._index.release(*pin.split("@")), waiting))
                    sources = [self._index.describe(one) for one in fetched if not one.filename.endswith(".whl")]
                except InputError as error:
                    raise RegistryError(str(error)) from error
                releases |= zip(waiting, fetched, strict=True)
                waiting = [pin for source in sources for pin in self._resolve(source.build_requirements)]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a registry that stalls.
        return to_install, set(releases.values())

    def _resolve(self, requirements: Sequence[str], *options: str) -> list[str]:
        if not requirements:
            return []
        for extra in ((), ("--prerelease=allow",)):
            # The resolver keeps to the versions that it finds in its output file.
            self._chamber.put({_PINS: self._locked})
            argv = (*_RESOLVE, "-o", _PINS, *options, *extra)
            resolver = self._chamber.run(argv, "\n".join(requirements).encode(), self._seconds)
            if not resolver.code or "prerelease" not in resolver.printed:
                break
        require(resolver, "uv", noise="[×╰─▶│├]")  # noqa: RUF001
        pins = re.findall(r"(?m)^([\w.-]+)==(\S+)", self._chamber.run(["cat", _PINS]).stdout.decode())
        return [f"{name}@{version}" for name, version in pins]
