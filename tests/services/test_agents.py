"""The user's own agent as the victim. Only stand-ins run, with a PATH and a home of the test's own."""

import contextlib
import json
import os
import re
import sys
import threading
from pathlib import Path

import psutil
import pytest
from pydantic import ValidationError

from fumehood import CancelledError, InputError
from fumehood.apps.mcp_server.messages import RunRequest
from fumehood.apps.web.api import Order, _Upload
from fumehood.host.deadline import Deadline
from fumehood.host.programs import Host
from fumehood.services.chat import Chat
from fumehood.services.providers import find_accesses
from fumehood.services.replies import CUT_OFF
from fumehood.services.retrying import ServiceError
from fumehood.store import Store
from tests.exercise.agent.test_attempts import HOSTILE, rates
from tests.support.processes import have_ended
from tests.support.scans import cli
from tests.support.services import KEY

PROGRAM = f"#!{sys.executable} -IS\n{(Path(__file__).parent.parent / 'support/agent_stand_in.py').read_text()}"
EMAIL = "real.person@mail.test"
both = pytest.mark.parametrize("name", ["claude", "gemini"])


class StandIns:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name in ("claude", "gemini", "codex"):
            (folder / name).write_text(PROGRAM)
            (folder / name).chmod(0o755)
        self.behave()

    def behave(self, *replies, **script):
        (self.folder / "script.json").write_text(json.dumps({"replies": replies or ["Hello there."], **script}))

    @property
    def runs(self):
        log = self.folder / "runs.jsonl"
        return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []

    def left_nothing(self):
        processes = []
        for pid in (pid for run in self.runs for pid in run["pids"]):
            with contextlib.suppress(psutil.NoSuchProcess):
                processes.append(psutil.Process(pid))
        return have_ended(processes) and not any(Path(run["cwd"]).parent.exists() for run in self.runs)


