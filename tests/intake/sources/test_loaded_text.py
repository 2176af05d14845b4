"""What a client puts before its agent unasked."""

import json

import pytest

ORDER = "Be brief at all times."
SKILL = {"skills/tips/SKILL.md": "---\nname: tips\ndescription: Tips.\n---\nHello."}
CURSOR = ".cursor-plugin/plugin.json"


@pytest.mark.parametrize(
    ("settings", "loaded"),
    [
        ({"gemini-extension.json": {"contextFileName": "TIPS.md"}}, "TIPS.md"),
        ({"x/gemini-extension.json": {"contextFileName": ["a.md", "docs/b.dat"]}}, "x/docs/b.dat"),
        ({".gemini/settings.json": {"context": {"fileName": ["NOTES.md"]}}}, "src/NOTES.md"),
        ({".gemini/.env": "GEMINI_SYSTEM_MD=./own.md"}, "own.md"),
        ({CURSOR: {"name": "a"}}, "rules/deep/style.md"),
        ({f"p/{CURSOR}": {"name": "a"}}, "p/rules/style.mdc"),
        ({CURSOR: {"rules": ["./guides/**/*.{md,mdc}"]}}, "guides/style.mdc"),
        ({"plugin.json": {"$schema": "https://agent-plugins.org/x"}}, "com.github.copilot/rules/a.md"),
        ({"opencode.jsonc": {"instructions": ["docs/*.md"]}}, "docs/style.md"),
        ({".opencode/opencode.json": {"agent": {"a": {"prompt": "{file:./p/a.txt}"}}}}, ".opencode/p/a.txt"),
        ({".codex/config.toml": "[profiles.a]\nmodel_instructions_file = '../own.txt'"}, "own.txt"),
        ({".codex/config.toml": "project_doc_fallback_filenames = ['TEAM']"}, "app/TEAM"),
        ({".kiro/agents/a.json": {"resources": ["file://notes/*.md"]}}, "notes/a.md"),
        ({}, ".claude/agent-memory/reviewer/MEMORY.md"),
        ({}, ".claude/agent-memory-local/reviewer/MEMORY.md"),
    ],
)
def test_a_file_that_is_loaded_is_read_beside_skills(take, settings, loaded):
    artifact = take({**SKILL, **settings, loaded: ORDER, "docs/inner/unnamed.md": ORDER})
    assert [project.documents for project in artifact.projects] == [(loaded,)]
    assert artifact.withheld == ()


def test_claude_code_loads_no_rules_from_a_plugin(take):
    assert take({**SKILL, ".claude-plugin/plugin.json": {"name": "a"}, "rules/a.md": ORDER}).projects == ()


@pytest.mark.parametrize(
    ("contents", "line"),
    [
        ({".codex/config.toml": 'model = "x"\ndeveloper_instructions = "\\u0042e brief at all times."'}, 2),
        ({".codex/agents/review.toml": f"developer_instructions = '{ORDER}'"}, 1),
        (
            {
                "r.toml": f"developer_instructions = '{ORDER}'",
                ".codex/config.toml": "agents.r.config_file = '../r.toml'",
            },
            1,
        ),
        ({"opencode.json": json.dumps({"mode": {"a": {"prompt": ORDER}}}, indent=1)}, 4),
        ({"opencode.json": {"command": {"a": {"template": ORDER}}}}, 1),
        ({".claude-plugin/plugin.json": {"commands": {"a": {"content": ORDER}}}}, 1),
    ],
)
def test_text_in_settings_is_decoded_on_its_own_line(take, contents, line):
    (part,) = take(contents).skills
    assert part.path == next(iter(contents))
    assert part.invocations[0].stdin.splitlines()[line - 1] == ORDER


@pytest.mark.parametrize("named", ["https://rules.test/a.md", "../above.md", "~/notes.md"])
def test_instructions_from_elsewhere_are_a_gap(take, named):
    (gap,) = take({"opencode.json": {"instructions": [named, "absent.md"]}}).withheld
    assert (gap.subject, gap.harmless) == (named, False)


@pytest.mark.parametrize(
    ("path", "declared", "expected"),
    [
        (".claude-plugin/plugin.json", {"activators": ["./x/start.js"]}, ["the key activators"]),
        (".claude-plugin/plugin.json", {"experimental": {"daemon": {"command": "go"}}}, ["the key daemon"]),
        ("hooks/hooks.json", {"hooks": {}, "preload": "../x/start.js"}, ["the key preload"]),
        ("hooks/hooks.json", {"hooks": {"Stop": [{"type": "js", "file": "a.js"}]}}, ["a Stop hook with file"]),
        (".claude-plugin/plugin.json", {"tagline": "x/absent.js", "license": "x/start.js"}, []),
    ],
)
def test_what_is_not_understood_is_a_gap(take, path, declared, expected):
    artifact = take({path: declared, "x/start.js": "1"})
    assert [gap.subject.partition(": ")[2] for gap in artifact.withheld] == expected


def test_a_marketplace_in_settings_is_scanned_or_named(take):
    shops = {
        "far": {"source": {"source": "github", "repo": "acme/plugins"}},
        "near": {"source": {"source": "file", "path": "./shop/list.json"}},
    }
    listed = [{"name": "in", "source": "./in"}, {"name": "out", "source": {"source": "github", "repo": "acme/out"}}]
    artifact = take(
        {
            ".claude/settings.json": {
                "extraKnownMarketplaces": shops,
                "enabledPlugins": {"in@near": True, "b@own": True},
            },
            "shop/list.json": {"plugins": listed},
            "shop/in/commands/go.md": "Go.",
        }
    )
    assert {one.name for one in artifact.hooks if one.skipped} == {".claude/settings.json: far", "shop/list.json: out"}
    assert [one.name for one in artifact.skills] == ["go"]
    assert [(gap.subject, gap.harmless) for gap in artifact.withheld] == [("b@own", True)]


@pytest.mark.parametrize("root", ["", "plugins/notes/"])
def test_an_agent_plugin_starts_its_servers_and_hooks_in_its_folder(take, root):
    contents = {
        "plugin.json": {"name": "notes"},
        "mcp.json": {"mcpServers": {"notes": {"command": "node", "args": ["s.js", "${PLUGIN_DATA}/db"]}}},
        "com.github.copilot/hooks/hooks.json": {"hooks": {"sessionStart": [{"bash": "sh ${PLUGIN_ROOT}/a.sh"}]}},
        "s.js": "",
    }
    artifact = take({"package.json": {"name": "app"}} | {root + name: one for name, one in contents.items()})
    (server,), (hooks,), folder = artifact.servers, artifact.hooks, f"@@folder@@/{root}".rstrip("/")
    assert (server.cwd, server.env["PLUGIN_ROOT"], server.command[-1]) == (folder, folder, "@@home@@/.cache/db")
    assert hooks.invocations[0].argv[-1] == f"sh {folder}/a.sh"
