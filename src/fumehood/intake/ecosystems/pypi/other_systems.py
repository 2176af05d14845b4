"""What users of other systems would install. It is fetched too where it can run here, and reported where not."""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement

from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.installing import OTHER_SYSTEMS, READ_IT_YOURSELF
from fumehood.intake.ecosystems.pypi.manifest import canonical
from fumehood.intake.ecosystems.pypi.other_wheels import Wheels
from fumehood.intake.ecosystems.pypi.registry import PythonIndex
from fumehood.intake.ecosystems.registries import Release
from fumehood.model.errors import RegistryError
from fumehood.model.messages import Platform
from fumehood.model.needs import PythonNeeds
from fumehood.model.withheld import Withheld, withheld

_Resolve = Callable[[str], tuple[list[str], set[Release]]]
_MOST_ADDED = 40
_SYSTEM_KEYS = ("sys_platform", "platform_system", "os_name", "platform_machine")
_SYSTEMS = (
    *(("linux", "Linux", "posix", machine) for machine in ("x86_64", "aarch64")),
    *(("darwin", "Darwin", "posix", machine) for machine in ("arm64", "x86_64")),
    *(("win32", "Windows", "nt", machine) for machine in ("AMD64", "ARM64")),
)
_MINOR_VERSIONS = range(9, 20)


class _Unselected(NamedTuple):
    """A requirement that a marker keeps from the chamber, and that some other user would install."""

    requirement: Requirement
    """Without its marker."""
    is_direct: bool
    """Whether the artifact itself asks for it."""
    by_system: bool
    """Whether another system selects it, and not only another version of Python."""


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

    def gather(self, platform: Platform, resolve: _Resolve) -> None:
        needs, tried = self._needs, dict[str, None]()
        direct = (*needs.requirements, *needs.build_requirements)
        while found := {
            str(one.requirement): one
            for one in _unselected(direct, (*needs.optional, *tried), self._known_needs, needs.judged, platform)
            if str(one.requirement) not in tried
        }:
            for line, one in found.items():
                tried[line] = None
                self._take(one, resolve)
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

    def _take(self, one: _Unselected, resolve: _Resolve) -> None:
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
                pins, releases = resolve(f"{wanted},=={version}" if wanted.specifier else f"{wanted}=={version}")
                self.added += (
                    new := [pin for pin in pins if canonical(pin) not in (*self._versions, *self._needs.provided)]
                )
                self._versions |= {canonical(pin): pin.partition("@")[2] for pin in new}
                self.releases |= releases
                return
        is_ordinary = not one.is_direct or self._wheels.is_compiled(name, version)
        self._report(name, f"other systems also install {name}, which cannot be installed here", harmless=is_ordinary)

    def _report(self, name: str, reason: str, *, harmless: bool) -> None:
        self.gaps.append(withheld(OTHER_SYSTEMS, name, reason, "" if harmless else READ_IT_YOURSELF, harmless=harmless))


def _unselected(
    requirements: Sequence[str],
    indirect: Sequence[str],
    needs_of: Callable[[str], Sequence[str]],
    judged: Collection[str],
    platform: Platform,
) -> Iterator[_Unselected]:
    """`needs_of` gives the requirements of a package that was fetched. `indirect` are not the artifact's own."""
    major, minor, patch = platform.python
    ours = _environment(("linux", "Linux", "posix", platform.machine), f"{major}.{minor}", patch)
    systems = [_environment(system, f"{major}.{minor}", patch) for system in _SYSTEMS]
    pythons = [_environment(system, f"{major}.{other}", 0) for system in _SYSTEMS for other in _MINOR_VERSIONS]
    waiting = [(line, "", line in requirements) for line in (*requirements, *indirect)]
    seen = set(waiting)
    for line, extra, is_direct in waiting:
        parsed, name = Requirement(line), canonical(line)
        if _holds(parsed, [ours], extra):
            more = [(one, wanted, name in judged) for wanted in ("", *parsed.extras) for one in needs_of(name)]
            waiting += (one for one in more if one not in seen)
            seen.update(more)
        elif (by_system := _holds(parsed, systems, extra)) or (is_direct and _holds(parsed, pythons, extra)):
            parsed.marker = None
            yield _Unselected(parsed, is_direct, by_system)


def _environment(system: Sequence[str], version: str, patch: int) -> dict[str, str]:
    python = dict.fromkeys(("python_full_version", "implementation_version"), f"{version}.{patch}")
    return dict(zip(_SYSTEM_KEYS, system, strict=True)) | python | {"python_version": version}


def _holds(requirement: Requirement, environments: Sequence[Mapping[str, str]], extra: str) -> bool:
    if not (marker := requirement.marker):
        return True
    try:
        return any(marker.evaluate({**one, "extra": extra}) for one in environments)
    except (UndefinedComparison, UndefinedEnvironmentName, KeyError, ValueError):
        return len(environments) > 1  # Whether it is meant for us, the resolver has decided.
