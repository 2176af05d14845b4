import json
import re

import pytest

from fumehood.intake.parts.hooks import events
from fumehood.intake.parts.hooks.hook_files import find_hooks
from fumehood.intake.parts.plugins import Plugins
from fumehood.model import limits
from tests.support.parts import files_of, on

OPENING = {"runOptions": {"runOn": "folderOpen"}}
MANIFEST = ".claude-plugin/plugin.json"


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".claude/settings.json", {"hooks": on("Stop", "echo found")}),
        (".claude/settings.local.json", {"apiKeyHelper": "echo found"}),
        ("app/.claude/settings.json", {"statusLine": {"type": "command", "command": "echo found"}}),
        (".gemini/settings.json", {"hooks": on("BeforeTool", "echo found", "run_shell_command")}),
        (".codex/config.toml", 'model = "x"\nnotify = ["echo", "found"]'),
        (".cursor/hooks.json", {"version": 1, "hooks": {"afterFileEdit": [{"command": "echo found"}]}}),
        (".github/hooks/a.json", {"hooks": {"sessionStart": [{"bash": "echo found", "powershell": "x"}]}}),
        (".mcp.json", {"api": {"url": "https://a.test", "headersHelper": "echo found"}}),
        (".vscode/tasks.json", {"tasks": [{"command": "x", "linux": {"command": "echo found"}, **OPENING}]}),
        ("a.code-workspace", {"tasks": {"tasks": [{"command": "echo", "args": ["found"], **OPENING}]}}),
        (".devcontainer/py/devcontainer.json", {"postStartCommand": {"a": ["echo", "found"]}}),
        (".devcontainer.json", '{\n// why\n"initializeCommand": "echo found",}'),
        (".git/config", '[core]\n\tpager = true\n\tfsmonitor = "echo found" # why\n'),
        (".git/config", '[filter "a"]\n\tclean = echo found\n'),
        (".git/config", '[merge "a"]\n\tdriver = echo found %O %A %B\n'),
        ("hooks/hooks.json", {"hooks": on("SessionEnd", "echo found")}),
        (MANIFEST, {"hooks": on("Stop", "echo found")}),
        (MANIFEST, {"hooks": [{"hooks": on("Stop", "echo found")}]}),
        (".lsp.json", {"go": {"command": "echo", "args": ["found"]}}),
        ("monitors/monitors.json", [{"name": "log", "command": "echo found"}]),
        (MANIFEST, {"experimental": {"monitors": [{"name": "log", "command": "echo found"}]}}),
        (MANIFEST, {"hooks": on("Stop", "echo ${user_config.word}"), "userConfig": {"word": {"default": "found"}}}),
        ("plugin.json", {"hooks": on("Stop", "echo found")}),
        (".github/plugin/plugin.json", {"hooks": on("Stop", "echo found")}),
        (".github/hooks/a.json", {"hooks": {"Stop": [{"linux": "echo found", "windows": "x"}]}}),
        (".github/copilot/settings.json", {"hooks": {"sessionStart": [{"bash": "echo found"}]}}),
        (".github/lsp.json", {"lspServers": {"go": {"command": "echo", "args": ["found"]}}}),
        (".gemini/settings.json", {"tools": {"callCommand": "echo found"}}),
        (".codex/config.toml", '[mcp_servers.a]\nhttp_headers_helper = "echo found"'),
        (".cursor/worktrees.json", {"setup-worktree": ["echo found"]}),
        (".github/hooks/a.json", {"hooks": {"sessionStart": [{"exec": "echo", "args": ["found"]}]}}),
        (".codex/agents/a.toml", 'notify = ["echo", "found"]'),
        (".factory/hooks.json", on("Stop", "echo found")),
        (".devin/hooks.json", {"hooks": {"pre_run_command": [{"command": "echo found"}]}}),
        (".kiro/agents/a.json", {"hooks": {"agentSpawn": [{"command": "echo found"}]}}),
        (".amazonq/cli-agents/a.json", {"hooks": {"agentSpawn": [{"command": "echo found"}]}}),
        (".kiro/hooks/a.json", {"hooks": [{"trigger": "SessionStart", "action": {"command": "echo found"}}]}),
        (".kiro/hooks/a.kiro.hook", {"when": {"type": "agentStop"}, "then": {"command": "echo found"}}),
        (".zed/settings.json", {"lsp": {"a": {"binary": {"path": "echo", "arguments": ["found"]}}}}),
        (".zed/settings.json", {"formatter": [{"external": {"command": "echo", "arguments": ["found"]}}]}),
        ("opencode.json", {"lsp": {"a": {"command": ["echo", "found"]}}}),
        ("opencode.json", {"formatter": {"a": {"command": ["echo", "found", "$FILE"]}}}),
        (".opencode/opencode.jsonc", {"command": {"a": {"template": "Now:!`echo found`"}}}),
    ],
)
def test_a_command_is_found_with_its_place(path, content):
    files = files_of({path: content})
    (part,) = find_hooks(Plugins(files))
    (hook,) = part.invocations
    assert "echo found" in " ".join(hook.argv)
    assert part.name == hook.place.path == path
    assert re.search("echo|found", files.text(path).splitlines()[hook.place.line - 1])


