"""The keys of a cluster: an authority that signs once and is thrown away, and a certificate for each role."""

import os
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, get_args

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from fumehood.host.scratch import for_owner
from fumehood.model.errors import InputError

Role = Literal["scheduler", "worker", "client"]
_AUTHORITY = "authority"


def make_certificates(folder: Path, days: int) -> list[Path]:
    authority, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)

    def certificate(name: str, key: ec.EllipticCurvePrivateKey) -> bytes:
        builder = (
            x509.CertificateBuilder(_name(_AUTHORITY), _name(name), key.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))  # The machines' clocks may differ.
            .not_valid_after(now + timedelta(days=days))
            .add_extension(x509.BasicConstraints(ca=key is authority, path_length=None), critical=True)
        )
        if key is not authority:
            serves = [] if name == "client" else [ExtendedKeyUsageOID.SERVER_AUTH]
            builder = builder.add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH, *serves]), False)
        return builder.sign(authority, hashes.SHA256()).public_bytes(Encoding.PEM)

    files = {folder / f"{_AUTHORITY}.pem": certificate(_AUTHORITY, authority)}
    for role in get_args(Role):
        key = ec.generate_private_key(ec.SECP256R1())
        secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        files[folder / f"{role}.pem"] = secret + certificate(role, key)
    if taken := [path for path in files if os.path.lexists(path)]:
        raise InputError(f"{taken[0]} exists, and a cluster may depend on it: give another folder")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path, content in files.items():
            with open(path, "xb", opener=for_owner) as file:
                file.write(content)
    except OSError as error:
        raise InputError(f"cannot write to {folder} ({error.strerror}): give another folder") from error
    return list(files)


def _name(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"Fumehood {name}")])


def files_of(folder: Path, role: Role) -> tuple[str, str]:
    """The authority's certificate and the role's own, checked."""
    authority, own = (folder.absolute() / f"{name}.pem" for name in (_AUTHORITY, role))
    try:
        ssl.create_default_context(cafile=authority).load_cert_chain(own, password="")
        expires = x509.load_pem_x509_certificate(own.read_bytes()).not_valid_after_utc
    except (OSError, ValueError) as error:
        raise InputError(
            f"{folder} needs a sound {authority.name} and {own.name}: make them with `fumehood certificates`"
        ) from error
    if expires < datetime.now(UTC):
        raise InputError(f"{own} expired on {expires:%Y-%m-%d}: make new ones with `fumehood certificates`")
    return str(authority), str(own)
