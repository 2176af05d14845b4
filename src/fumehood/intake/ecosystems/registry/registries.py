"""Both registries, each set up only if a scan turns out to need it."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Self

from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.registry.settings import NpmDefault, Settings, npm_settings, pip_settings
from fumehood.model.messages import Platform

if TYPE_CHECKING:
    from fumehood.intake.ecosystems.npm.registry import NpmRegistry
    from fumehood.intake.ecosystems.pypi.registry import PythonIndex
    from fumehood.intake.ecosystems.registry.web import Web


class Registries:
    def __init__(
        self,
        host: Host,
        cache: Cache,
        platform: Callable[[], Platform],
        seconds_left: Callable[[], float],
        npm_default: NpmDefault = lambda: None,
    ) -> None:
        self._host = host
        self._cache = cache
        self._platform = platform
        self._seconds_left = seconds_left
        self._npm_default = npm_default
        self._opened: list[Web] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for web in self._opened:
            web.close()

    def _web(self, settings: Settings) -> "Web":
        from fumehood.intake.ecosystems.registry.web import Web

        self._opened.append(
            Web(settings.logins, settings.certificates, settings.proxy, self._cache, self._seconds_left)
        )
        return self._opened[-1]

    @cached_property
    def npm(self) -> "NpmRegistry":
        from fumehood.intake.ecosystems.npm.registry import NpmRegistry

        settings = npm_settings(self._host, self._npm_default)
        return NpmRegistry(settings.indexes, self._web(settings), self._cache)

    @cached_property
    def pypi(self) -> "PythonIndex":
        from fumehood.intake.ecosystems.pypi.registry import PythonIndex

        settings = pip_settings(self._host)
        return PythonIndex(list(settings.indexes), settings.folders, self._web(settings), self._cache, self._platform())
