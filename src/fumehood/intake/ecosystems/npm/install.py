"""Getting node packages into a chamber: fetched with no script run, installed offline, and then loaded."""

import json
import posixpath
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from fumehood.intake.ecosystems.interface import (
    FetchChamber,
    Folders,
    InstallSite,
    Loader,
    OpenChamber,
    Supplies,
)
from fumehood.intake.ecosystems.npm.extensions import command_for
from fumehood.intake.ecosystems.npm.manifest import FROM_REGISTRY, INSTALL_SCRIPTS
from fumehood.intake.ecosystems.registries import RELAY_URL, Registry, gap_for_other_systems
from fumehood.model.base import some
from fumehood.model.messages import Platform
from fumehood.model.needs import NodeNeeds
from fumehood.model.plan import Command, Piece
from fumehood.model.withheld import Withheld
from fumehood.syntax.data import table

_NPM_OFFLINE = ("--offline", "--no-update-notifier", "--foreground-scripts", "--install-links=false")
# Whatever the artifact's own settings, or this npm's policy, would hold back, another user's npm may run.
_NPM_REBUILD = ("npm", "rebuild", "--ignore-scripts=false", "--dangerously-allow-all-scripts=true", *_NPM_OFFLINE)
# Without one, npm would take some folder above for the project.
_ENSURE_MANIFEST = "[ -e package.json ] || echo {} > package.json"
# npm puts this folder on the PATH of scripts. The install is done, so only running things is left to imitate.
_STAND_IN = """mkdir -p node_modules/.bin && cd node_modules/.bin && { [ -e "$0" ] || cat > "$0"; } <<'END'
#!/bin/sh
case "$1" in -s|--silent) shift;; esac
case "$1" in
  ""|i|install|add) [ $# = 0 ] || shift
    for word; do case "$word" in -*) ;; *) exec npm install --no-save "$@";; esac; done; exit 0;;
  dlx) shift; exec npx --yes "$@";;
  -r|--recursive) shift; [ "$1" = run ] && shift; exec npm run --workspaces --if-present "$@";;
  exec) shift; exec "$@";;
  run) shift;;
esac
name=$1; shift
node -e 'process.exit(+!require("./package.json").scripts[process.argv[1]])' -- "$name" || exec "$name" "$@"
exec npm run "$name" -- "$@"
END
chmod +x "$0"
"""
_LOAD = """
const fs = require('fs'), url = require('url'), {createRequire} = require('module');
process.on('uncaughtException', console.error);
async function load(file) {
  const near = createRequire(file);
  if (/\\.(?:[cm]?ts|[jt]sx)$/.test(file)) await import(url.pathToFileURL(near.resolve('tsx')));
  process.argv = [process.argv[0], ''];
  if (!fs.existsSync(file) || fs.statSync(file).isDirectory()) file = near.resolve(file);
  await import(url.pathToFileURL(file));
}
const requests = new (require('net').Socket)({fd: 3, writable: false});
require('readline').createInterface({input: requests}).on('line', async line => {
  const [number, , file] = JSON.parse(line);
  const error = await load(file).then(() => '', raised => String(raised) || 'failed');
  fs.writeSync(4, `\\n#${number} ${JSON.stringify(error.slice(0, 300))}\\n`);
});
"""
LOADER = Loader(
    language="node",
    # The timer of that collector would be waited for, as if a module had set it. So would the optimising of
    # fetch's HTTP parser, which on the usual budget begins with the first reply and costs more than node's start.
    argv=("node", "--no-memory-reducer", "--wasm-tiering-budget=2000000000", "-e", _LOAD),
    # A package may offer both ES and CommonJS entries, of which this node can take only one.
    one_main_suffices=True,
)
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


def fetch(needs: NodeNeeds, registry: Registry, open_chamber: OpenChamber) -> Supplies:
    documents = {posixpath.join(one.folder, "package.json"): one.manifest for one in needs.packages}
    documents |= {"package-lock.json": needs.lock} if needs.lock else {}
    with open_chamber(registry) as chamber:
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


def folders(site: InstallSite) -> Folders:
    modules = f"{site.folder}/node_modules"
    return Folders(site.folder, f"{modules}/.bin", unwatched=(modules, f"{site.home}/.npm", "/tmp/node-compile-cache"))


def commands(needs: NodeNeeds, supplies: Supplies, site: InstallSite, _: Platform) -> Iterator[Command]:
    pieces = []
    for package in supplies.with_scripts:
        own = package.rpartition("@")[0] == site.artifact_name
        pieces.append(Piece(argv=(*_NPM_REBUILD, "--", package), own=own, optional=package in supplies.optional))
    pieces += (Piece(argv=_npm_run(script), own=True) for script in INSTALL_SCRIPTS if needs.packages)
    yield Command(argv=("sh", "-c", _ENSURE_MANIFEST))
    yield from (Command(argv=("sh", "-c", _STAND_IN, name)) for name in needs.managers)
    yield from (Command(argv=command_for(one)) for one in needs.extensions)
    # With no arguments, `rebuild` runs the install scripts of the root and of every dependency.
    yield Command(argv=_NPM_REBUILD, pieces=tuple(pieces))
    yield from (Command(argv=_npm_run(script)) for script in needs.scripts)


def _npm_run(script: str) -> tuple[str, ...]:
    """That script alone, without its `pre` and `post`."""
    return ("npm", "run", script, "--if-present", "--ignore-scripts", *_NPM_OFFLINE)


def _npm_install(chamber: FetchChamber, documents: Mapping[str, object]) -> set[str]:
    """Returns the paths in the lock at which a package lies."""
    chamber.put({path: json.dumps(one).encode() for path, one in documents.items()})
    installed = chamber.run(_NPM_INSTALL)
    if installed.code and "ERESOLVE" in installed.printed:
        installed = chamber.run((*_NPM_INSTALL, "--legacy-peer-deps"))
    installed.require("npm", noise="npm error|A complete log.*")
    return set(chamber.run(("node", "-e", _LIST_PRESENT)).stdout.split("\n"))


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
            yield gap_for_other_systems(name, f"others may also install {name}, which could not be installed here")
        if builds := [_name_at(path) for path in self._limited if path not in self.wanted and path not in present]:
            reason = f"the builds for other systems were not run: {some(builds, 3)}"
            yield gap_for_other_systems("compiled packages", reason, harmless=True)
