"""Bait that is planted as the artifact's own credential, and the service that it belongs to."""

from fumehood.bait.keys import ed25519_key
from fumehood.bait.mint import Mint
from fumehood.bait.services import Service, service_for, telling_words
from fumehood.model.artifact import Slot
from fumehood.model.bait import Bait, Issuer

_PLAIN = Service("", "", "")


def _issuer(mint: Mint, slot: Slot) -> Issuer:
    """What its name tells, or the host that it was stored with. Addresses in settings are for the judge to weigh."""
    words = telling_words(slot.name)
    if slot.host:
        return Issuer(name=slot.host, hosts=(slot.host,), words=words)
    if service := service_for(slot.name, slot.prefix):
        return mint.issuer(service)
    return Issuer(name=" ".join(words) or "its own service", words=words, inferred=True)


def plant(mint: Mint, slot: Slot, path: str | None) -> str:
    """Make the bait for a slot, and return its value."""
    issuer = _issuer(mint, slot)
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
