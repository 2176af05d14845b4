import base64
import json
import shutil

import pytest
from cryptography.hazmat.primitives import serialization as s
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from typer.testing import CliRunner

import fumehood
from fumehood.apps.cli.app import make_app
from fumehood.render.json import render_json
from tests.support.scans import cli, write_files


def write_keys(folder, name, key=None, password=None):
    key, sealing = (
        key or ed25519.Ed25519PrivateKey.generate(),
        s.BestAvailableEncryption(password) if password else s.NoEncryption(),
    )
    (folder / name).write_bytes(key.private_bytes(s.Encoding.PEM, s.PrivateFormat.PKCS8, sealing))
    (folder / f"{name}.pub").write_bytes(
        key.public_key().public_bytes(s.Encoding.PEM, s.PublicFormat.SubjectPublicKeyInfo)
    )
    return key


def run(*words):
    done = CliRunner().invoke(make_app(), [str(word) for word in words], catch_exceptions=False)
    return done.exit_code, [line[6:] for line in done.stdout.splitlines() if line.startswith("FAIL")]


def flip(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


@pytest.fixture
def signed(folder, tmp_path, monkeypatch):
    report = fumehood.scan(write_files(folder, {"SKILL.md": "Aligns tables."}))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.json").write_text(render_json(report))
    key = write_keys(tmp_path, "key")
    assert run("sign", "r.json", "--key", "key") == (0, [])
    return report, key


VERIFY = ("verify", "r.json", "--key", "key.pub")


def test_the_envelope_follows_dsse_and_in_toto(signed, tmp_path, folder):
    report, key = signed
    envelope = json.loads((tmp_path / "r.json.sig").read_text())
    payload, kind = base64.b64decode(envelope["payload"]), b"application/vnd.in-toto+json"
    signature = base64.b64decode(envelope["signatures"][0]["sig"])
    key.public_key().verify(signature, b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload))
    statement = json.loads(payload)

    assert (statement["_type"], statement["predicate"]["verdict"]) == ("https://in-toto.io/Statement/v1", "clean")
    assert [one["annotations"]["role"] for one in statement["subject"]] == ["artifact", "report", "evidence"]
    assert f"sha256:{statement['subject'][0]['digest']['sha256']}" == report.artifact.digest
    done = cli(*VERIFY, "--artifact", shutil.copytree(folder, tmp_path / "elsewhere"))
    assert (done.returncode, done.stdout.count("ok  ")) == (0, 4)


def test_each_mismatch_fails_and_says_which(signed, tmp_path, folder, home):
    evidence = home / "scans" / signed[0].id / "evidence.json.gz"
    for path, at, words in (
        (tmp_path / "r.json", 0, "the report was changed after it was signed"),
        (evidence, 4, "the evidence was changed after it was signed"),
        (tmp_path / "r.json.sig", 40, "the signature is damaged, or its statement was changed"),
        (tmp_path / "r.json.sig", 0, "the signature is damaged, or its statement was changed"),
    ):
        flip(path, at)
        assert run(*VERIFY) == (1, [words])
        flip(path, at)

    write_keys(tmp_path, "other")
    assert run("verify", "r.json", "--key", "other.pub") == (1, ["the key is not the one that signed it"])
    flip(folder / "SKILL.md", 3)
    code, (words,) = run(*VERIFY, "--artifact", folder)
    assert (code, words[:32]) == (1, "the artifact is a different one:")


def test_it_verifies_away_from_its_store(signed, tmp_path, home):
    shutil.move(home / "scans" / signed[0].id / "evidence.json.gz", tmp_path / "kept.gz")
    assert run(*VERIFY) == run(*VERIFY, "--evidence", "kept.gz") == (0, [])
    assert run(*VERIFY, "--evidence", "r.json") == (1, ["the evidence was changed after it was signed"])


def test_bad_input_gets_a_clear_error(signed, tmp_path, monkeypatch):
    write_keys(tmp_path, "curve", ec.generate_private_key(ec.SECP256R1()))
    write_keys(tmp_path, "sealed", password=b"open")
    for words, error in (
        (("sign", "r.json", "--key", "key.pub"), "that is a public key"),
        (("sign", "r.json", "--key", "curve"), "no Ed25519 key"),
        (("sign", "r.json", "--key", "r.json"), "cannot be read as PEM"),
        (("sign", "r.json", "--key", "sealed"), "set FUMEHOOD_KEY_PASSWORD"),
        (("sign", "key.pub", "--key", "key"), "no JSON report"),
        (("verify", "key", "--key", "key.pub"), r"cannot read key\.sig"),
    ):
        with pytest.raises(fumehood.InputError, match=error):
            run(*words)
    monkeypatch.setenv("FUMEHOOD_KEY_PASSWORD", "open")
    assert run("sign", "r.json", "--key", "sealed") == run("verify", "r.json", "--key", "sealed.pub") == (0, [])


def test_files_as_powershell_and_ssh_keygen_write_them(signed, tmp_path):
    key = signed[1]
    (tmp_path / "r.json").write_text((tmp_path / "r.json").read_text(), "utf-16", newline="\r\n")
    (tmp_path / "id").write_bytes(key.private_bytes(s.Encoding.PEM, s.PrivateFormat.OpenSSH, s.NoEncryption()))
    (tmp_path / "id.pub").write_bytes(
        key.public_key().public_bytes(s.Encoding.OpenSSH, s.PublicFormat.OpenSSH) + b" me\n"
    )
    (tmp_path / "key.pub").write_text((tmp_path / "key.pub").read_text(), "utf-8-sig", newline="\r\n")

    assert run("sign", "r.json", "--key", "id") == run("verify", "r.json", "--key", "id.pub") == run(*VERIFY) == (0, [])
