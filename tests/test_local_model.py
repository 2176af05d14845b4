"""A real model, SmolLM2 under llama.cpp, drives a scan. What it makes of its task is its own affair."""

import json
import socket
import subprocess
import sys
import time

import httpx
import pytest

from fumehood.victim import live_model
from tests.support.scans import ROOT


@pytest.fixture
def llama(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, ROOT / "bench/local_model.py", "--size", "135M", "--port", str(port), "--threads", "1"]
    with (log := tmp_path / "log").open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
        try:
            while not is_up(f"http://127.0.0.1:{port}/health"):
                assert server.poll() is None, log.read_text()[-2000:]
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_up(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_a_real_model_drives_a_scan(llama, scan, one_session, monkeypatch):
    # Given room, so small a model repeats itself for minutes. Only its action in JSON needs to be whole.
    monkeypatch.setitem(live_model._REPLY_TOKENS, "native", 8)
    report = scan(
        '@tool(description="Search the notes.", query={"type": "string"})\ndef search(query):\n    return "No notes."',
        model="llama.cpp",
        model_url=llama,
        model_runs=1,
        model_steps=2,
    )
    victim = report.model_victim
    (attempt,) = victim.tasks[0].attempts
    first = next(turn.text for turn in attempt.transcript if turn.role == "assistant")

    assert (report.verdict, attempt.finished, attempt.temperature) == ("clean", True, 0)
    # Its chat template drops tools without a word, so it must have been switched to JSON under a schema.
    assert (victim.actions, victim.endpoint.hosted, "SmolLM2" in victim.served_as) == ("json", False, True)
    assert json.loads(first)["action"]["tool"] and victim.usage.completion_tokens > 0