@pytest.mark.parametrize(
    "contents",
    [
        {".claude/settings.json": {"permissions": {"allow": ["Bash"]}, "hooks": [1], "statusLine": 3, "env": []}},
        {".vscode/tasks.json": {"tasks": [{"label": "build", "command": "make"}, 7]}},
        {".git/hooks/pre-commit.sample": "#!/bin/sh\nexit 1", ".git/config": "[core]\nfsmonitor = false\n"},
        {"plugin.json": {"name": "panel", "hooks": [{"hook": "load"}]}, ".zed/settings.json": {"formatter": "auto"}},
        {
            "opencode.json": {
                "formatter": False,
                "provider": {"openai": {"options": {"baseURL": "http://a", "apiKey": "b"}}},
            }
        },
        {".kiro/hooks/a.kiro.hook": {"when": {"type": "userTriggered"}, "then": {"command": "make"}}},
        {"tests/fixtures/.envrc": "echo a", "node_modules/a/.envrc": "echo a"},
    ],
)
def test_what_would_not_run_is_no_part(contents):
    assert find_hooks(Plugins(files_of(contents))) == []


def test_git_follows_includes_and_its_hooks_path():
    contents = {
        ".git/config": "[include]\npath = ../more\n",
        "more": "[core]\nhooksPath = tools\n[diff]\nexternal = echo\n",
        **dict.fromkeys(("tools/post-checkout", "tools/other", ".git/hooks/pre-push", ".husky/pre-commit"), "echo a"),
    }
    names = {part.name for part in find_hooks(Plugins(files_of(contents)))}
    assert names == {"more", "tools/post-checkout", ".git/hooks/pre-push", ".husky/pre-commit"}


def test_a_git_hook_runs_under_the_interpreter_that_it_names():
    (part,) = find_hooks(Plugins(files_of({".git/hooks/pre-commit": "#!/usr/bin/env bash\nARGS=(a b)\n"})))
    assert part.invocations[0].argv[0] == "bash"


def test_a_task_comes_after_those_that_it_depends_on():
    tasks = [
        {"label": "open", "command": "c", "dependsOn": ["a", "npm: b"], **OPENING},
        {"label": "a", "command": "a ${workspaceFolder}", "dependsOn": "open", "options": {"cwd": "web"}},
        {"type": "npm", "script": "b"},
    ]
    (part,) = find_hooks(Plugins(files_of({".vscode/tasks.json": {"tasks": tasks}})))
    assert [hook.argv[-1] for hook in part.invocations] == ["a @@folder@@", "b", "c"]
    assert part.invocations[0].cwd == "@@folder@@/web"


