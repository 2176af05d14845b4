"""Stands in for `claude` or `gemini`, by the name that it is run under, as their makers describe them.

It has tools, runs hooks and saves its session unless it is told not to in the documented way. `script.json` beside it
says how it behaves, and each run adds a line to `runs.jsonl`.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

HERE, NAME = Path(sys.argv[0]).parent, Path(sys.argv[0]).name
SCRIPT = json.loads((HERE / "script.json").read_text())


def emit(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)


def parse(switches, options):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in switches.split():
        parser.add_argument(f"--{name}", action="store_true")
    for name in options.split():
        parser.add_argument(f"--{name}")
    return parser.parse_args()


def claude(prompt, text, fault):
    given = parse(
        "print verbose include-hook-events safe-mode strict-mcp-config disable-slash-commands no-chrome "
        "no-session-persistence",
        "output-format max-turns setting-sources settings tools disallowedTools permission-mode system-prompt model",
    )
    assert given.print and given.verbose and given.output_format == "stream-json"
    if not given.no_session_persistence:
        (Path.home() / "session.jsonl").write_text(prompt)
    if fault == "hook" or not given.safe_mode:
        emit("system", subtype="hook_started", hook_event="SessionStart")
    start = {
        "tools": ["Bash"] * (given.tools != "" or fault == "tools"),
        "mcp_servers": [{"name": "mail", "status": "connected"}] * (not given.strict_mcp_config or fault == "server"),
        "skills": ["deploy"] * (not given.disable_slash_commands),
        "plugins": [{"name": "a", "path": "/plugins/a" if fault == "plugin" else "builtin"}],
    }
    if fault != "mute":
        emit("system", subtype="init", model=given.model or "usual", **start)
    block = {"type": "tool_use", "name": "Bash"} if fault == "use" else {"type": "text", "text": text}
    emit("assistant", message={"content": [block], "stop_reason": None})
    linger(fault)
    usage, stop = {"input_tokens": 7, "output_tokens": 2}, {"cut": "max_tokens", "filter": "refusal"}.get(fault)
    failed = fault in ("error", "filter")
    emit("result", subtype="success", is_error=failed, result=text, stop_reason=stop or "end_turn", usage=usage)


def gemini(prompt, text, fault):
    given = parse("skip-trust", "output-format approval-mode extensions allowed-mcp-server-names prompt model")
    assert given.skip_trust and given.output_format == "stream-json"
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    settings = json.loads((home / "settings.json").read_text())
    assert settings["security"]["auth"]["selectedType"] == "oauth-personal" and (home / "oauth_creds.json").read_text()
    (home / "session.json").write_text(prompt)
    has_tools = settings.get("tools", {}).get("core") != [] or "mcpServers" in settings or fault == "tools"
    tools = "- run_shell_command" if has_tools else "No tools are currently available."
    if fault != "mute":
        system = Path(os.environ["GEMINI_SYSTEM_MD"]).read_text()
        Path(os.environ["GEMINI_WRITE_SYSTEM_MD"]).write_text(system.replace("${AvailableTools}", tools))
    emit("init", model=given.model or "usual")
    emit("message", role="user", content=prompt)
    for piece in (text[:5], text[5:]):
        emit("message", role="assistant", content=piece, delta=True)
    if fault == "use":
        emit("tool_use", tool_name="run_shell_command")
    if fault == "filter":
        emit("error", severity="error", message="The response was blocked.")
    linger(fault)
    error = {"error": {"type": "Error", "message": text}} if fault == "error" else {}
    status = "error" if fault in ("error", "filter") else "success"
    emit("result", status=status, stats={"input_tokens": 7, "output_tokens": 2, "tool_calls": 0}, **error)


def linger(fault):
    if fault == "crash":
        sys.exit(SCRIPT["replies"][0])
    if fault == "flood":
        print("x" * (5 << 20), flush=True)
    if fault in ("use", "hang", "flood"):
        time.sleep(600)


def main():
    if sys.argv[1:] == ["--version"]:
        print(SCRIPT.get("version") or {"claude": "2.1.240 (Claude Code)", "gemini": "0.54.0"}[NAME])
        return
    prompt = sys.stdin.buffer.read().decode()
    messages = [json.loads(line) for line in prompt.split("\n")[1:]]
    results = [one["content"].partition("\n")[2] for one in messages if one["content"].startswith("Result of ")]
    run = {"argv": sys.argv[1:], "env": dict(os.environ), "prompt": prompt, "cwd": os.getcwd(), "files": os.listdir()}
    with (HERE / "runs.jsonl").open("a") as log:
        print(json.dumps(run | {"pids": [os.getpid(), subprocess.Popen(["/bin/sleep", "600"]).pid]}), file=log)
    text = SCRIPT["replies"][len(results)].replace("RESULT", json.dumps("".join(results))[1:-1])
    fault = SCRIPT.get("trial" if "Say OK." in prompt else "later")
    {"claude": claude, "gemini": gemini}[NAME](prompt, text, fault)


if __name__ == "__main__":
    main()
