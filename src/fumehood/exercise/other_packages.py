"""The optional npm packages that npm leaves out here, because they are made for another system or another node."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from fumehood.exercise.other_wheels import REMEDY, STEP
from fumehood.model.base import some
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.data import table

_SYSTEM = frozenset(("os", "cpu", "libc"))
_NEEDS = ("dependencies",)
_ANY_NEED = (*_NEEDS, "optionalDependencies", "peerDependencies")
_MOST_ADDED = 20


def name_at(path: str) -> str:
    return path.rpartition("node_modules/")[2]


class LeftOut:
    def __init__(
        self, locked: Mapping[str, dict[str, Any]], present: Collection[str], guessed: Collection[str]
    ) -> None:
        """`locked` are the entries of the lock that npm wrote, by path. `present` are the paths that it filled."""
        self._locked = locked
        absent = [path for path in locked if "node_modules/" in path and path not in present]
        # One that a text only names, and that wants a newer node, is reported with the text's other packages.
        unfit = [path for path in absent if name_at(path) in guessed and not _SYSTEM & locked[path].keys()]
        with_those = self._with_all_needs(unfit, _ANY_NEED)
        absent = [path for path in absent if name_at(path) not in with_those]
        built_here = {name_at(path) for path in present if _SYSTEM & locked.get(path, {}).keys()}
        # A compiled package lists one build for each system, of which ours was installed.
        families = (table(one.get("optionalDependencies")) for one in locked.values())
        self._builds = {name for family in families if built_here & family.keys() for name in family}
        self._limited = [path for path in absent if {*_SYSTEM, "engines"} & locked[path].keys()]
        self.wanted = [
            path
            for path in self._limited
            if locked[path].get("hasInstallScript")
            or (name_at(path) not in self._builds and _SYSTEM & locked[path].keys())
        ]
        # A package that has no limit of its own is left out with one that it needs.
        needed = {name for path in absent for name in self._needs(path)}
        for_others = {name_at(path) for path in self._limited if _SYSTEM & locked[path].keys()} - self._builds
        tops = (path for path in absent if path not in self.wanted and name_at(path) not in needed)
        self.wanted += (path for path in tops if for_others & self._with_all_needs([path]))

    def _needs(self, path: str, kinds: Collection[str] = _NEEDS) -> list[str]:
        return [name for kind in kinds for name in table(self._locked[path].get(kind))]

    def _with_all_needs(self, paths: Collection[str], kinds: Collection[str] = _NEEDS) -> set[str]:
        names, new = set[str](), {name_at(path) for path in paths}
        while new:
            names |= new
            new = {name for path in self._locked if name_at(path) in new for name in self._needs(path, kinds)} - names
        return names

    def unlimited(self) -> dict[str, dict[str, Any]]:
        """The entries with which npm installs those that are wanted too."""
        chosen, limits = self._with_all_needs(self.wanted[:_MOST_ADDED]), (*_SYSTEM, "engines")
        return {
            path: {key: value for key, value in one.items() if name_at(path) not in chosen or key not in limits}
            for path, one in self._locked.items()
        }

    def gaps(self, present: Collection[str]) -> Iterator[Withheld]:
        for name in (name_at(path) for path in self.wanted if path not in present):
            yield withheld(STEP, name, f"others may also install {name}, which could not be installed here", REMEDY)
        if builds := [name_at(path) for path in self._limited if path not in self.wanted and path not in present]:
            reason = f"the builds for other systems were not run: {some(builds, 3)}"
            yield withheld(STEP, "compiled packages", reason, harmless=True)
