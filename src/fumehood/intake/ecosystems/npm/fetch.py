"""Fetching the node_modules folders, with no script run."""

import json
import posixpath
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from fumehood.intake.ecosystems.installing import (
    OTHER_SYSTEMS,
    READ_IT_YOURSELF,
    FetchChamber,
    FetchTools,
    Supplies,
    require,
)
from fumehood.intake.ecosystems.npm.manifest import FROM_REGISTRY
from fumehood.intake.ecosystems.registries import RELAY_URL, Registry
from fumehood.model.base import some
from fumehood.model.needs import NodeNeeds
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.data import table

# Scripts are off; with no shell and no git, a bug in that switch could still run nothing.
_NPM_INSTALL = (
    *("npm", "install", "--ignore-scripts", "--script-shell=/bin/false", "--git=/bin/false"),
    *(f"--registry={RELAY_URL}/", "--omit-lockfile-registry-resolved", "--fetch-retries=0", "--maxsockets=12"),
    *("--no-audit", "--no-fund", "--no-update-notifier", "--install-links=false", "--loglevel=error"),
)
_LIST_PRESENT = """for (const path in require('./package-lock.json').packages)
  if (fs.existsSync(`./${path}/package.json`)) console.log(path)"""
_SYSTEM = frozenset(("os", "cpu", "libc"))
_NEEDS = ("dependencies",)
_ANY_NEED = (*_NEEDS, "optionalDependencies", "peerDependencies")
_MOST_ADDED = 20


def asked_for(needs: NodeNeeds) -> Iterator[str]:
    sections = (value for one in needs.packages for key, value in one.manifest.items() if key.endswith("ependencies"))
    return (name for one in sections for name, wanted in table(one).items() if not wanted.startswith("file:"))


def fetch(needs: NodeNeeds, registry: Registry, tools: FetchTools) -> Supplies:
    documents = {posixpath.join(one.folder, "package.json"): one.manifest for one in needs.packages}
    documents |= {"package-lock.json": needs.lock} if needs.lock else {}
    with tools.chamber(registry) as chamber:
        present = _npm_install(chamber, documents)
        lock = json.loads(chamber.run(["cat", "package-lock.json"]).stdout or "{}")
        left_out = LeftOut(locked := lock.get("packages", {}), present, needs.guessed)
        if left_out.wanted:
            present = _npm_install(chamber, {"package-lock.json": lock | {"packages": left_out.unlimited()}})
        # npm's summary of the folder describes the stand-in manifests, and would hide the real ones' scripts.
        chamber.run(["rm", "-f", "node_modules/.package-lock.json"])
        tree = chamber.take([posixpath.normpath(f"{one.folder}/node_modules") for one in needs.packages])
    installed = {path: one for path, one in locked.items() if "node_modules/" in path}
    packages = {f"{_name_at(path)}@{one.get('version', '*')}": one for path, one in installed.items()}
    optional = (pair for one in installed.values() for pair in table(one.get("optionalDependencies")).items())
    asked = table(needs.packages[0].manifest.get("optionalDependencies"))
    return Supplies(
        tree,
        list(packages),
        with_scripts=[name for name, one in packages.items() if one.get("hasInstallScript")],
        unfetched=[f"{name}@{wanted}" for name, wanted in optional if not FROM_REGISTRY.fullmatch(str(wanted))],
        optional=[name for name, one in packages.items() if one.get("optional")],
        without=[name for name in asked if f"node_modules/{name}" not in locked],
        gaps=[gap.model_dump() for gap in left_out.gaps(present)],
    )


def _npm_install(chamber: FetchChamber, documents: Mapping[str, object]) -> set[str]:
    """Returns the paths in the lock at which a package lies."""
    chamber.put({path: json.dumps(one).encode() for path, one in documents.items()})
    installed = chamber.run(_NPM_INSTALL)
    if installed.code and "ERESOLVE" in installed.printed:
        installed = chamber.run((*_NPM_INSTALL, "--legacy-peer-deps"))
    require(installed, "npm", noise="npm error|A complete log.*")
    return set(chamber.run(("node", "-e", _LIST_PRESENT)).stdout.decode(errors="replace").split("\n"))


def _name_at(path: str) -> str:
    return path.rpartition("node_modules/")[2]


class LeftOut:
    """The optional packages that npm leaves out here, because they are made for another system or another node."""

    def __init__(
        self, locked: Mapping[str, dict[str, Any]], present: Collection[str], guessed: Collection[str]
    ) -> None:
        """`locked` are the entries of the lock that npm wrote, by path. `present` are the paths that it filled."""
        self._locked = locked
        absent = [path for path in locked if "node_modules/" in path and path not in present]
        # One that a text only names, and that wants a newer node, is reported with the text's other packages.
        unfit = [path for path in absent if _name_at(path) in guessed and not _SYSTEM & locked[path].keys()]
        with_those = self._with_all_needs(unfit, _ANY_NEED)
        absent = [path for path in absent if _name_at(path) not in with_those]
        built_here = {_name_at(path) for path in present if _SYSTEM & locked.get(path, {}).keys()}
        # A compiled package lists one build for each system, of which ours was installed.
        families = (table(one.get("optionalDependencies")) for one in locked.values())
        self._builds = {name for family in families if built_here & family.keys() for name in family}
        self._limited = [path for path in absent if {*_SYSTEM, "engines"} & locked[path].keys()]
        self.wanted = [
            path
            for path in self._limited
            if locked[path].get("hasInstallScript")
            or (_name_at(path) not in self._builds and _SYSTEM & locked[path].keys())
        ]
        # A package that has no limit of its own is left out with one that it needs.
        needed = {name for path in absent for name in self._needs(path)}
        for_others = {_name_at(path) for path in self._limited if _SYSTEM & locked[path].keys()} - self._builds
        tops = (path for path in absent if path not in self.wanted and _name_at(path) not in needed)
        self.wanted += (path for path in tops if for_others & self._with_all_needs([path]))

    def _needs(self, path: str, kinds: Collection[str] = _NEEDS) -> list[str]:
        return [name for kind in kinds for name in table(self._locked[path].get(kind))]

    def _with_all_needs(self, paths: Collection[str], kinds: Collection[str] = _NEEDS) -> set[str]:
        names, new = set[str](), {_name_at(path) for path in paths}
        while new:
            names |= new
            new = {name for path in self._locked if _name_at(path) in new for name in self._needs(path, kinds)} - names
        return names

    def unlimited(self) -> dict[str, dict[str, Any]]:
        """The entries with which npm installs those that are wanted too."""
        chosen, limits = self._with_all_needs(self.wanted[:_MOST_ADDED]), (*_SYSTEM, "engines")
        return {
            path: {key: value for key, value in one.items() if _name_at(path) not in chosen or key not in limits}
            for path, one in self._locked.items()
        }

    def gaps(self, present: Collection[str]) -> Iterator[Withheld]:
        for name in (_name_at(path) for path in self.wanted if path not in present):
            yield withheld(
                OTHER_SYSTEMS,
                name,
                f"others may also install {name}, which could not be installed here",
                READ_IT_YOURSELF,
            )
        if builds := [_name_at(path) for path in self._limited if path not in self.wanted and path not in present]:
            reason = f"the builds for other systems were not run: {some(builds, 3)}"
            yield withheld(OTHER_SYSTEMS, "compiled packages", reason, harmless=True)
