"""The Python requirements that a marker keeps from the chamber, and that some other user would install."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement

from fumehood.intake.ecosystems.pypi.needs import canonical
from fumehood.model.messages import Platform

_SYSTEM_KEYS = ("sys_platform", "platform_system", "os_name", "platform_machine")
_SYSTEMS = (
    *(("linux", "Linux", "posix", machine) for machine in ("x86_64", "aarch64")),
    *(("darwin", "Darwin", "posix", machine) for machine in ("arm64", "x86_64")),
    *(("win32", "Windows", "nt", machine) for machine in ("AMD64", "ARM64")),
)
_MINOR_VERSIONS = range(9, 20)


class Unselected(NamedTuple):
    requirement: Requirement
    """Without its marker."""
    is_direct: bool
    """Whether the artifact itself asks for it."""
    by_system: bool
    """Whether another system selects it, and not only another version of Python."""


def unselected(
    requirements: Sequence[str],
    indirect: Sequence[str],
    needs_of: Callable[[str], Sequence[str]],
    judged: Collection[str],
    platform: Platform,
) -> Iterator[Unselected]:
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
            yield Unselected(parsed, is_direct, by_system)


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
