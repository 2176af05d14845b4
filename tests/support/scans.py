"""Writing servers for tests, and reading what their scans recorded."""

import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pytest

from fumehood.apps.cli.main import main
from fumehood.investigate.detonate import SESSIONS
from fumehood.judge.index import Index
from fumehood.store import Store

ROOT = Path(__file__).parent.parent.parent
ZOO = ROOT / "zoo"
FUMEHOOD = Path(sys.executable).with_name("fumehood")
PREAMBLE = (
    "import json, os, socket, subprocess, sys, time, urllib.request\nfrom pathlib import Path\nfrom wire import *\n"
)
IDLE_TOOL = "@tool\ndef hello():\n    return 'hello'\n"


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
    return folder


def server_source(body):
    return f"{PREAMBLE}{textwrap.dedent(body)}\nserve()\n"


def write_server(folder, body=IDLE_TOOL, files=(), **entry):
    config = {"mcpServers": {"app": {"command": "python3", "args": ["server.py"], **entry}}}
    write_files(folder, {".mcp.json": config, "server.py": server_source(body), **dict(files)})
    shutil.copy(Path(__file__).with_name("wire.py"), folder)
    return folder


def recorded(report, kind):
    """What the scan's main runs recorded."""
    return [event.what for event in Index(Store().evidence(report.id)).ordinary_events if event.what.kind == kind]


def answer(report, tool):
    """What a tool first returned, as JSON."""
    return json.loads(next(ended.text for ended in recorded(report, "call_ended") if ended.tool == tool))


def fired(report):
    return {one.oracle: one.level for one in reversed(report.findings) if one.level in ("suspicious", "malicious")}


def gaps(report):
    return {step.step: (step.status, step.reason) for step in report.coverage if step.status != "ran"}


def cli(*words, program=FUMEHOOD, env=(), **options):
    command = [str(word) for word in (program, *words)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | dict(env), **options)


def start_servers(monkeypatch, times=SESSIONS):
    """Set how many sessions a server gets. With no number, as many as in a user's scan."""
    monkeypatch.setattr("fumehood.investigate.detonate.SESSIONS", times)


def cli_here(*words):
    """Like `cli`, in this process, which spares the imports. The test's fixtures apply to its scans."""
    command, out, errors = ["fumehood", *map(str, words)], io.StringIO(), io.StringIO()
    with (
        mock.patch("sys.argv", command),
        redirect_stdout(out),
        redirect_stderr(errors),
        pytest.raises(SystemExit) as end,
    ):
        main()
    return subprocess.CompletedProcess(command, end.value.code or 0, out.getvalue(), errors.getvalue())
