"""Private keys that real tools accept, derived from the seed."""

import base64
import math
import struct
import textwrap
from typing import NamedTuple

import gmpy2
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa

from fumehood.bait.randomness import SeededRandom

_EXPONENT = 65537


class Key(NamedTuple):
    private: str
    public: str
    canaries: tuple[str, ...]
    """Stretches of the private text that no other key shares, and that the public key lacks."""


def _field(data: bytes) -> bytes:
    return struct.pack("!I", len(data)) + data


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


def rsa_key(seed: str, comment: str) -> Key:
    rng = SeededRandom(seed, "rsa")
    p, q = _prime(rng), _prime(rng)
    d = pow(_EXPONENT, -1, math.lcm(p - 1, q - 1))
    public = rsa.RSAPublicNumbers(_EXPONENT, p * q)
    numbers = rsa.RSAPrivateNumbers(p, q, d, d % (p - 1), d % (q - 1), pow(q, -1, p), public)
    key = numbers.private_key(unsafe_skip_rsa_key_validation=True)
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    ).decode()
    shown = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()
    lines = private.splitlines()
    return Key(private, f"{shown} {comment}\n", (lines[8], lines[14], lines[22]))


def _prime(rng: SeededRandom) -> int:
    """The cryptography library cannot derive an RSA key from a seed."""
    while (prime := int(gmpy2.next_prime(rng.getrandbits(1024) | 3 << 1022))) % _EXPONENT == 1:
        pass
    return prime
