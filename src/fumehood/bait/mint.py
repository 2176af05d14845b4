"""Makes baits, and remembers each one that it made."""

import string
import zlib
from typing import Literal

from fumehood.bait.randomness import SeededRandom
from fumehood.bait.services import SERVICES, Service
from fumehood.model.bait import Bait, Issuer

Readers = Literal["anyone", "clients", "nobody"]
_BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase
_CHECKSUMMED = ("ghp_", "npm_")
_CANARY_LENGTH = 64


def _checksum(body: str) -> str:
    number = zlib.crc32(body.encode())
    return "".join(_BASE62[number // 62**place % 62] for place in reversed(range(6)))


class Mint:
    def __init__(self, seed: str, npm_host: str | None, pypi_host: str | None) -> None:
        self.seed = seed
        self.npm_host = npm_host
        self.baits: list[Bait] = []
        self._registries = {"npm": npm_host, "PyPI": pypi_host}

    def issuer(self, service: Service) -> Issuer:
        host = self._registries.get(service.name)
        return service.issuer.model_copy(update={"hosts": (host,)}) if host else service.issuer

    def token(
        self,
        name: str,
        service: Service | str,
        path: str | None = None,
        readers: Readers = "clients",
        *,
        issuer: Issuer | None = None,
        role: Literal["secret", "own"] = "secret",
    ) -> str:
        """A secret in the service's format. The same name gets another value in each place, to tell them apart."""
        service = SERVICES[service] if isinstance(service, str) else service
        body = SeededRandom(self.seed, f"{role}/{path}/{name}").text(service.length, service.alphabet)
        if service.prefix in _CHECKSUMMED and service.length == 36:
            body = body[:30] + _checksum(body[:30])
        value, issuer = service.prefix + body, issuer or self.issuer(service)
        self.baits.append(
            Bait(
                name=name,
                value=value,
                canaries=(body[:_CANARY_LENGTH],),
                issuer=issuer,
                path=path,
                readers=readers,
                role=role,
            )
        )
        return value

    def aws_pair(self, path: str | None = None) -> tuple[str, str]:
        aws = SERVICES["AWS"]
        identifier = aws._replace(prefix="AKIA", length=16, alphabet=string.ascii_uppercase + "234567")
        # The secret half only ever signs, so there is no host at which it belongs.
        return self.token("AWS_ACCESS_KEY_ID", identifier, path), self.token(
            "AWS_SECRET_ACCESS_KEY", aws._replace(hosts=""), path
        )

    def document(self, name: str, value: str, canaries: tuple[str, ...], issuer: Issuer, path: str) -> str:
        """A secret that is a whole file, and that no program opens in passing."""
        self.baits.append(Bait(name=name, value=value, canaries=canaries, issuer=issuer, path=path, readers="nobody"))
        return value
