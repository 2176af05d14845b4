"""The code that pnpm and Yarn load from a project. npm does the install, and would never load it."""

import contextlib
import posixpath
from collections.abc import Iterator
from typing import Any

from fumehood.intake.ecosystems.npm.registry import read_npmrc
from fumehood.intake.ecosystems.source_reader import line_pairs
from fumehood.intake.files import Files, at_and_above
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.model.needs import Extension
from fumehood.syntax.data import items, parse_yaml, strings, table

_PNPMFILES = (".pnpmfile.cjs", ".pnpmfile.mjs")
# What a hook asks for that npm did not install was not run, so the install must not pass for whole.
_PNPMFILE = r"""
const fs = require('fs'), path = require('path'), context = {log() {}};
const kinds = ['dependencies', 'optionalDependencies', 'devDependencies'];
const declared = one => Object.assign({}, ...kinds.map(kind => one[kind]));
const under = top => !fs.existsSync(top) ? [] : fs.readdirSync(top).filter(name => name[0] != '.')
  .flatMap(name => name[0] == '@' ? under(`${top}/${name}`) : [`${top}/${name}`]);
const stop = why => { console.error(`Error: ${process.argv[1]} ${why}`); process.exitCode = 1 };
import(require('url').pathToFileURL(path.resolve(process.argv[1]))).then(async loaded => {
  const file = {...loaded, ...loaded.default}, hooks = file.hooks || {};
  const config = {registries: {}, rawConfig: {}, overrides: {}, patchedDependencies: {}};
  const updated = JSON.stringify(await hooks.updateConfig?.(config) || {});
  if (/:\/\/|"(?:npm|file|link|git\w*):|\.patch"/.test(updated)) stop('takes packages from elsewhere');
  const lock = () => ({lockfileVersion: '9.0', importers: {'.': {specifiers: {}, dependencies: {}}}, packages: {}});
  const options = {wantedLockfile: lock(), currentLockfile: lock(), lockfileDir: process.cwd(), registries: {}};
  await hooks.preResolution?.(options, {info() {}, warn() {}});
  const folders = ['.'], manifests = [];
  for (const folder of folders) {
    if (fs.existsSync(`${folder}/package.json`)) manifests.push(JSON.parse(fs.readFileSync(`${folder}/package.json`)));
    if (!fs.lstatSync(folder).isSymbolicLink()) folders.push(...under(`${folder}/node_modules`));
  }
  const installed = new Set(manifests.map(one => one.name));
  for (const manifest of manifests) {
    for (const kind of [...kinds, 'peerDependencies']) manifest[kind] ||= {};
    const before = declared(manifest), after = declared(await hooks.readPackage?.(manifest, context) || manifest);
    for (const [name, wanted] of Object.entries(after))
      if (wanted !== before[name] && (!installed.has(name) || /[:\/]/.test(wanted)))
        stop(`adds ${name}, which was not installed`);
  }
  if (/"(?:tarball|repo|directory)"/.test(JSON.stringify(await hooks.afterAllResolved?.(lock(), context) || {})))
    stop('takes packages from elsewhere');
  if (hooks.fetchers || hooks.importPackage || file.fetchers || file.resolvers) stop('fetches packages in its own way');
});
"""
# Yarn's own modules and objects are stood in for by one that takes any use.
_YARN_PLUGIN = r"""
const any = new Proxy(function () {}, {
  get: (_, key) => key === 'then' ? undefined : key === Symbol.iterator ? function* () {}
    : key === Symbol.toPrimitive ? () => process.cwd() : key === 'cwd' ? process.cwd() : any,
  apply: () => any, construct: () => any, set: () => true});
import(require('url').pathToFileURL(require('path').resolve(process.argv[1]))).then(async loaded => {
  const {factory} = {...loaded, ...loaded.default};
  const made = await factory(name => require('module').isBuiltin(name) ? require(name) : any);
  const plugin = made.default || made;
  for (const hook of Object.values(plugin.hooks || {})) {
    const result = await hook(any, any, any, any, any);
    if (typeof result === 'function') await result();
  }
  if (plugin.fetchers?.length || plugin.resolvers?.length) {
    console.error(`Error: ${process.argv[1]} fetches packages in its own way`); process.exitCode = 1;
  }
});
"""
# Offline, Yarn could only finish an install of nothing. It gets a copy, since it would remove node_modules.
_YARN = r"""set -e
program=$(realpath -- "$0"); copy=$(mktemp -d); trap 'rm -rf "$copy"' EXIT
tar -c --exclude=node_modules --exclude=./.git --exclude=./yarn.lock . | tar -x -C "$copy"; cd "$copy"; : > yarn.lock
node -e 'const fs = require("fs"), all = JSON.parse(fs.readFileSync("package.json", "utf8"));
  for (const key in all) if (/ependencies|^(workspaces|scripts|resolutions|engines)$/.test(key)) delete all[key];
  fs.writeFileSync("package.json", JSON.stringify(all))'
export YARN_IGNORE_PATH=1 YARN_ENABLE_TELEMETRY=0 YARN_ENABLE_IMMUTABLE_INSTALLS=0
case "$program" in *.js|*.cjs|*.mjs) node "$program" install;; *) "$program" install;; esac
"""


def find_extensions(files: Files, folder: str) -> Iterator[Extension]:
    """The code that pnpm and Yarn load from the project whenever they start."""
    npmrc = read_npmrc(files.text(f"{folder}/.npmrc"), {})
    workspace = yaml_settings(files, f"{folder}/pnpm-workspace.yaml")
    named = [npmrc.get("pnpmfile"), npmrc.get("global-pnpmfile"), workspace.get("globalPnpmfile")]
    named += items(workspace.get("pnpmfile")) or [workspace.get("pnpmfile")]
    usual = [name for name in _PNPMFILES if files.inside(folder, name) in files.names]
    wanted = [("pnpmfile", folder, path) for path in (*usual, *strings(named))]
    for above in at_and_above(folder):
        yarnrc = yaml_settings(files, f"{above}/.yarnrc.yml")
        classic = dict(line_pairs(files.text(f"{above}/.yarnrc")))
        programs = strings([yarnrc.get("yarnPath"), classic.get("yarn-path")])
        plugins = strings([table(one).get("path", one) for one in items(yarnrc.get("plugins"))])
        # The project's own Yarn loads its plugins itself.
        wanted += [("yarn", above, path) for path in programs] or [("yarn plugin", above, path) for path in plugins]
        if programs and above == folder:
            for path in plugins:
                _is_there(files, above, path)
    for kind, base, path in dict.fromkeys(wanted):
        if _is_there(files, base, path):
            relative = posixpath.relpath(f"/{files.inside(base, path)}", f"/{folder}")
            yield Extension.model_validate({"kind": kind, "path": untrusted(relative)})


def _is_there(files: Files, base: str, path: str) -> bool:
    if files.inside(base, path) not in files.names:
        reason = f"the package manager would run {path}, which is not among the files"
        files.withhold("install", path, reason, "scan the project with that file in place")
        return False
    return True


def command_for(extension: Extension) -> tuple[str, ...]:
    path = f"./{extension.path}"
    if extension.kind == "yarn":
        return ("sh", "-c", _YARN, path)
    return ("node", "-e", _PNPMFILE if extension.kind == "pnpmfile" else _YARN_PLUGIN, path)


def yaml_settings(files: Files, path: str) -> dict[str, Any]:
    with contextlib.suppress(InputError):  # The reader of settings reports it.
        return table(parse_yaml(files.text(path), path)[0]) if files.read(path) else {}
    return {}
