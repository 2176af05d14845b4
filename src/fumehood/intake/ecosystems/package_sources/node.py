"""What a folder has Yarn, pnpm or Bun do to its dependencies, which npm would not."""

import contextlib
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from fumehood.intake.ecosystems.npm.needs import FROM_REGISTRY
from fumehood.intake.ecosystems.npm.npmrc import read_npmrc
from fumehood.intake.ecosystems.package_sources.addresses import locked, source
from fumehood.intake.ecosystems.package_sources.settings import at_and_above, line_pairs
from fumehood.intake.files import Files
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.model.needs import Extension, PackageSource
from fumehood.syntax.data import items, parse_yaml, strings, table

_PNPMFILES = (".pnpmfile.cjs", ".pnpmfile.mjs")


def _yaml(files: Files, path: str) -> dict[str, Any]:
    with contextlib.suppress(InputError):  # The reader of settings reports it.
        return table(parse_yaml(files.text(path), path)[0]) if files.read(path) else {}
    return {}


def replacements(files: Files, folder: str) -> Iterator[PackageSource]:
    """The packages that are swapped, patched or added, whatever their dependents ask for."""
    path, workspace, yarnrc = (
        posixpath.normpath(f"{folder}/{name}") for name in ("package.json", "pnpm-workspace.yaml", ".yarnrc.yml")
    )
    manifest = files.json(path)
    manager, _, wanted = str(manifest.get("packageManager")).partition("@")
    if "://" in wanted:
        yield locked("npm", path, wanted, manager)
    sections = ((path, manifest), (path, table(manifest.get("pnpm"))))
    for named_in, section in (*sections, (workspace, _yaml(files, workspace)), (yarnrc, _yaml(files, yarnrc))):
        for key in ("overrides", "resolutions"):
            is_followed = section is manifest and key == "overrides"
            waiting = list(table(section.get(key)).items())
            for name, one in waiting:
                waiting += ((name if inner == "." else inner, value) for inner, value in table(one).items())
                if not isinstance(one, str) or one.startswith(("$", "workspace:", "catalog:")):
                    continue
                is_alias = one.startswith("npm:") and not re.match(r"npm:[\d^~<>=*]", one)
                if not FROM_REGISTRY.fullmatch(one.removeprefix("npm:") if not is_alias else one) or (
                    is_alias and not is_followed
                ):
                    yield locked("npm", named_in, one, name)
        for name, patch in table(section.get("patchedDependencies")).items():
            yield locked("npm", named_in, f"a copy that {patch} changes", name)
        for name in table(section.get("configDependencies")):
            yield locked("npm", named_in, "the registry, as a plugin of pnpm's", name)
        for added in map(table, table(section.get("packageExtensions")).values()):
            for name, one in (table(added.get("dependencies")) | table(added.get("optionalDependencies"))).items():
                if FROM_REGISTRY.fullmatch(str(one)) and not str(one).startswith("npm:"):
                    yield source("npm", named_in, "the registry, as an added dependency", name, unless_fetched=True)
                else:
                    yield locked("npm", named_in, one, name)


def extensions(files: Files, folder: str) -> Iterator[Extension]:
    """The code that pnpm and Yarn load from the project whenever they start."""
    npmrc, workspace = read_npmrc(files.text(f"{folder}/.npmrc"), {}), _yaml(files, f"{folder}/pnpm-workspace.yaml")
    named = [npmrc.get("pnpmfile"), npmrc.get("global-pnpmfile"), workspace.get("globalPnpmfile")]
    named += items(workspace.get("pnpmfile")) or [workspace.get("pnpmfile")]
    usual = [name for name in _PNPMFILES if files.inside(folder, name) in files.names]
    wanted = [("pnpmfile", folder, path) for path in (*usual, *strings(named))]
    for above in at_and_above(folder):
        yarnrc = _yaml(files, f"{above}/.yarnrc.yml")
        classic = dict(line_pairs(files.text(f"{above}/.yarnrc")))
        programs = strings([yarnrc.get("yarnPath"), classic.get("yarn-path")])
        plugins = strings([table(one).get("path", one) for one in items(yarnrc.get("plugins"))])
        # The project's own Yarn loads its plugins itself.
        wanted += [("yarn", above, path) for path in programs] or [("yarn plugin", above, path) for path in plugins]
        if not programs or above != folder:
            continue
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
