"""Choosing and downloading Python releases."""

import contextlib
import functools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.interface import FetchChamber, OpenChamber, Supplies
from fumehood.intake.ecosystems.pypi.manifest import canonical
from fumehood.intake.ecosystems.pypi.other_systems import OtherSystems
from fumehood.intake.ecosystems.pypi.registry import PythonIndex
from fumehood.intake.ecosystems.registries import RELAY_URL, Release, in_parallel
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


def fetch(needs: PythonNeeds, index: PythonIndex, open_chamber: OpenChamber) -> Supplies:
    """A folder of wheels and source distributions. `packages` lists those to install."""
    with open_chamber(index) as chamber:
        resolver = _Resolver(chamber, index, (), needs.locked, math.inf)
        to_install, releases = resolver.gather(needs.requirements, needs.build_requirements)
    required = set(map(canonical, to_install))
    kept: list[str] = []
    small = index.limited(_OPTIONAL_FILE_BYTES)
    if needs.optional:
        with contextlib.suppress(RegistryError), open_chamber(small) as chamber:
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
    others = OtherSystems(index, needs, to_install)
    with contextlib.ExitStack() as stack:
        opened = functools.cache(lambda: stack.enter_context(open_chamber(small)))  # Most need none.
        others.gather(lambda line: _Resolver(opened(), small, (), needs.locked, _OPTIONAL_SECONDS).gather([line]))
    to_install, releases = [*to_install, *others.added], releases | others.releases
    optional = [pin for pin in to_install if canonical(pin) not in required]
    without = [canonical(one) for one in needs.optional if one not in kept]
    tree, gaps = _pack(releases, index.cache), [gap.model_dump() for gap in others.gaps]
    return Supplies(tree, to_install, optional=optional, without=without, gaps=gaps, for_others=others.added)


def _pack(releases: set[Release], cache: Cache) -> str:
    with cache.scratch() as file:
        with open_tree(file) as tree:
            for release in sorted(releases):
                with cache.open(release.digest) as content:
                    size = content.seek(0, 2)
                    content.seek(0)
                    tree.addfile(entry(release.filename, 0o644, 1_700_000_000, size), content)
        return cache.keep(file)


class _Resolver(NamedTuple):
    """It runs in a chamber, and builds nothing."""

    chamber: FetchChamber
    registry: PythonIndex
    provided: Sequence[str]
    locked: Sequence[str]
    seconds: float

    def gather(self, requirements: Sequence[str], to_build: Sequence[str] = ()) -> tuple[list[str], set[Release]]:
        """What to install, each as name@version, and every file that installing it takes."""
        to_install = self._resolve(requirements, *(f"--no-emit-package={name}" for name in self.provided))
        waiting = to_install + self._resolve(to_build)
        releases: dict[str, Release] = {}
        while waiting := [pin for pin in dict.fromkeys(waiting) if pin not in releases]:
            try:
                fetched = list(in_parallel(lambda pin: self.registry.release(*pin.split("@")), waiting))
                sources = [self.registry.describe(one) for one in fetched if not one.filename.endswith(".whl")]
            except InputError as error:
                raise RegistryError(str(error)) from error
            releases |= zip(waiting, fetched, strict=True)
            waiting = [pin for source in sources for pin in self._resolve(source.build_requirements)]
        return to_install, set(releases.values())

    def _resolve(self, requirements: Sequence[str], *options: str) -> list[str]:
        if not requirements:
            return []
        for extra in ((), ("--prerelease=allow",)):
            # The resolver keeps to the versions that it finds in its output file.
            self.chamber.put({_PINS: "\n".join(self.locked).encode()})
            argv = (*_RESOLVE, "-o", _PINS, *options, *extra)
            resolver = self.chamber.run(argv, "\n".join(requirements).encode(), self.seconds)
            if not resolver.code or "prerelease" not in resolver.printed:
                break
        resolver.require("uv", noise="[×╰─▶│├]")  # noqa: RUF001
        pins = re.findall(r"(?m)^([\w.-]+)==(\S+)", self.chamber.run(["cat", _PINS]).stdout)
        return [f"{name}@{version}" for name, version in pins]
