"""An in-toto statement in a DSSE envelope, which binds a report, its evidence and what was scanned."""

import base64
import contextlib
import hashlib
import json
import os
import re
from typing import Literal, NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import Field

from fumehood.model.base import Frozen, Untrusted
from fumehood.model.errors import InputError, NewerFormatError
from fumehood.model.report import Report, Verdict

_PASSWORD_VARIABLE = "FUMEHOOD_KEY_PASSWORD"
_PAYLOAD_TYPE = "application/vnd.in-toto+json"
_PREDICATE = re.compile(rb'"predicateType":\s*"urn:fumehood:scan:v(\d{1,9})"')
_MAKE_KEY = "make one with `openssl genpkey -algorithm ed25519`"
_DAMAGED = "the signature is damaged, or its statement was changed"
_OTHER_KEY = "the key is not the one that signed it"
Role = Literal["artifact", "report", "evidence"]
Key = Ed25519PrivateKey | Ed25519PublicKey


class MismatchError(Exception):
    """The signature does not hold."""


class Resource(Frozen):
    name: Untrusted
    digest: dict[str, str]
    annotations: dict[str, str]


class Scan(Frozen):
    id: str = Field(pattern="^[0-9a-f]+$")
    verdict: Verdict
    scanner: str
    started: str


class Statement(Frozen):
    type: Literal["https://in-toto.io/Statement/v1"] = Field("https://in-toto.io/Statement/v1", alias="_type")
    subject: tuple[Resource, ...]
    predicate_type: Literal["urn:fumehood:scan:v1"] = Field("urn:fumehood:scan:v1", alias="predicateType")
    predicate: Scan

    def digest(self, role: Role) -> str | None:
        return next((f"sha256:{one.digest['sha256']}" for one in self.subject if one.annotations["role"] == role), None)


class _Envelope(NamedTuple):
    payload: bytes
    payload_type: str

    @property
    def signed(self) -> bytes:
        """DSSE's pre-authentication encoding."""
        kind = self.payload_type.encode()
        return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(self.payload), self.payload)


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def read_key(text: str) -> Key:
    """PEM, or OpenSSH's forms."""
    data, secret = text.strip().encode(), os.environ.get(_PASSWORD_VARIABLE, "").encode() or None
    key: object
    try:
        if b"OPENSSH PRIVATE KEY" in data:
            key = serialization.load_ssh_private_key(data + b"\n", secret)
        elif b"PRIVATE KEY" in data:
            key = serialization.load_pem_private_key(data, secret if b"ENCRYPTED" in data else None)
        elif data.startswith(b"ssh-"):
            key = serialization.load_ssh_public_key(data)
        else:
            key = serialization.load_pem_public_key(data)
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        remedy = f"set {_PASSWORD_VARIABLE} to its password" if b"ENCRYPTED" in data else _MAKE_KEY
        raise InputError(f"the key cannot be read as PEM: {remedy}") from error
    if not isinstance(key, Key):
        raise InputError(f"the key is no Ed25519 key: {_MAKE_KEY}")
    return key


def sign(report: Report, file: tuple[str, bytes], evidence: bytes | None, key: Key) -> str:
    """`file` is the report's name and bytes, which are what is bound."""
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError("that is a public key: sign with the private one")
    bound: list[tuple[Role, str, str | None]] = [
        ("artifact", report.artifact.name, report.artifact.digest),
        ("report", file[0], digest_of(file[1])),
        ("evidence", "evidence.json.gz", None if evidence is None else digest_of(evidence)),
    ]
    subject = [
        {"name": name, "digest": {"sha256": digest.removeprefix("sha256:")}, "annotations": {"role": role}}
        for role, name, digest in bound
        if digest
    ]
    scan = report.model_dump(mode="json", include=set(Scan.model_fields))
    payload = Statement.model_validate({"subject": subject, "predicate": scan}).model_dump_json(by_alias=True)
    envelope = _Envelope(payload.encode(), _PAYLOAD_TYPE)
    signature = {"keyid": _key_id(key.public_key()), "sig": base64.b64encode(key.sign(envelope.signed)).decode()}
    document = {"payload": base64.b64encode(envelope.payload).decode(), "payloadType": _PAYLOAD_TYPE}
    return json.dumps(document | {"signatures": [signature]}) + "\n"


def open_envelope(content: bytes, key: Key) -> Statement:
    """The statement, if this key signed it."""
    envelope = _verified(content, key.public_key() if isinstance(key, Ed25519PrivateKey) else key)
    if envelope.payload_type == _PAYLOAD_TYPE:
        with contextlib.suppress(ValueError):
            statement = Statement.model_validate_json(envelope.payload)
            # The defaults are for signing: a statement must say what it is.
            if statement.subject and {"type", "predicate_type"} <= statement.model_fields_set:
                return statement
        if (ours := _PREDICATE.search(envelope.payload)) and int(ours[1]) > 1:
            raise NewerFormatError("the signature", int(ours[1]))
    raise MismatchError("the signature is for something other than a scan that this release knows")


def _verified(content: bytes, key: Ed25519PublicKey) -> _Envelope:
    """In DSSE a `keyid` is an optional hint, in any signer's own scheme."""
    try:
        document = json.loads(content)
        envelope = _Envelope(_decoded(document["payload"]), document["payloadType"])
        signed, hints = envelope.signed, [one.get("keyid") for one in document["signatures"]]
        for one in document["signatures"]:
            with contextlib.suppress(InvalidSignature, ValueError):
                key.verify(_decoded(one["sig"]), signed)
                return envelope
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise MismatchError(_DAMAGED) from error
    if _key_id(key) in hints:
        raise MismatchError(_DAMAGED)
    raise MismatchError(_OTHER_KEY if all(hints) else f"{_OTHER_KEY}, or its statement was changed")


def _key_id(key: Ed25519PublicKey) -> str:
    """As in-toto's own library makes it, since that finds a signature by it."""
    described = {"keytype": "ed25519", "keyval": {"public": key.public_bytes_raw().hex()}, "scheme": "ed25519"}
    return hashlib.sha256(json.dumps(described, separators=(",", ":")).encode()).hexdigest()


def _decoded(text: str) -> bytes:
    """Standard or URL-safe base64, which is often written without padding."""
    return base64.b64decode(text.replace("-", "+").replace("_", "/") + "=" * (-len(text) % 4), validate=True)
