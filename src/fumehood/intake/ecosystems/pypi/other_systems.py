"""What users of other systems would install. It is fetched too where it can run here, and reported where not."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement

from fumehood.intake.ecosystems.pypi.manifest import canonical
from fumehood.intake.ecosystems.pypi.registry import Listed, PythonIndex
from fumehood.intake.ecosystems.registries import AT_ONCE, Release, gap_for_other_systems, in_parallel
from fumehood.intake.files import ARCHIVE_ERRORS, archive_members
from fumehood.model import limits
from fumehood.model.base import some
from fumehood.model.errors import RegistryError
from fumehood.model.needs import PythonNeeds
from fumehood.model.withheld import Withheld, withheld

_CODE = re.compile(r"(?i)\.(?:py[wc]?|pth|[cm]?js|sh|ps1|bat|cmd|vbs)$|\.dist-info/entry_points\.txt$|\.data/scripts/")
_COMPILED = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")
_WHEEL_SYSTEMS = ("macosx", "win", "linux", "any")
_MOST_BYTES = 200 << 20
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


class _Contents(NamedTuple):
    code: dict[str, str]
    """The name of each file that an interpreter runs, and of each dependency, by its digest."""
    is_compiled: bool


class OtherSystems:
    def __init__(self, index: PythonIndex, needs: PythonNeeds, pins: Sequence[str]) -> None:
        """`pins` are what the chamber's own system installs, each as name@version."""
        self.added: list[str] = []
        self.releases: set[Release] = set()
        self.gaps: list[Withheld] = []
        self._index = index
        self._needs = needs
        self._pins = list(pins)
        self._versions = {canonical(pin): pin.partition("@")[2] for pin in pins}
        self._needs_of = functools.cache(self._read_needs)

    def gather(self, resolve: _Resolve) -> None:
        needs, tried = self._needs, dict[str, None]()
        while found := {
            str(one.requirement): one
            for one in self._unselected((*needs.optional, *tried))
            if str(one.requirement) not in tried
        }:
            for line, one in found.items():
                tried[line] = None
                self._take(one, resolve)
        own = [f"{name}@{needs.release}" for name in needs.judged if needs.release]
        self.gaps += _wheel_gaps(self._index, (*own, *self._pins), needs.judged)

    def _unselected(self, indirect: Sequence[str]) -> Iterator[_Unselected]:
        """`indirect` are requirements that are not the artifact's own."""
        needs, platform = self._needs, self._index.platform
        direct = (*needs.requirements, *needs.build_requirements)
        major, minor, patch = platform.python
        ours = _environment(("linux", "Linux", "posix", platform.machine), f"{major}.{minor}", patch)
        systems = [_environment(system, f"{major}.{minor}", patch) for system in _SYSTEMS]
        pythons = [_environment(system, f"{major}.{other}", 0) for system in _SYSTEMS for other in _MINOR_VERSIONS]
        waiting = [(line, "", line in direct) for line in (*direct, *indirect)]
        seen = set(waiting)
        for line, extra, is_direct in waiting:
            parsed, name = Requirement(line), canonical(line)
            if _holds(parsed, [ours], extra):
                known = self._needs_of(name) if name in self._versions else ()
                more = [(one, wanted, name in needs.judged) for wanted in ("", *parsed.extras) for one in known]
                waiting += (one for one in more if one not in seen)
                seen.update(more)
            elif (by_system := _holds(parsed, systems, extra)) or (is_direct and _holds(parsed, pythons, extra)):
                parsed.marker = None
                yield _Unselected(parsed, is_direct, by_system)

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
                self.gaps.append(gap_for_other_systems(name, reason, harmless=not (one.is_direct and one.by_system)))
            return
        if not (version := self._index.newest(name, wanted.specifier)):
            return  # Nobody can install it.
        # Those who have a wheel of it never build it.
        is_usable = self._index.has_wheel(name, version) or not self._index.wheels(name, version)
        if is_usable and len(self.added) < _MOST_ADDED:
            with contextlib.suppress(RegistryError):
                pins, releases = resolve(f"{wanted},=={version}" if wanted.specifier else f"{wanted}=={version}")
                new = [pin for pin in pins if canonical(pin) not in (*self._versions, *self._needs.provided)]
                self.added += new
                self._versions |= {canonical(pin): pin.partition("@")[2] for pin in new}
                self.releases |= releases
                return
        is_ordinary = not one.is_direct or _is_compiled(self._index, name, version)
        reason = f"other systems also install {name}, which cannot be installed here"
        self.gaps.append(gap_for_other_systems(name, reason, harmless=is_ordinary))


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


