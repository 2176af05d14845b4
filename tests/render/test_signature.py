"""Envelopes as other DSSE signers may write them."""

import base64
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

from fumehood.render.signature import MismatchError, open_envelope, sign
from tests.support.gate import report_of

OURS, OTHER = (Ed25519PrivateKey.from_private_bytes(seed * 32) for seed in (b"a", b"b"))
KIND = "application/vnd.in-toto+json"


@pytest.fixture
def statement():
    made = json.loads(base64.b64decode(json.loads(sign(report_of(), ("r.json", b"{}"), None, OURS))["payload"]))
    return made | {"later": "???>>>???>>>"}  # The two alphabets spell this differently.


def envelope(statement, *signers, encode=base64.b64encode):
    payload = json.dumps(statement).encode()
    signed = b"DSSEv1 %d %b %d %b" % (len(KIND), KIND.encode(), len(payload), payload)
    signatures = [{"sig": encode(key.sign(signed)).decode(), **more} for key, more in signers]
    return json.dumps({"payload": encode(payload).decode(), "payloadType": KIND, "signatures": signatures}).encode()


@pytest.mark.parametrize(
    "signers",
    [
        [(OURS, {})],
        [(OURS, {"keyid": "SHA256:in-another-scheme", "later": 1})],
        [(OTHER, {"keyid": ""}), (OURS, {"keyid": ""})],
        [(OTHER, {"sig": "!"}), (OURS, {}), (OTHER, {})],
    ],
)
def test_a_keyid_is_only_a_hint_and_one_good_signature_is_enough(statement, signers):
    assert open_envelope(envelope(statement, *signers), OURS.public_key()).predicate.verdict == "clean"


@pytest.mark.parametrize("encode", [base64.urlsafe_b64encode, lambda data: base64.urlsafe_b64encode(data).strip(b"=")])
def test_base64_may_be_url_safe(statement, encode):
    assert open_envelope(envelope(statement, (OURS, {}), encode=encode), OURS.public_key()).predicate.verdict == "clean"


def test_in_totos_own_library_verifies_what_is_signed():
    signed = Envelope.from_dict(json.loads(sign(report_of(), ("r.json", b"{}"), None, OURS)))
    key = SSlibKey.from_crypto(OURS.public_key())

    assert signed.verify([key], 1) == {key.keyid: key}


def test_only_the_key_decides(statement):
    hint = json.loads(sign(report_of(), ("r.json", b""), None, OURS))["signatures"][0]["keyid"]
    for signers in ([], [(OTHER, {})], [(OTHER, {"keyid": hint})], [(OURS, {"sig": ""})], [(OURS, {"sig": None})]):
        with pytest.raises(MismatchError):
            open_envelope(envelope(statement, *signers), OURS.public_key())


@pytest.mark.parametrize("field", ["_type", "predicateType", "subject"])
def test_a_statement_needs_its_required_fields(statement, field):
    del statement[field]
    with pytest.raises(MismatchError, match="something other than a scan"):
        open_envelope(envelope(statement, (OURS, {})), OURS.public_key())
