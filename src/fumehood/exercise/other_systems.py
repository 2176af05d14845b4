"""What users of other systems would install. It is fetched too where it can run here, and reported where not."""

import contextlib
import functools
from collections.abc import Callable, Sequence

from fumehood.exercise.other_requirements import Unselected, unselected
from fumehood.exercise.other_wheels import REMEDY, STEP, Wheels
from fumehood.exercise.resolve import Resolver
from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.pypi.needs import canonical
from fumehood.intake.ecosystems.pypi.registry import PythonIndex
from fumehood.intake.ecosystems.registry.release import Release
from fumehood.model.errors import RegistryError
from fumehood.model.messages import Platform
from fumehood.model.needs import PythonNeeds
from fumehood.model.withheld import Withheld, withheld

_MOST_ADDED = 40


class OtherSystems:
    def __init__(self, index: PythonIndex, cache: Cache, needs: PythonNeeds, pins: Sequence[str]) -> None:
        """`pins` are what the chamber's own system installs, each as name@version."""
        self.added: list[str] = []
        self.releases: set[Release] = set()
        self.gaps: list[Withheld] = []
        self._index = index
        self._wheels = Wheels(index, cache)
        self._needs = needs
        self._pins = list(pins)
        self._versions = {canonical(pin): pin.partition("@")[2] for pin in pins}
        self._needs_of = functools.cache(self._read_needs)

    def gather(self, platform: Platform, resolver: Callable[[], Resolver]) -> None:
        needs, tried = self._needs, dict[str, None]()
        direct = (*needs.requirements, *needs.build_requirements)
        while found := {
            str(one.requirement): one
            for one in unselected(direct, (*needs.optional, *tried), self._known_needs, needs.judged, platform)
            if str(one.requirement) not in tried
        }:
            for line, one in found.items():
                tried[line] = None
                self._take(one, resolver)
        own = [f"{name}@{needs.release}" for name in needs.judged if needs.release]
        self.gaps += self._wheels.gaps((*own, *self._pins), needs.judged)

    def _known_needs(self, name: str) -> Sequence[str]:
        return self._needs_of(name) if name in self._versions else ()

    def _read_needs(self, name: str) -> Sequence[str]:
        project = self._index.describe(self._index.release(name, self._versions[name]))
        # The resolver never saw these, and an install that can do without the package does not look for them.
        for line in project.unfetchable:
            if "@" in line and "extra" not in line.partition(";")[2]:
                reason = f"{name} needs {canonical(line)} from outside any registry, and that code was not run"
                self.gaps.append(withheld("sources", f"{name}: {canonical(line)}", reason, "scan that by itself"))
        return project.requirements

    def _take(self, one: Unselected, resolver: Callable[[], Resolver]) -> None:
        wanted, name = one.requirement, canonical(one.requirement.name)
        if name in self._needs.provided:
            return
        if version := self._versions.get(name):
            if not wanted.specifier.contains(version, prereleases=True):
                reason = f"other systems install {wanted}, and {version} was run"
                self._report(name, reason, harmless=not (one.is_direct and one.by_system))
            return
        if not (version := self._index.newest(name, wanted.specifier)):
            return  # Nobody can install it.
        # Those who have a wheel of it never build it.
        is_usable = self._index.has_wheel(name, version) or not self._index.wheels(name, version)
        if is_usable and len(self.added) < _MOST_ADDED:
            with contextlib.suppress(RegistryError):
                pins, releases = resolver().gather(
                    [f"{wanted},=={version}" if wanted.specifier else f"{wanted}=={version}"]
                )
                self.added += (
                    new := [pin for pin in pins if canonical(pin) not in (*self._versions, *self._needs.provided)]
                )
                self._versions |= {canonical(pin): pin.partition("@")[2] for pin in new}
                self.releases |= releases
                return
        is_ordinary = not one.is_direct or self._wheels.is_compiled(name, version)
        self._report(name, f"other systems also install {name}, which cannot be installed here", harmless=is_ordinary)

    def _report(self, name: str, reason: str, *, harmless: bool) -> None:
        self.gaps.append(withheld(STEP, name, reason, "" if harmless else REMEDY, harmless=harmless))
