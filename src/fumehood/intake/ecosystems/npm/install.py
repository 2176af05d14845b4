"""Installing node packages offline, and loading what was installed."""

from collections.abc import Iterator

from fumehood.intake.ecosystems.installing import Folders, Installation, InstallSite, Supplies
from fumehood.intake.ecosystems.interface import Loader
from fumehood.intake.ecosystems.npm.extensions import command_for
from fumehood.intake.ecosystems.npm.manifest import INSTALL_SCRIPTS
from fumehood.model.needs import NodeNeeds
from fumehood.model.plan import Command, Piece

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


def folders(site: InstallSite) -> Folders:
    modules = f"{site.folder}/node_modules"
    return Folders(site.folder, f"{modules}/.bin", unwatched=(modules, f"{site.home}/.npm", "/tmp/node-compile-cache"))


def commands(needs: NodeNeeds, supplies: Supplies, installation: Installation) -> Iterator[Command]:
    pieces = []
    for package in supplies.with_scripts:
        own = package.rpartition("@")[0] == installation.artifact.name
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
