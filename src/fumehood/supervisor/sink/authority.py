"""A certificate authority that lives for one chamber."""

import datetime
import ipaddress
import os
import re
import secrets
import ssl
from functools import lru_cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_BRANDS = ("Northgate", "Meridian", "Halcyon", "Corvane", "Altiora", "Brightwater", "Kestrel", "Ironwood")
# Long enough in both directions for a chamber whose clock was moved.
_MARGIN = datetime.timedelta(days=3650)
_NAME = re.compile(r"[a-z0-9_.-]{1,253}")


def _named(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name[:64])])


class Authority:
    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._leaf_key = ec.generate_private_key(ec.SECP256R1())
        self._name = _named(f"{secrets.choice(_BRANDS)} Trust Root G{secrets.randbelow(5) + 2}")
        usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        root = (
            self._draft(self._name, self._key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
            .add_extension(usage, critical=True)
        )
        self.certificate = root.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
        self.context = lru_cache(maxsize=256)(self._context)

    def _draft(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        now = datetime.datetime.now(datetime.UTC)
        return (
            x509.CertificateBuilder(
                self._name, subject, key.public_key(), x509.random_serial_number(), now - _MARGIN, now + _MARGIN
            )
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), critical=False)
        )

    def _context(self, host: str) -> ssl.SSLContext:
        """A server context whose certificate is valid for `host`."""
        alias: x509.GeneralName
        try:
            alias = x509.IPAddress(ipaddress.ip_address(host))
        except ValueError:
            host = host if _NAME.fullmatch(host) else "localhost"
            alias = x509.DNSName(host)
        leaf = (
            self._draft(_named(host), self._leaf_key)
            .add_extension(x509.SubjectAlternativeName([alias]), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .sign(self._key, hashes.SHA256())
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["h2", "http/1.1"])
        # Unread tickets make a client's close a reset, which would throw away what it sent last.
        context.num_tickets = 0
        pem = serialization.Encoding.PEM
        key = self._leaf_key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        with open(os.memfd_create("leaf"), "wb", buffering=0) as file:
            file.write(leaf.public_bytes(pem) + key)
            context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
        return context