def _wheel_gaps(index: PythonIndex, pins: Iterable[str], judged: Collection[str]) -> Iterator[Withheld]:
    """One release may have a different wheel for each system, and the chamber runs only one of them.

    A dependency that is compiled for us too is an ordinary one, and the rest of its builds are only named.
    """
    compiled = []
    for name, _, version in (pin.partition("@") for pin in pins):
        ours = index.release(name, version)
        others = [one for one in index.wheels(name, version) if one.filename != ours.filename]
        if not others:
            continue
        if name not in judged and not ours.filename.endswith("-any.whl") and _contents(index, ours).is_compiled:
            compiled.append(name)
        elif gap := _compare(index, name, ours, others, is_judged=name in judged):
            yield gap
    if compiled:
        reason = f"only one compiled build was run of {some(compiled)}"
        yield gap_for_other_systems("compiled dependencies", reason, harmless=True)


def _compare(
    index: PythonIndex, name: str, release: Release, others: list[Listed], *, is_judged: bool
) -> Withheld | None:
    ours, compiled = _contents(index, release), False
    is_wheel = release.filename.endswith(".whl")
    try:
        for filename, theirs in _each(index, others if is_judged else _one_for_each_system(others)):
            compiled |= theirs.is_compiled
            # A build writes a few files of its own, so a source distribution never holds them all.
            paths = [path for digest, path in theirs.code.items() if digest not in ours.code]
            if paths := [path for path in paths if is_wheel or not path.endswith("/entry_points.txt")]:
                reason = f"{filename} holds code that is not in the file that was run: {some(paths, 3)}"
                is_ordinary = theirs.is_compiled and not (is_judged or is_wheel)
                return gap_for_other_systems(name, reason, harmless=is_ordinary)
    except RegistryError as error:
        return gap_for_other_systems(name, f"the other wheels of {name} could not be compared ({error})")
    if compiled and is_judged and is_wheel and not ours.is_compiled:
        reason = f"the wheels of {name} for other systems hold compiled code, and the one that was run has none"
        return gap_for_other_systems(name, reason)
    return gap_for_other_systems(name, f"only one build of {name} was run", harmless=True) if compiled else None


def _each(index: PythonIndex, wheels: list[Listed]) -> Iterator[tuple[str, _Contents]]:
    """One for each system, and then the others for as long as their size allows."""
    first, size = _one_for_each_system(wheels), 0
    waiting = [*first, *(one for one in wheels if one not in first)]
    while waiting and size < _MOST_BYTES:
        batch, waiting = waiting[:AT_ONCE], waiting[AT_ONCE:]
        for release in in_parallel(index.fetch, batch):
            size += index.cache.size(release.digest)
            yield release.filename, _contents(index, release)


def _one_for_each_system(wheels: list[Listed]) -> list[Listed]:
    found = {system: one for one in wheels for system in _WHEEL_SYSTEMS if system in one.filename.rpartition("-")[2]}
    return list(dict.fromkeys(found.values()))


def _is_compiled(index: PythonIndex, name: str, version: str) -> bool:
    """Whether a release is machine code for other systems. One wheel tells."""
    return any(_contents(index, index.fetch(one)).is_compiled for one in index.wheels(name, version)[:1])


def _contents(index: PythonIndex, release: Release) -> _Contents:
    if note := index.cache.recall("code in", release.digest):
        return _Contents(*note.value)
    code, is_compiled = dict[str, str](), False
    with index.cache.open(release.digest) as file:
        try:
            for path, _, member in archive_members(file):
                if (head := member.read(4)).startswith(_COMPILED) and not path.endswith((".py", ".pth")):
                    is_compiled = True
                elif head and _CODE.search(path):
                    # A checkout on Windows changes the ends of lines, and nothing else.
                    text = (head + member.read(limits.MANIFEST_BYTES)).replace(b"\r\n", b"\n")
                    # The same text means more in a file that runs at every start.
                    code[hashlib.sha256(text).hexdigest() + ".pth" * path.endswith(".pth")] = path
        except ARCHIVE_ERRORS as error:
            raise RegistryError(f"{release.filename} is not a readable archive ({error})") from error
    needs = index.describe(release)
    for line in (*needs.requirements, *needs.unfetchable):
        if "extra ==" not in line:
            code[line if "://" in line else canonical(line)] = f"a dependency on {canonical(line)}"
    index.cache.remember([code, is_compiled], "code in", release.digest)
    return _Contents(code, is_compiled)
