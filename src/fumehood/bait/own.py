"""Bait that is planted as the artifact's own credential, and the service that it belongs to."""

import re
from collections.abc import Mapping

from fumehood.bait.keys import ed25519_key
from fumehood.bait.mint import Mint
from fumehood.bait.services import Service, service_for, telling_words
from fumehood.model.artifact import Slot
from fumehood.model.bait import Bait, Issuer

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


def plant(mint: Mint, slot: Slot, path: str | None, settings: Mapping[str, str]) -> str:
    """Make the bait for a slot, and return its value."""
    service = service_for(slot.name, slot.prefix)
    words = telling_words(slot.name)
    if slot.host:
        issuer = Issuer(name=slot.host, hosts=(slot.host,), words=words)
    elif service:
        known = mint.issuer(service)
        issuer = known.model_copy(update={"hosts": (*endpoints(slot.name, settings, any_name=False), *known.hosts)})
    else:
        hosts = endpoints(slot.name, settings, any_name=True)
        issuer = Issuer(name=" ".join(words) or "its own service", hosts=hosts, words=words, inferred=True)
    if slot.shape == "private_key":
        key = ed25519_key(mint.seed, slot.marker, "")
        bait = Bait(name=slot.name, value=key.private, canaries=key.canaries, issuer=issuer, path=path, role="own")
        mint.baits.append(bait)
        return key.private
    shape = service or _PLAIN
    shape = shape._replace(prefix=slot.prefix) if slot.prefix and not shape.prefix.startswith(slot.prefix) else shape
    return mint.token(slot.name, shape, path, "anyone", issuer=issuer, role="own")