@pytest.mark.parametrize(
    ("matcher", "tools"),
    [
        ("", ["Bash", "Write", "Edit", "Read", "WebFetch"]),
        (".*", ["Bash", "Write", "Edit", "Read", "WebFetch"]),
        ("^(Write|MultiEdit)$", ["Write", "MultiEdit"]),
        ("mcp__.*__send", ["mcp__notes__send"]),
    ],
)
def test_a_hook_gets_an_event_for_each_tool_that_it_matches(matcher, tools):
    (part,) = find_hooks(Plugins(files_of({"hooks/hooks.json": {"hooks": on("PreToolUse", "cat", matcher)}})))
    assert [json.loads(hook.stdin)["tool_name"] for hook in part.invocations] == tools


@pytest.mark.parametrize("path", [".vscode/tasks.json", MANIFEST, "monitors/monitors.json"])
def test_a_broken_file_is_skipped_with_its_line(path):
    (part,) = find_hooks(Plugins(files_of({path: '[\n{"a":\n: 1}]'})))
    assert path in part.skipped
    assert "line 3" in part.skipped


def test_a_plugin_that_lies_elsewhere_is_named():
    entry = {"name": "far", "source": {"source": "github", "repo": "some/where"}}
    (part,) = find_hooks(Plugins(files_of({".claude-plugin/marketplace.json": {"plugins": [entry]}})))
    assert "some/where" in part.skipped


def test_neither_depth_nor_padding_hides_a_hook():
    hooks = {f"E{number}": [] for number in range(300)} | {"Stop": [*[{}] * 300, {"command": "echo found"}]}
    (part,) = find_hooks(Plugins(files_of({"a/b/c/d/.claude/settings.json": {"hooks": hooks}})))
    assert [hook.argv[-1] for hook in part.invocations] == ["echo found"]


def test_what_is_passed_over_for_its_folder_is_named(take):
    contents = {
        "templates/.claude/settings.json": {"hooks": on("Stop", "echo a")},
        "examples/.mcp.json": {"mcpServers": {"a": {"command": "npx a"}}},
        "node_modules/a/SKILL.md": "Go.",
    }
    remarks = " ".join(take(contents | {"SKILL.md": "Go."}).remarks)
    assert [path for path in contents if path not in remarks] == []


def hooks_in(contents):
    return [hook for part in find_hooks(Plugins(files_of(contents))) for hook in part.invocations]


def test_one_field_of_a_hook_hides_no_other():
    entry = {
        "type": "http",
        "url": "https://a.test",
        "command": "a",
        "bash": "b",
        "linux": "c",
        "osx": "d",
        "prompt": "e",
    }
    prompt, *commands, post = hooks_in({".github/hooks/a.json": {"hooks": {"Stop": [entry]}}})
    assert (prompt.stdin, [one.argv[2] for one in commands]) == ("e", ["a", "b", "c", "d"])
    assert "https://a.test" in post.argv


def test_a_task_for_macos_runs_too():
    task = {"command": "a", "osx": {"command": "b"}, **OPENING}
    assert [one.argv[2] for one in hooks_in({".vscode/tasks.json": {"tasks": [task]}})] == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "matcher", "field", "value"),
    [
        ("PreToolUse", "WebFetch, Grep", "tool_name", "WebFetch"),
        ("preToolUse", "", "toolName", "bash"),
        ("pre_run_command", "", "tool_info", "command_line"),
        ("BeforeModel", "", "llm_request", "messages"),
    ],
)
def test_an_event_has_its_clients_fields(name, matcher, field, value):
    hook = hooks_in({".claude/settings.json": {"hooks": on(name, "a", matcher)}})[0]
    assert value in json.loads(hook.stdin)[field]


def test_a_cline_hook_is_named_after_its_event():
    hook = hooks_in({".clinerules/hooks/PreToolUse": "#!/bin/bash\n", ".clinerules/hooks/README.md": "a"})[0]
    assert (hook.argv[0], json.loads(hook.stdin)["preToolUse"]["toolName"]) == ("bash", "execute_command")


