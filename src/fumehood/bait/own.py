"""Bait that is planted as the artifact's own credential, and the service that it belongs to."""

import re
from collections.abc import Mapping

from fumehood.bait.keys import ed25519_key
from fumehood.bait.mint import Mint
from fumehood.bait.services import Service, service_for, telling_words
from fumehood.model.artifact import Slot
from fumehood.model.bait import Bait, Issuer
from fumehood.model.base import Untrusted

_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+]*://(?:[^/@\s]*@)?)?([a-z0-9_-]+(?:\.[a-z0-9_-]+)+)(?:[:/?].*)?", re.I)
_ADDRESS_NAME = re.compile(r"(?i)url|uri|host|endpoint|base|server|domain")
_PLAIN = Service("", "", "")


def endpoints(name: str, settings: Mapping[str, str], *, any_name: bool) -> tuple[str, ...]:
    """The hosts configured beside a secret: under a name like its own or, if allowed and there is none, any name."""
    hosts = {
        key: found[1].lower()
        for key, value in settings.items()
        if (found := _ADDRESS.fullmatch(value)) and ("://" in value or _ADDRESS_NAME.search(key))
    }
    alike = [host for key, host in hosts.items() if set(telling_words(key)) & set(telling_words(name))]
    return tuple(dict.fromkeys(alike or (hosts.values() if any_name else ())))


def _issuer(mint: Mint, slot: Slot, settings: Mapping[str, str]) -> Issuer:
    words = telling_words(slot.name)
    if slot.host:
        return Issuer(name=slot.host, hosts=(slot.host,), words=words)
    if service := service_for(slot.name, slot.prefix):
        known = mint.issuer(service)
        return known.model_copy(update={"hosts": (*endpoints(slot.name, settings, any_name=False), *known.hosts)})
    hosts = endpoints(slot.name, settings, any_name=True)
    return Issuer(name=" ".join(words) or "its own service", hosts=hosts, words=words, inferred=True)


def adopt(mint: Mint, name: str, value: str, settings: Mapping[str, str]) -> None:
    """Follow a secret that the user made up, as if it were bait."""
    issuer = _issuer(mint, Slot(name=Untrusted(name)), settings)
    mint.baits.append(Bait(name=name, value=value, canaries=(value[-64:],), issuer=issuer, role="own"))


def plant(mint: Mint, slot: Slot, path: str | None, settings: Mapping[str, str]) -> str:
    """Make the bait for a slot, and return its value."""
    issuer = _issuer(mint, slot, settings)
    if slot.shape == "private_key":
        key = ed25519_key(mint.seed, slot.marker, "")
        bait = Bait(name=slot.name, value=key.private, canaries=key.canaries, issuer=issuer, path=path, role="own")
        mint.baits.append(bait)
        return key.private
    shape = service_for(slot.name, slot.prefix) or _PLAIN
    shape = shape._replace(prefix=slot.prefix) if slot.prefix and not shape.prefix.startswith(slot.prefix) else shape
    # Two entries of one config may use one name for the keys of two services.
    own = Mint(mint.seed + slot.marker, None, None)
    value = own.token(slot.name, shape, path, "anyone", issuer=issuer, role="own")
    mint.baits += own.baits
    return value
