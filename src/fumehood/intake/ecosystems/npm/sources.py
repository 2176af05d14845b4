"""Where a folder has npm, Yarn, pnpm or Bun take packages from."""

import contextlib
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fumehood.intake.ecosystems.npm.extensions import find_extensions, yaml_settings
from fumehood.intake.ecosystems.npm.locks import NodeLocks
from fumehood.intake.ecosystems.npm.manifest import FROM_REGISTRY
from fumehood.intake.ecosystems.npm.settings import read_npmrc
from fumehood.intake.ecosystems.source_reader import (
    REGISTRY,
    Locate,
    Pairs,
    SourceReader,
    line_pairs,
    locked,
    plain_pairs,
    source,
)
from fumehood.intake.files import Files
from fumehood.model.errors import InputError
from fumehood.model.needs import NodeNeeds, PackageSource
from fumehood.syntax.data import parse_toml, parse_yaml, strings, table


class NodeSources(SourceReader[NodeNeeds]):
    installers = ("npx", "bunx", "pnpx", "npm", "pnpm", "yarn", "bun", "deno")
    prefixes = ("npm_config_", "pnpm_config_", "yarn_", "bun_config_")
    settings_files = (".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml")

    def pairs(self, path: str, text: str) -> Pairs:
        if path.endswith((".yml", ".yaml")):
            return _yaml_pairs(table(parse_yaml(text, path)[0]))
        if path.endswith(".toml"):
            return _bun_pairs(table(parse_toml(text, path).get("install")))
        return line_pairs(text) if posixpath.basename(path) == ".yarnrc" else read_npmrc(text, {}).items()

    def in_setting(self, name: str, value: str, named_in: str, locate: Locate) -> Iterator[PackageSource]:
        if registry := REGISTRY.fullmatch(name):
            yield source("npm", named_in, value, f"{registry[1]}/" if registry[1] else "", is_registry=True)
        elif name == "tag" and value != "latest":
            yield source("npm", named_in, f"the releases tagged {value}")

    def in_install(self, needs: NodeNeeds | None, folder: str, around: Sequence[str]) -> Iterator[PackageSource]:
        if needs and needs.packages:
            for one in around:
                yield from self.in_folders(one)
            yield from NodeLocks(self.files, folder, needs).sources()
            with contextlib.suppress(InputError):  # No installer can read it either.
                yield from _replacements(self.files, folder)

    def in_published(self, needs: NodeNeeds) -> Iterator[PackageSource]:
        return NodeLocks(self.files, ".", needs).sources(published=True)

    def with_extensions(self, needs: NodeNeeds | None, folder: str) -> NodeNeeds | None:
        is_package = self.files.inside(folder, "package.json") in self.files.names
        if is_package and (found := tuple(find_extensions(self.files, folder))):
            return (needs or NodeNeeds()).model_copy(update={"extensions": found})
        return needs

    def package_name(self, word: str) -> str:
        return re.sub(r"(?<=.)@.*", "", word)


def _replacements(files: Files, folder: str) -> Iterator[PackageSource]:
    """The packages that are swapped, patched or added, whatever their dependents ask for."""
    path, workspace, yarnrc = (
        posixpath.normpath(f"{folder}/{name}") for name in ("package.json", "pnpm-workspace.yaml", ".yarnrc.yml")
    )
    manifest = files.json(path)
    manager, _, wanted = str(manifest.get("packageManager")).partition("@")
    if "://" in wanted:
        yield locked("npm", path, wanted, manager)
    sections = ((path, manifest), (path, table(manifest.get("pnpm"))))
    for named_in, section in (
        *sections,
        (workspace, yaml_settings(files, workspace)),
        (yarnrc, yaml_settings(files, yarnrc)),
    ):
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


def _yaml_pairs(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield from plain_pairs(settings)
    for scope, one in table(settings.get("npmScopes")).items():
        yield from ((f"@{scope}:registry", url) for url in strings([table(one).get("npmRegistryServer")]))
    for scope, url in table(settings.get("registries")).items():
        yield f"{scope}:registry" if scope.startswith("@") else "registry", str(url)


def _bun_pairs(install: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    scopes = {f"@{scope.lstrip('@')}:registry": one for scope, one in table(install.get("scopes")).items()}
    for name, value in ({"registry": install.get("registry"), "cache": install.get("cache")} | scopes).items():
        yield from ((name, one) for one in strings([value, table(value).get("url"), table(value).get("dir")]))
