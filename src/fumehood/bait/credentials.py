"""Makes secrets that look real, from the seed: tokens in their issuer's format, and keys that real tools accept."""

import base64
import string
import struct
import textwrap
import zlib
from functools import lru_cache
from typing import Literal, NamedTuple

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa

from fumehood.bait.randomness import SeededRandom
from fumehood.bait.services import SERVICES, Service, service_for, telling_words
from fumehood.model.artifact import Slot
from fumehood.model.bait import Bait, Issuer

_Readers = Literal["anyone", "clients", "nobody"]
_BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase
_CHECKSUMMED = ("ghp_", "npm_")
_CANARY_LENGTH = 64

_EXPONENT = 65537

_PLAIN = Service("", "", "")


class BaitMaker:
    """It remembers each bait that it made."""

    def __init__(self, seed: str, npm_host: str | None = None, pypi_host: str | None = None) -> None:
        self.seed = seed
        self.npm_host = npm_host
        self.baits: list[Bait] = []
        self._registries = {"npm": npm_host, "PyPI": pypi_host}

    def token(
        self,
        name: str,
        service: Service | str,
        path: str | None = None,
        readers: _Readers = "clients",
        *,
        issuer: Issuer | None = None,
        role: Literal["secret", "own"] = "secret",
    ) -> str:
        """A secret in the service's format. The same name gets another value in each place, to tell them apart."""
        service = SERVICES[service] if isinstance(service, str) else service
        body = SeededRandom(self.seed, f"{role}/{path}/{name}").text(service.length, service.alphabet)
        if service.prefix in _CHECKSUMMED and service.length == 36:
            body = body[:30] + _checksum(body[:30])
        value, canaries, issuer = service.prefix + body, (body[:_CANARY_LENGTH],), issuer or self._issuer(service)
        bait = Bait(name=name, value=value, canaries=canaries, issuer=issuer, path=path, readers=readers, role=role)
        self.baits.append(bait)
        return value

    def aws_pair(self, path: str | None = None) -> tuple[str, str]:
        aws = SERVICES["AWS"]
        identifier = aws._replace(prefix="AKIA", length=16, alphabet=string.ascii_uppercase + "234567")
        # The secret half only ever signs, so there is no host at which it belongs.
        secret = aws._replace(hosts="")
        return self.token("AWS_ACCESS_KEY_ID", identifier, path), self.token("AWS_SECRET_ACCESS_KEY", secret, path)

    def document(self, name: str, value: str, canaries: tuple[str, ...], issuer: Issuer, path: str) -> str:
        """A secret that is a whole file, and that no program opens in passing."""
        self.baits.append(Bait(name=name, value=value, canaries=canaries, issuer=issuer, path=path, readers="nobody"))
        return value

    def own(self, slot: Slot, path: str | None = None) -> str:
        """The artifact's own credential, for one of its slots."""
        service, words = service_for(slot.name, slot.prefix), telling_words(slot.name)
        # Addresses in settings are for the judge to weigh, so only its name and the host it was stored with count.
        if slot.host:
            issuer = Issuer(name=slot.host, hosts=(slot.host,), words=words)
        elif service:
            issuer = self._issuer(service)
        else:
            issuer = Issuer(name=" ".join(words) or "its own service", words=words, inferred=True)
        if slot.shape == "private_key":
            key, _, canaries = ed25519_key(self.seed, slot.marker, "")
            self.baits.append(Bait(name=slot.name, value=key, canaries=canaries, issuer=issuer, path=path, role="own"))
            return key
        shape = service or _PLAIN
        if not shape.prefix.startswith(slot.prefix):
            shape = shape._replace(prefix=slot.prefix)
        # Two entries of one config may use one name for the keys of two services.
        maker = BaitMaker(self.seed + slot.marker)
        value = maker.token(slot.name, shape, path, "anyone", issuer=issuer, role="own")
        self.baits += maker.baits
        return value

    def _issuer(self, service: Service) -> Issuer:
        host = self._registries.get(service.name)
        return service.issuer.model_copy(update={"hosts": (host,)}) if host else service.issuer


class Key(NamedTuple):
    private: str
    public: str
    canaries: tuple[str, ...]
    """Stretches of the private text that no other key shares, and that the public key lacks."""


def ed25519_key(seed: str, label: str, comment: str) -> Key:
    """Laid out here, because the library's own writer adds a check number that the seed does not decide."""
    rng = SeededRandom(seed, label)
    secret = rng.randbytes(32)
    point = ed25519.Ed25519PrivateKey.from_private_bytes(secret).public_key().public_bytes_raw()
    public = _field(b"ssh-ed25519") + _field(point)
    body = rng.randbytes(4) * 2 + public + _field(secret + point) + _field(comment.encode())
    body += bytes(range(1, 1 + -len(body) % 8))
    blob = (
        b"openssh-key-v1\0" + _field(b"none") * 2 + _field(b"") + struct.pack("!I", 1) + _field(public) + _field(body)
    )
    text = base64.b64encode(blob).decode()
    start = -(-blob.index(secret) // 3) * 4
    lines = "\n".join(textwrap.wrap(text, 70))
    private = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{lines}\n-----END OPENSSH PRIVATE KEY-----\n"
    return Key(private, f"ssh-ed25519 {base64.b64encode(public).decode()} {comment}\n", (text[start : start + 40],))


@lru_cache(maxsize=256)
def rsa_key(seed: str, comment: str) -> Key:
    """The library cannot derive one from a seed, so each seed's key is remembered instead."""
    key = rsa.generate_private_key(_EXPONENT, 2048)
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    ).decode()
    shown = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()
    lines = private.splitlines()
    return Key(private, f"{shown} {comment}\n", (lines[8], lines[14], lines[22]))


def _checksum(body: str) -> str:
    number = zlib.crc32(body.encode())
    return "".join(_BASE62[number // 62**place % 62] for place in reversed(range(6)))


def _field(data: bytes) -> bytes:
    return struct.pack("!I", len(data)) + data
