"""What a later release stored is called that, wherever it is read: not damaged, and never half understood."""

import asyncio
import base64
import contextlib
import gzip
import json
import sqlite3

import httpx
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from securesystemslib.dsse import Envelope
from securesystemslib.signer import CryptoSigner

from fumehood.apps.batch.results import Results
from fumehood.apps.mcp_server.messages import EvidenceRequest
from fumehood.apps.mcp_server.server import RefusalError, Tools
from fumehood.apps.web.app import make_app
from fumehood.model.errors import InputError
from fumehood.store import Store
from tests.support.scans import cli_here

ID = "024d2282ad26"
MESSAGE = "is in format 2, from a newer Fumehood: upgrade to read it"


def rewrite(path, **changes):
    unpack, pack = (gzip.decompress, gzip.compress) if path.suffix == ".gz" else (bytes, bytes)
    path.write_bytes(pack(json.dumps(json.loads(unpack(path.read_bytes())) | changes).encode()))


@pytest.fixture
def newer(samples):
    for path in (*samples.glob("scans/*/*"), *samples.glob("batch/*.json"), samples / "signed.json"):
        rewrite(path, format_version=2)
    with contextlib.closing(sqlite3.connect(samples / "batch/ledger.sqlite")) as ledger:
        ledger.execute("PRAGMA user_version = 2")
    (samples / "accept.toml").write_text('format_version = 2\n[[allow]]\nhost = "a.test"\n')
    (samples / "targets").write_text("# None yet.\n./absent\n")

    key, old = Ed25519PrivateKey.generate(), json.loads((samples / "signed.json.sig").read_text())
    envelope = Envelope(base64.b64decode(old["payload"]).replace(b"scan:v1", b"scan:v2"), old["payloadType"], {})
    envelope.sign(CryptoSigner(key))
    (samples / "signed.json.sig").write_text(json.dumps(envelope.to_dict()))
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (samples / "key").write_bytes(key.private_bytes(*form))
    return samples


@pytest.mark.parametrize(
    "words",
    [
        "list",
        f"show {ID}",
        f"show {ID} --events",
        f"judge {ID}",
        f"diff {ID} {ID}",
        "diff signed.json signed.json",
        f"tui {ID}",
        "sign signed.json --key key",
        "verify signed.json --key key",
        "scan scans --accept accept.toml",
        "batch targets --output batch",
        "batch targets --output today --against batch",
    ],
)
def test_a_command_says_so(newer, words):
    done = cli_here(*words.split())

    assert (done.returncode, done.stdout) == (0 if words == "list" else 2, "")
    assert done.stderr.endswith(f"{MESSAGE}\n")
    assert done.stderr.count("\n") == 1


def test_the_api_says_so(newer):
    async def ask(*paths):
        transport, login = httpx.ASGITransport(make_app("token", [])), {"authorization": "Bearer token"}
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost/api", headers=login) as client:
            return [await client.get(path) for path in paths]

    scan = f"v1/scans/{ID}"
    answers = asyncio.run(ask("v1/scans", scan, f"{scan}/report", f"{scan}/events", f"console/{ID}/document"))

    assert [one.status_code for one in answers] == [200, 200, 409, 200, 404]
    assert all(MESSAGE in one.text for one in answers)


def test_the_mcp_server_says_so(newer):
    with contextlib.closing(Tools((), Store(), None)) as tools:
        assert tools.evidence(EvidenceRequest()).unreadable == 1
        with pytest.raises(RefusalError, match="from a newer Fumehood"):
            tools.evidence(EvidenceRequest(id=ID))


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_a_batch_does_not_take_a_newer_report_or_row_for_a_missing_one(samples):
    rewrite(next(samples.glob("batch/*.json")), format_version=2)
    with Results(samples / "batch", to_write=True) as results:
        (record,) = results.records()
        novel = record.row.findings[0].model_copy(update={"level": "doubtful"})
        with pytest.raises(InputError, match=MESSAGE):
            results.report(record)
        results.record(record.name, record.key, record.row.model_copy(update={"findings": (novel,)}))
        with pytest.raises(InputError, match="or from a newer Fumehood"):
            list(results.rows())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2, "findings": None}, MESSAGE),
        ({"scanner": "999.0.0", "verdict": "doubtful"}, "is from a newer Fumehood"),
        ({"verdict": "doubtful"}, "is damaged"),
        ({"format_version": "two"}, "is damaged"),
    ],
)
def test_a_newer_report_is_told_from_a_damaged_one(samples, changes, message):
    rewrite(samples / f"scans/{ID}/report.json", **changes)
    with pytest.raises(InputError, match=message):
        Store().report(ID)


def test_a_later_release_that_only_added_a_field_is_read(samples):
    rewrite(samples / f"scans/{ID}/report.json", scanner="999.0.0", novelty=True)
    assert Store().report(ID).verdict == "malicious"
