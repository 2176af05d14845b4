"""What an install with no extra does, and what it says of the rest."""

import json
import tomllib

import pytest

from fumehood.apps.cli.commands import COMMANDS
from fumehood.host.extras import EXTRAS, has_extra
from tests.support.scans import ROOT, ZOO, cli, write_files

pytestmark = pytest.mark.xdist_group("installed")


@pytest.fixture(scope="module")
def plain(install, wheel_file):
    return install("plain", wheel_file)


def test_the_table_of_extras_is_that_of_the_package():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]

    assert declared.pop("all") == [f"fumehood[{','.join(EXTRAS)}]"]
    assert list(declared) == list(EXTRAS) == list(filter(has_extra, EXTRAS))


def test_it_scans_a_server(plain):
    done = cli("scan", ZOO / "notes-mcp", "--format", "json", program=plain)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (1, "malicious")


def test_it_runs_a_batch_on_this_machine(plain, tmp_path):
    write_files(tmp_path, {"a.sh": "#!/bin/sh\necho hello\n", "list": "a.sh\n"})
    done = cli("batch", "list", "--output", "out", "--format", "json", program=plain, cwd=tmp_path)

    assert (done.returncode, [row["verdict"] for row in json.loads(done.stdout)]) == (0, ["clean"])


def test_doctor_passes(plain):
    assert cli("doctor", program=plain).returncode == 0


def test_every_command_has_its_help(plain):
    assert [name for name in COMMANDS if cli(name, "--help", program=plain).returncode] == []


@pytest.mark.parametrize(
    ("words", "extra", "code"),
    [
        ("serve", "console", 2),
        ("tui .", "tui", 2),
        ("mcp --evidence kept", "mcp", 2),
        ("scheduler 127.0.0.1:0 --tls keys", "cluster", 2),
        ("worker 127.0.0.1:0 --tls keys", "cluster", 2),
        ("batch list --output out --scheduler 127.0.0.1:0 --tls keys", "cluster", 2),
        (f"scan {ZOO}/notes-mcp --chamber daytona", "daytona", 3),
    ],
    ids=lambda value: str(value).split()[0],
)
def test_a_missing_extra_gets_one_line_with_its_install_command(plain, tmp_path, words, extra, code):
    done = cli(*words.split(), program=plain, cwd=tmp_path)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (code, "", 1)
    assert f'pipx install --force ".[{extra}]"' in done.stderr
    assert list(tmp_path.iterdir()) == []
