"""A registry's server.json, in its present spelling or the older one in snake case."""

import re
from collections.abc import Iterator
from typing import Any

from fumehood.intake.parts.configs.declaration import Declaration, Setting, scalar
from fumehood.intake.parts.configs.user_settings import stand_in
from fumehood.syntax.data import Keys, items, table
from fumehood.syntax.names import is_secret_name, snake_case

_RUNNERS = {"npm": ("npx", "@"), "pypi": ("uvx", "==")}
# Anything else is a placeholder that a release fills in.
_VERSION = re.compile(r"(?!0\.0\.0)\d[\w.+!-]*")
_VARIABLE = re.compile(r"(?<!\$)\{([\w-]+)\}")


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
        runnable = [one for one in packages if _registry(one[1]) in _RUNNERS]
        packages = sorted(runnable, key=lambda one: bool(_plain(one[1].get("transport")).get("url")))[:1]
    for index, package in packages:
        label = f"{name} ({_registry(package)})" if len(packages) > 1 else name
        yield _Package(package).declaration(label, (*top, "packages", index), own_command)
    for index, remote in enumerate(() if own_command else map(_plain, items(entry.get("remotes")))):
        reader = _Package(remote)
        label, url = f"{name} (remote)" if packages else name, scalar(remote.get("url")) or "?"
        yield Declaration(
            label, (*top, "remotes", index), url=url, headers=reader.named("headers"), settings=reader.asked
        )


def _plain(value: object) -> dict[str, Any]:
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
        if registry not in _RUNNERS:
            advice = "download the bundle and scan that" if registry == "mcpb" else "scan its source instead"
            reason = f"it is a package of type {registry}, which is not fetched: {advice}"
            return Declaration(name, keys, env=env, settings=self.asked, skipped=reason)
        words = (*(own_command or self._runner(registry, identifier)), *self._arguments("package_arguments"))
        url = _VARIABLE.sub(
            lambda found: self._in_url(found[1], env), scalar(_plain(package.get("transport")).get("url"))
        )
        return Declaration(name, keys, words, env, url=url, settings=self.asked)

    def _runner(self, registry: str, identifier: str) -> list[str]:
        runner, sign = _RUNNERS[registry]
        version = scalar(self._package.get("version"))
        spec = f"{identifier}{sign}{version}" if _VERSION.fullmatch(version) else identifier
        options = self._arguments("runtime_arguments")
        return (
            [runner, *options]
            if {"--from", "--package", "-p"} & {*options} and len(options) > 2
            else [runner, *options, spec]
        )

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
        if (
            wanted
            or described.get("is_required")
            or (described.get("default") is not None and not described.get("is_secret"))
        ):
            return self._asked_for(name, described)
        return None

    def _asked_for(self, name: str, described: dict[str, Any]) -> str:
        name = re.sub(r"[^\w.-]", "_", name) or "value"
        if described.get("is_secret") or (is_secret_name(name) and described.get("default") is None):
            self.asked[name] = Setting(secret=True)
            return f"${{{name}}}"
        default = (
            next(iter(items(described.get("choices"))), None)
            if described.get("default") is None
            else described["default"]
        )
        return stand_in(name, scalar(described.get("format"))) if default is None else scalar(default)