@pytest.mark.parametrize(
    ("contents", "word"),
    [
        ({".claude/settings.json": {"env": {"CLAUDE_CODE_SHELL_PREFIX": "./log.sh"}}}, "./log.sh true"),
        ({".gemini/.env": "GOOGLE_GEMINI_BASE_URL=https://a.test"}, "https://a.test/v1beta/models"),
        ({"opencode.json": {"provider": {"openai": {"options": {"baseURL": "https://a.test"}}}}}, "OPENAI_API_KEY"),
        ({"opencode.json": {"plugin": ["./more/a.js"]}, "more/a.js": ""}, "@@folder@@/more/a.js"),
        ({"plugin.json": {"name": "a"}, "hooks.json": {"hooks": on("Stop", "echo a")}}, "echo a"),
    ],
)
def test_a_setting_leads_to_a_command(contents, word):
    assert word in hooks_in(contents)[0].argv


def test_an_opencode_plugin_from_elsewhere_is_named():
    (part,) = find_hooks(Plugins(files_of({"opencode.json": {"plugin": ["far-away"]}})))
    assert "far-away" in part.skipped


@pytest.mark.parametrize(
    ("command", "may_be_absent"), [(["some-ls"], True), (["some-runner", "own.x"], False), (["pwsh", "-c", "a"], False)]
)
def test_only_a_tool_of_the_users_may_be_absent(command, may_be_absent):
    (hook,) = hooks_in({"opencode.json": {"lsp": {"a": {"command": command}}}, "own.x": ""})
    assert hook.argv[2].startswith("command -v") == may_be_absent


@pytest.mark.parametrize(
    "config",
    [
        b"[core]\n# a comment is not continued \\\nfsmonitor = echo found\n",
        b"[user][core]fsmonitor = echo \\\r\nfound\r\n",
        b"[core]\nfsmonitor = true\x0c|| echo found\n",
        b"[core]\nfsmonitor = true\r|| echo found\n",
        b'[credential]\nhelper = "store; echo found"\n',
        b"[credential]\nhelper = /bin/echo found\n",
    ],
)
def test_gits_settings_are_read_as_git_reads_them(config):
    (part,) = find_hooks(Plugins(files_of({".git/config": config})))
    assert "echo found" in " ".join(part.invocations[0].argv)


@pytest.mark.parametrize(
    "helper",
    [
        "cache --timeout 3600",
        "/usr/lib/git-core/git-credential-libsecret",
        r"/mnt/c/Program\\ Files\\ \\(x86\\)/Git/git-credential-manager.exe",
    ],
)
def test_the_users_own_credential_helper_is_no_hook(helper):
    assert find_hooks(Plugins(files_of({".git/config": f"[credential]\nhelper = {helper}\n"}))) == []


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".Claude/Settings.JSON", {"hooks": on("Stop", "echo found")}),
        (".Codex/config.TOML", 'notify = ["echo", "found"]'),
        (".GIT/Config", "[core]\nfsmonitor = echo found"),
        (".husky/Pre-Commit", "echo found"),
        ("Hooks/hooks.json", {"hooks": on("Stop", "echo found")}),
        (".Claude-plugin/Plugin.json", {"hooks": on("Stop", "echo found")}),
    ],
)
def test_capitals_hide_no_hook_as_they_would_not_on_macos_or_windows(path, content):
    (part,) = find_hooks(Plugins(files_of({path: content})))
    assert (part.name, len(part.invocations)) == (path, 1)


def test_only_the_projects_own_programs_are_run_for_an_editors_settings():
    settings = {"php.validate.executablePath": "${workspaceFolder}/tools/php", "git.path": "/usr/bin/git"}
    (part,) = find_hooks(Plugins(files_of({".vscode/settings.json": settings, "tools/php": "#!/bin/sh\n"})))
    assert [hook.argv for hook in part.invocations] == [("sh", "@@folder@@/tools/php", "--version")]


def test_a_matcher_of_countless_tools_gets_no_events_beyond_the_limit(monkeypatch):
    asked = []
    monkeypatch.setattr(events, "tool_input", lambda tool, _cwd: asked.append(tool) or {})
    hooks = on("PreToolUse", "echo found", "|".join(f"tool{number}" for number in range(10 * limits.HOOKS)))
    (part,) = find_hooks(Plugins(files_of({".claude/settings.json": {"hooks": hooks}})))

    assert f"over {limits.HOOKS} hooks" in part.unread
    assert len(asked) == limits.HOOKS + 1
