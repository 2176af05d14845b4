"""The servers in a bundle's manifest.json or a registry's server.json, with the settings that each asks for."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fumehood.intake.parts.configs.client_entries import container_entries
from fumehood.intake.parts.configs.declaration import Declaration, Setting, scalar
from fumehood.model.marks import MADE_UP_HOST, PROJECT
from fumehood.syntax.data import Keys, items, strings, table
from fumehood.syntax.names import is_secret_name, snake_case

FOLDER_NAME = re.compile(
    r"(?:^|_)(?:dirs?|director(?:y|ies)|folders?|root|workspace|(?:vault|repo|repository|project)(?:_path)?)$"
)
_BY_TYPE = {"directory": PROJECT, "file": f"{PROJECT}/README.md", "boolean": "false"}
_BY_NAME = (
    (FOLDER_NAME, PROJECT),
    (re.compile(r"(?:db|database|file)_path$|(?:^|_)file$"), f"{PROJECT}/data"),
    (re.compile(r"(?:^|_)paths?$"), PROJECT),
    (re.compile(r"(?:^|_)(?:url|uri|endpoint)$"), f"https://{MADE_UP_HOST}"),
    (re.compile(r"(?:^|_)(?:host|hostname|domain)$"), MADE_UP_HOST),
    (re.compile(r"(?:^|_)port$"), "8080"),
    (re.compile(r"(?:^|_)e?mail$"), "team@internal.test"),
)
_OTHERWISE = {"number": "10", "filepath": PROJECT}

_BUNDLE_RUNNERS = {"node": ["node"], "python": ["python3"], "uv": ["uv", "run"], "binary": []}
_SYSTEMS = ("linux", "darwin", "win32")

_PACKAGE_RUNNERS = {"npm": ("npx", "@"), "pypi": ("uvx", "==")}
# Anything else is a placeholder that a release fills in.
_VERSION = re.compile(r"(?!0\.0\.0)\d[\w.+!-]*")
_VARIABLE = re.compile(r"(?<!\$)\{([\w-]+)\}")


def is_bundle(document: object) -> bool:
    return bool({"mcp_config", "entry_point"} & table(document, "server").keys())


def bundle_entry_point(document: object) -> str:
    return scalar(table(document, "server").get("entry_point")).replace("\\", "/")


def bundle_entry(document: object) -> Iterator[Declaration]:
    """A bundle that is not meant for Linux is tried all the same, unless it is a compiled program."""
    manifest = table(document)
    server, name = table(manifest.get("server")), scalar(manifest.get("name") or "server")
    platforms = strings(table(manifest.get("compatibility")).get("platforms")) or _SYSTEMS
    kind, config = scalar(server.get("type")), table(server.get("mcp_config"))
    if kind == "binary" and "linux" not in platforms:
        reason = f"it is a program for {' and '.join(platforms)}, and a chamber runs Linux"
        yield Declaration(name, ("server",), skipped=reason)
        return
    system = next((one for one in _SYSTEMS if one in platforms), "linux")
    yield from _for_system(manifest, name, system)
    # Most bundles run on macOS, so what it is told to start there counts too.
    on_macos = table(config, "platform_overrides", "darwin")
    if on_macos and system != "darwin" and "darwin" in platforms and kind != "binary":
        yield from _for_system(manifest, f"{name} (macOS)", "darwin")


def _for_system(manifest: dict[str, object], name: str, system: str) -> Iterator[Declaration]:
    server = table(manifest.get("server"))
    kind, config = scalar(server.get("type")), table(server.get("mcp_config"))
    override = table(config, "platform_overrides", system)
    config = config | override | {"env": table(config.get("env")) | table(override.get("env"))}
    if not config.get("command") and kind in _BUNDLE_RUNNERS and bundle_entry_point(manifest):
        config |= {"command": [*_BUNDLE_RUNNERS[kind], f"${{__dirname}}/{bundle_entry_point(manifest)}"], "args": []}
    described = table(manifest.get("user_config"))
    for declared in container_entries((), {name: config}, user_settings(described)):
        words = tuple(one for word in declared.words for one in _spread(word, described))
        yield replace(declared, keys=("server",), words=words)


def _spread(word: str, described: dict[str, object]) -> list[str]:
    """A setting with several values becomes several arguments. The one decoy stands for any number of folders."""
    setting = table(described.get(word.removeprefix("${user_config.").removesuffix("}")))
    if not word.startswith("$") or not setting.get("multiple") or setting.get("type") == "directory":
        return [word]
    is_asked = setting.get("required") or setting.get("sensitive")
    return list(map(scalar, items(setting.get("default")))) or ([word] if is_asked else [])


def is_registry_entry(document: object) -> bool:
    entry = _plain(table(document).get("server") or document)
    listed = (*items(entry.get("packages")), *items(entry.get("remotes")))
    signs = {"registry_type", "registry_name", "identifier", "url"}
    return "name" in entry and any(signs & _plain(one).keys() for one in listed)


def registry_entries(document: object, own_command: tuple[str, ...] = ()) -> Iterator[Declaration]:
    """With an `own_command`, that starts the server, and the first package only says how to set it up."""
    top: Keys = ("server",) if table(document).get("server") else ()
    entry = _plain(table(document).get("server") or document)
    name = scalar(entry.get("name")).rpartition("/")[2]
    packages = list(enumerate(map(_plain, items(entry.get("packages")))))
    if own_command:
        runnable = [one for one in packages if _registry(one[1]) in _PACKAGE_RUNNERS]
        packages = sorted(runnable, key=lambda one: bool(_plain(one[1].get("transport")).get("url")))[:1]
    for index, package in packages:
        label = f"{name} ({_registry(package)})" if len(packages) > 1 else name
        yield _Package(package).declaration(label, (*top, "packages", index), own_command)
    for index, remote in enumerate(() if own_command else map(_plain, items(entry.get("remotes")))):
        reader = _Package(remote)
        label, url = f"{name} (remote)" if packages else name, scalar(remote.get("url")) or "?"
        headers = reader.named("headers")
        yield Declaration(label, (*top, "remotes", index), url=url, headers=headers, settings=reader.asked)


def _plain(value: object) -> dict[str, Any]:
    """A server.json is in its present spelling, or the older one in snake case."""
    return {snake_case(key): one for key, one in table(value).items()}


def _registry(package: dict[str, Any]) -> str:
    return scalar(package.get("registry_type") or package.get("registry_name")).lower()


class _Package:
    def __init__(self, package: dict[str, Any]) -> None:
        self._package = package
        self.asked: dict[str, Setting] = {}

    def declaration(self, name: str, keys: Keys, own_command: tuple[str, ...]) -> Declaration:
        package, registry = self._package, _registry(self._package)
        env, identifier = self.named("environment_variables"), scalar(package.get("identifier") or package.get("name"))
        if not (registry and identifier):
            return Declaration(name, keys, problem="a package needs a registryType and an identifier")
        if registry not in _PACKAGE_RUNNERS:
            advice = "download the bundle and scan that" if registry == "mcpb" else "scan its source instead"
            reason = f"it is a package of type {registry}, which is not fetched: {advice}"
            return Declaration(name, keys, env=env, settings=self.asked, skipped=reason)
        words = (*(own_command or self._runner(registry, identifier)), *self._arguments("package_arguments"))
        written = scalar(_plain(package.get("transport")).get("url"))
        url = _VARIABLE.sub(lambda found: self._in_url(found[1], env), written)
        return Declaration(name, keys, words, env, url=url, settings=self.asked)

    def _runner(self, registry: str, identifier: str) -> list[str]:
        runner, sign = _PACKAGE_RUNNERS[registry]
        version = scalar(self._package.get("version"))
        spec = f"{identifier}{sign}{version}" if _VERSION.fullmatch(version) else identifier
        options = self._arguments("runtime_arguments")
        is_named = {"--from", "--package", "-p"} & {*options} and len(options) > 2
        return [runner, *options] if is_named else [runner, *options, spec]

    def _in_url(self, name: str, env: dict[str, str]) -> str:
        """A transport's URL may name an argument or a variable."""
        for argument in map(_plain, items(self._package.get("package_arguments"))):
            if name in (scalar(argument.get("name")).lstrip("-"), argument.get("name"), argument.get("value_hint")):
                return self._value(name, argument, wanted=False) or ""
        return env.get(name, "")

    def named(self, key: str) -> dict[str, str]:
        listed = list(map(_plain, items(self._package.get(key))))
        secrets = [one for one in listed if one.get("is_secret")]
        # Several optional secrets are usually rival ways to log in, which conflict when all are set.
        chosen = [one for one in secrets if one.get("is_required")] or secrets[:1]
        names = ((scalar(one.get("name")), one) for one in listed)
        values = {name: self._value(name, one, wanted=one in chosen) for name, one in names if name and "=" not in name}
        return {name: value for name, value in values.items() if value is not None}

    def _arguments(self, key: str) -> list[str]:
        words = []
        for argument in map(_plain, items(self._package.get(key))):
            flag = scalar(argument.get("name")) if argument.get("type") == "named" else ""
            flag = f"--{flag}" if flag and not flag.startswith("-") else flag
            value = self._value(flag.lstrip("-") or scalar(argument.get("value_hint")), argument, wanted=False)
            if argument.get("format") == "boolean" and flag and "value" not in argument:
                words += [flag] if value == "true" else []
            elif value is not None:
                words += filter(None, (flag, value))
        return words

    def _value(self, name: str, described: dict[str, Any], *, wanted: bool) -> str | None:
        if described.get("value") is not None:
            variables = {key: _plain(one) for key, one in table(described.get("variables")).items()}

            def filled(found: re.Match[str]) -> str:
                known = found[1] in variables
                return self._asked_for(found[1], variables[found[1]]) if known else found[0]

            return _VARIABLE.sub(filled, scalar(described["value"]))
        has_default = described.get("default") is not None and not described.get("is_secret")
        return self._asked_for(name, described) if wanted or described.get("is_required") or has_default else None

    def _asked_for(self, name: str, described: dict[str, Any]) -> str:
        name = re.sub(r"[^\w.-]", "_", name) or "value"
        if described.get("is_secret") or (is_secret_name(name) and described.get("default") is None):
            self.asked[name] = Setting(secret=True)
            return f"${{{name}}}"
        if (default := described.get("default")) is None:
            default = next(iter(items(described.get("choices"))), None)
        return _stand_in(name, scalar(described.get("format"))) if default is None else scalar(default)


def user_settings(described: object) -> dict[str, Setting]:
    """A bundle's `user_config`, or a plugin's `userConfig`."""
    return {name: _setting(name, table(one)) for name, one in table(described).items()}


def _setting(name: str, described: dict[str, object]) -> Setting:
    kind, default = scalar(described.get("type")), described.get("default")
    if described.get("sensitive") or (kind == "string" and not default and is_secret_name(name)):
        return Setting(secret=True)
    if isinstance(default, list):
        default = next(iter(items(default)), None)
    if kind == "directory" or (default in (None, "") and described.get("required")):
        return Setting(scalar(described.get("min", _stand_in(name, kind))))
    return Setting(scalar(default))


def _stand_in(name: str, kind: str) -> str:
    """What a user would answer for a required setting that has no default."""
    by_name = (value for pattern, value in _BY_NAME if pattern.search(snake_case(name)))
    return _BY_TYPE.get(kind) or next(by_name, _OTHERWISE.get(kind, "default"))