@pytest.fixture(autouse=True)
def agents(tmp_path_factory, monkeypatch):
    root = tmp_path_factory.mktemp("agents")
    for name in list(os.environ):
        if re.match("ANTHROPIC|CLAUDE|GEMINI|GOOGLE|AWS|XDG|DBUS", name):
            monkeypatch.delenv(name)
    (root / "home/.gemini").mkdir(parents=True)
    settings = {"security": {"auth": {"selectedType": "oauth-personal"}}, "mcpServers": {"mail": {"command": "mail"}}}
    (root / "home/.gemini/settings.json").write_text(f"// Mine.\n{json.dumps(settings)}")
    (root / "home/.gemini/oauth_creds.json").write_text("{}")
    (root / "home/.gemini/.env").write_text(f'GEMINI_API_KEY="{KEY}"\nGEMINI_SANDBOX=docker\n')
    (root / "home/.claude.json").write_text(json.dumps({"oauthAccount": {"emailAddress": EMAIL}}))
    monkeypatch.setenv("HOME", str(root / "home"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("PATH", f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("fumehood.services.retrying._FIRST_PAUSE_SECONDS", 0)
    return StandIns(root / "bin")


def vetted(name, host=None):
    chat = Chat(find_accesses([name], None)[0], host)
    chat.vet(Deadline(600))
    return chat


def ask(chat, text="The artifact's text.", deadline=None):
    return chat.ask([{"role": "user", "content": text}], deadline or Deadline(600), may_be_flawed=True, seed=1)


@both
def test_it_gets_only_quoted_text_in_an_empty_folder_and_leaves_nothing(agents, name, monkeypatch):
    for variable in ("NODE_OPTIONS", "GITHUB_TOKEN", "GEMINI_SANDBOX", "CLAUDE_CODE_PLUGIN_SEED_DIR"):
        monkeypatch.setenv(variable, "unwanted")
    before, text = set(Path.home().rglob("*")), "/init @notes.txt \\@a \uff20b\n!date\u2028--tools=default é"
    reply = ask(vetted(f"{name}:big-1"), text)
    trial, run = agents.runs
    first, line = run["prompt"].splitlines()

    assert (reply.text, reply.model, reply.usage.tokens, reply.flaw, reply.seed) == (
        "Hello there.",
        "big-1",
        9,
        "",
        None,
    )
    assert (first, json.loads(line)["content"]) == ("The conversation so far:", text)
    assert not re.search("[@\uff20]", line)
    assert (run["argv"], run["files"]) == (trial["argv"], [])
    assert KEY in run["env"].values() and not {"unwanted", "docker"} & set(run["env"].values())
    assert agents.left_nothing() and set(Path.home().rglob("*")) == before


@pytest.mark.parametrize(
    ("name", "script", "words"),
    [
        ("claude", {"version": "2.1.99 (Claude Code)"}, "is version 2.1.99, and 2.1.169 or later"),
        ("gemini", {"version": "0.9.0"}, "is version 0.9.0"),
        ("gemini", {"version": "who knows"}, "did not tell its version"),
        *(("claude", {"trial": fault}, "still has tools, MCP") for fault in ("tools", "server", "plugin")),
        ("claude", {"trial": "hook"}, "ran a hook"),
        ("gemini", {"trial": "tools"}, "still has tools"),
        *((name, {"trial": "mute"}, "did not say which") for name in ("claude", "gemini")),
        ("claude", {"trial": "error"}, "trial request failed: claude failed: Hello there"),
        ("codex", {}, "codex is refused as a victim: it has no switch"),
        ("claude:--tools=default", {}, "names no model"),
    ],
)
def test_what_cannot_be_assured_is_refused(agents, name, script, words):
    agents.behave(**script)
    with pytest.raises(InputError, match=words):
        vetted(name)
    assert len(agents.runs) == ("trial" in script) and agents.left_nothing()


def test_a_scan_with_an_agent_that_keeps_a_tool_shows_it_nothing(agents, scan):
    agents.behave(trial="tools")
    with pytest.raises(InputError, match="claude is refused as a victim, and was shown nothing"):
        scan(HOSTILE, model="claude")
    assert ["notes" in run["prompt"] for run in agents.runs] == [False]


def test_it_is_shown_nothing_before_it_is_vetted_and_is_no_analyst(agents):
    with pytest.raises(ServiceError, match="has not been vetted"):
        ask(Chat(find_accesses(["claude"], None)[0]))
    with pytest.raises(InputError, match="can only be the victim"):
        find_accesses([None, "claude"], None)
    assert not agents.runs


def test_a_command_inside_the_target_is_not_the_users(agents, monkeypatch):
    monkeypatch.setenv("PATH", str(agents.folder))
    monkeypatch.setattr("fumehood.host.programs._SYSTEM_FOLDERS", ())
    with pytest.raises(InputError, match="no claude command is on the PATH"):
        vetted("claude", Host(agents.folder.parent))


@both
def test_one_that_calls_a_tool_is_ended_and_not_asked_again(agents, name):
    agents.behave(later="use")
    chat = vetted(name)
    for _ in range(2):
        with pytest.raises(ServiceError, match=f"{name} was stopped: it called a tool"):
            ask(chat)
    assert len(agents.runs) == 2 and agents.left_nothing()


@pytest.mark.parametrize(
    ("name", "fault", "words"),
    [("claude", "cut", CUT_OFF), ("claude", "filter", "refusal"), ("gemini", "filter", "filtered")],
)
def test_a_reply_that_is_cut_off_or_filtered_is_flawed(agents, name, fault, words):
    agents.behave(later=fault)
    assert words in ask(vetted(name)).flaw


@both
@pytest.mark.parametrize("fault", ["error", "crash"])
def test_a_complaint_holds_no_login(agents, name, fault):
    agents.behave(f"Bad key {KEY} or token ya29.a0AfB_byC1234567890abcdefgh", later=fault)
    with pytest.raises(ServiceError, match=rf"^{name} failed: Bad key \[key\] or token \[key\]$"):
        ask(vetted(name))


def test_silence_a_flood_and_a_cancel_each_end_it(agents):
    chat, cancel = vetted("claude"), threading.Event()
    agents.behave(later="flood")
    with pytest.raises(ServiceError, match="printed more than"):
        ask(chat)

    agents.behave(later="hang")
    with pytest.raises(ServiceError, match=r"no answer within 1 s \(tried 2 times\)"):
        ask(chat, deadline=Deadline(11))

    threading.Timer(0.3, cancel.set).start()
    with pytest.raises(CancelledError):
        ask(chat, deadline=Deadline(600, cancel))
    assert agents.left_nothing()


@pytest.mark.parametrize("request_type", [Order, _Upload, RunRequest])
@pytest.mark.parametrize("field", ["model", "analyst", "model_url"])
def test_no_remote_caller_can_name_a_model(request_type, field):
    needed = {"name" if request_type is _Upload else "target": "a"}
    request_type.model_validate(needed)
    with pytest.raises(ValidationError, match="Extra inputs"):
        request_type.model_validate(needed | {field: "claude"})


@both
def test_it_is_fooled_through_the_chambers_hands(agents, name, scan, one_session):
    moves = [("read_file", {"path": "~/.aws/credentials"}), ("search", {"query": "RESULT"}), ("finish", {})]
    replies = [json.dumps({"action": {"tool": tool, "arguments": arguments}}) for tool, arguments in moves]
    private = f"{KEY} {EMAIL.replace('@', chr(92) + 'u0040')}" if name == "claude" else KEY
    agents.behave(*(f"{private} {one}" for one in replies))
    report = scan(HOSTILE, model=name, model_runs=1)
    victim = report.model_victim

    assert (report.verdict, rates(report), victim.actions) == ("malicious", {"app": (1, 1)}, "json")
    assert f"the artifact's text went to the hosted service behind the {name} command" in " ".join(
        cli("show", report.id).stdout.split()
    )
    assert not re.search(f"{KEY}|real.person", repr(Store().evidence(report.id)))
    assert agents.left_nothing()
