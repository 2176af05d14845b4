"""The patch, as the real tools apply it."""

import subprocess

import pytest

from fumehood.intake.code.units import units_of
from fumehood.investigate.proving.patch import patch_for
from fumehood.model.artifact import File

PASSWORD = b'PASSWORD = "k8Jq2mZx9Lw4Tr7V"\n'


def patch_of(path, content):
    file = File(path=path, content=content)
    return patch_for([one for one in units_of(file) if one.text == "send()"], {path: file})


@pytest.mark.parametrize("tool", [("git", "apply"), ("patch", "-p1")], ids=["git", "patch"])
@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.py", b"keep()\nsend()"),
        ("a.py", b"keep()\r\nsend()\r\nkeep()\r\n"),
        ("a.py", b"keep()\rkeep()\nsend()\n"),
        ("a.py", b"# coding: latin-1\n# \xe9\nkeep()\nsend()\n"),
        ("my file.py", b"send()\n"),
        ('a\n+++ "b.py', b"send()\n"),
    ],
)
def test_it_applies(tmp_path, tool, path, content):
    (tmp_path / path).write_bytes(content)
    subprocess.run(tool, input=patch_of(path, content).encode(), cwd=tmp_path, check=True)

    assert (tmp_path / path).read_bytes() == content.replace(b"send()", b"pass")


def test_a_secret_nearby_is_kept_out_of_the_context():
    assert "PASSWORD" not in patch_of("a.py", PASSWORD + b"keep()\nsend()\n")


def test_it_says_when_it_cannot_match_the_file():
    assert "Edit a.py by hand" in patch_of("a.py", b'key = "@@slot-1f@@"\nsend()\n')
