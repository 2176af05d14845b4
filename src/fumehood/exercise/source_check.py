"""Whether the user's installer would get the packages that were fetched. No source of the artifact's is ever asked."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from fumehood.intake.ecosystems.registries import Registries, Registry, in_parallel
from fumehood.intake.ecosystems.table import ecosystem_named
from fumehood.model.base import some
from fumehood.model.errors import InputError, RegistryError
from fumehood.model.needs import PackageSource
from fumehood.model.withheld import Withheld, withheld

_Asked = Mapping[str, Collection[str]]
"""The names that were asked of the user's registry, by ecosystem."""

_HOST = re.compile(r"(?:[\w+]+:)?//([^/]+)")
_MOST_COMPARED = 3000
_OF_A_REGISTRY = "if you trust that registry, set it in your own {} configuration and scan again"
_OF_ANOTHER_PLACE = "scan what lies there by itself, or take it out of that file or setting"


class SourceCheck:
    def __init__(self, registries: Registries, public_hosts: Mapping[str, str | None]) -> None:
        self._registries = registries
        self._cache = registries.cache
        self._public = public_hosts

    def gaps(self, sources: Sequence[PackageSource], wanted: _Asked) -> Iterator[Withheld]:
        foreign = [one for one in sources if _applies(one, wanted) and not self._is_the_users(one)]
        same = list(in_parallel(self._has_same_bytes, foreign[:_MOST_COMPARED]))
        places: dict[tuple[str, str], list[PackageSource]] = {}
        for at, one in enumerate(foreign):
            if not (at < len(same) and same[at]):
                host = _HOST.match(one.address)  # The rest of an address may hold a token.
                places.setdefault((one.named_in, host[1] if host else one.address), []).append(one)
        for (named_in, place), group in places.items():
            names = dict.fromkeys(name for one in group for name in _served(one, wanted) or [one.package or "packages"])
            reason = f"{named_in} has {some(list(names), 3)} come from {place}, and that code was not run"
            client = ecosystem_named(group[0].ecosystem).fetching.client
            remedy = _OF_A_REGISTRY.format(client) if group[0].is_registry else _OF_ANOTHER_PLACE
            yield withheld("sources", f"{named_in}: {place}", reason, remedy)

    def _registry(self, source: PackageSource) -> Registry:
        registry: Registry = self._registries.once(ecosystem_named(source.ecosystem).fetching.open)
        return registry

    def _is_the_users(self, source: PackageSource) -> bool:
        own = [one.rstrip("/") for one in self._registry(source).addresses(source)]
        address = source.address.rstrip("/")
        public = rf"(?i)https?://{re.escape(self._public[source.ecosystem] or ' ')}(?::443)?(?:/simple)?"
        is_public = source.is_registry and re.fullmatch(public, address)
        return bool(is_public) or address in own

    def _has_same_bytes(self, source: PackageSource) -> bool:
        """An installer holds a download to the lock's hash, so then the address cannot matter."""
        if not source.hashes:
            return False
        registry = self._registry(source)
        key = ("same bytes", registry.identity, source.package, source.version, source.hashes)
        if self._cache.recall(*key):
            return True
        try:
            is_same = registry.serves(source.package, source.version, source.hashes)
        except (InputError, RegistryError):
            return False
        if is_same:
            self._cache.remember(True, *key)
        return is_same


def _served(source: PackageSource, wanted: _Asked) -> list[str]:
    names = wanted.get(source.ecosystem, ())
    is_prefix = not source.package or source.package.endswith("/")
    if not is_prefix:
        return [source.package] if source.package in names else []
    return [name for name in names if name.startswith(source.package)]


def _applies(source: PackageSource, wanted: _Asked) -> bool:
    return source.certain or bool(_served(source, wanted)) != source.unless_fetched
