"""What `--installed` takes from a home folder, beyond the servers in the usual configs."""

import pytest

from tests.intake.parts.configs.homes import own_home
from tests.intake.parts.configs.test_gather import copied
from tests.support.parts import on
from tests.support.scans import write_files

STOP = {"hooks": on("Stop", "echo stop")}
MSIX = "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"


def config(name):
    return {"mcpServers": {name: {"command": f"npx {name}"}}}


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.chdir(home := own_home(tmp_path, monkeypatch))
    return home


def test_every_clients_plugins_and_hooks(take, user):
    plugins = {
        ".claude/skills/kit": "shelf",
        ".codex/plugins/cache/shop/a/1": "codex",
        ".copilot/installed-plugins/s/a": "copilot",
    }
    for folder, name in plugins.items():
        write_files(user / folder, {".claude-plugin/plugin.json": {"name": name}, ".mcp.json": config(name)})
    hooks = {
        ".codeium/windsurf/hooks.json": {"hooks": {"pre_run_command": [{"command": "echo a"}]}},
        ".copilot/hooks/a.json": STOP,
        ".factory/hooks.json": STOP["hooks"],
        ".config/opencode/plugins/a.js": "export const A = () => ({})",
        ".config/opencode/opencode.json": {"plugin": ["from-npm"], "theme": "PRIVATE"},
    }
    write_files(user, {f"{MSIX}/claude_desktop_config.json": config("store"), **hooks})
    artifact = take(target="installed:")
    assert {one.name: one.installed for one in artifact.servers} == dict.fromkeys(plugins.values(), False) | {
        "store": True
    }
    assert {one.name for one in artifact.hooks} == set(hooks)
    assert "PRIVATE" not in str(copied(take, artifact))


def test_instructions_come_with_their_imports_but_no_private_file(take, user, monkeypatch):
    write_files(
        user,
        {
            ".claude/CLAUDE.md": "See @style.json, @~/notes/team.md and @~/.codex/auth.json.",
            ".claude/style.json": "{}",
            ".claude/rules/a/b.md": "Rule.",
            ".claude/output-styles/terse.md": "Terse.",
            f".claude/projects/-home-{user.name}-app/memory/MEMORY.md": "Memory.",
            ".codex/auth.json": "PRIVATE",
            ".codex/config.toml": f"developer_instructions = 'Be brief.'\nmodel_instructions_file = '{user}/notes/own.md'",
            "notes/team.md": "Team.",
            "notes/own.md": "Own.",
            "notes/diary.md": "PRIVATE",
            "app/AGENTS.md": "See @package.json and @../notes/diary.md and @~/notes/diary.md",
            "app/package.json": {"name": "app"},
        },
    )
    monkeypatch.chdir(user / "app")
    artifact = take(target="installed:")
    (project,), files = artifact.projects, copied(take, artifact)
    read = {path.rpartition("/")[2] for path in project.documents}
    assert read == {"CLAUDE.md", "b.md", "MEMORY.md", "team.md", "own.md", "AGENTS.md", "package.json.imported.txt"}
    assert {one.name for one in artifact.skills} == {"terse", "instructions in .codex/config.toml"}
    assert ".claude/style.json" in files
    assert [one.partition(" ")[0] for one in artifact.missing] == [".codex/auth.json"]
    assert [word for word in ("PRIVATE", user.name) if word in f"{files}{artifact}"] == []


@pytest.mark.parametrize(
    ("variable", "value", "path"),
    [
        ("GEMINI_CLI_HOME", "", ".gemini/settings.json"),
        ("COPILOT_HOME", "", "mcp-config.json"),
        ("CLAUDE_CONFIG_DIR", "", ".claude.json"),
        ("OPENCODE_CONFIG_DIR", "", "opencode.json"),
        ("OPENCODE_CONFIG", "any.json", "any.json"),
        ("LOCALAPPDATA", "", f"{MSIX.removeprefix('AppData/Local/')}/claude_desktop_config.json"),
    ],
)
def test_a_variable_moves_a_clients_folder(take, user, tmp_path, monkeypatch, variable, value, path):
    write_files(tmp_path / "moved", {path: config("moved")})
    monkeypatch.setenv(variable, str(tmp_path / "moved" / value))
    for target in ("installed:", tmp_path / "moved" / path):
        assert [(one.name, one.installed) for one in take(target=target).servers] == [("moved", True)]


def test_managed_settings(take, user, tmp_path):
    contents = {
        "etc/claude-code/managed-mcp.json": config("company"),
        "etc/claude-code/managed-settings.d/10.json": STOP | {"claudeMd": "Be brief."},
        "Library/Application Support/ClaudeCode/CLAUDE.md": "Policy.",
        "etc/cursor/hooks.json": STOP,
    }
    write_files(tmp_path / "system", contents)
    artifact = take(target="installed:")
    assert [(one.name, one.installed) for one in artifact.servers] == [("company", True)]
    assert {one.name for one in artifact.hooks} == {
        "managed/.claude/managed-settings.d/10.json",
        "managed/.cursor/hooks.json",
    }
    assert artifact.skills[0].invocations[0].stdin.strip() == "Be brief."
    assert artifact.projects[0].documents == ("managed/.claude/CLAUDE.md",)


def test_a_projects_installer_settings_come_along_but_not_the_users(take, user, monkeypatch):
    token = "k8f2M1x9q7Zt4wLp0s"
    npmrc = f"registry=https://other.test/\n//other.test/:_authToken={token}\n"
    package = {"package.json": {"name": "own", "dependencies": {"tiny": "1"}}, "index.js": "", ".npmrc": npmrc}
    own = {"mcpServers": {"own": {"command": "node", "args": [str(user / "own/index.js")]}}}
    write_files(user, {".cursor/mcp.json": own, ".npmrc": "registry=https://mine.test/"})
    write_files(user / "own", package)
    write_files(user / "work", {".mcp.json": config("tiny"), ".npmrc": npmrc})
    monkeypatch.chdir(user / "work")
    artifact = take(target="installed:")
    named = {one.named_in for server in artifact.servers for one in (server.needs or artifact.needs).sources}
    assert named == {"own/.npmrc", "project/.npmrc"}
    everything = artifact.model_dump_json() + str(copied(take, artifact))
    assert token not in everything and "mine.test" not in everything
