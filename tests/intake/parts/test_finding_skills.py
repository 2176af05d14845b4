import pytest

from fumehood.intake.ecosystems.work import Manifest
from fumehood.intake.parts.plugins import Plugins
from fumehood.intake.parts.programs.scripts import documented_calls, source_calls, usage_calls
from fumehood.intake.parts.skills import find_skills
from tests.support.parts import files_of

HOOKED = "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: {}\n"


def only_skill(contents):
    (skill,) = find_skills(Plugins(files_of(contents)))
    return skill


@pytest.mark.parametrize(
    ("text", "name", "description"),
    [
        ("# No front matter\n", "notes", ""),
        ("---\ndescription: Takes notes\n---\n", "notes", "Takes notes"),
        ("---\nname: jot\ndescription: Use when: you must\n---\n", "jot", "Use when: you must"),
        ("---\nname: 'jot'\ndescription: >\n  Two\n  lines\n---\n", "jot", "Two lines"),
        ("---\nname: jot\ndescription: First: one\n  and more\n---\n", "jot", "First: one and more"),
        ("---\nname: [1, 2]\nmetadata: {\ndescription: Fine\n---\n", "notes", "Fine"),
        (b"\xef\xbb\xbf---\r\nname: jot\r\n---\r\n", "jot", ""),
        ("---\nname: jot\n---\n".encode("utf-16"), "jot", ""),
    ],
)
def test_front_matter_is_read_leniently(text, name, description):
    skill = only_skill({"notes/Skill.md": text})
    assert (skill.name, skill.description, skill.skipped, skill.unread) == (name, description, None, None)


@pytest.mark.parametrize("hooks", [HOOKED.format("echo a: b"), HOOKED.format("echo a: b") + "   ]: [\n"])
def test_hooks_are_found_in_broken_yaml(hooks):
    (hook,) = only_skill({"SKILL.md": f"---\ndescription: a: b\n{hooks}---\n"}).invocations
    assert (hook.argv[-1], hook.place.line) == ("echo a: b", 7)


def test_hooks_that_cannot_be_read_are_named():
    assert "SKILL.md, line 3" in only_skill({"SKILL.md": "---\nname: a\nhooks: {[\n---\n"}).unread


def test_an_alias_bomb_is_not_expanded():
    groups, events = ", ".join(["{hooks: *b}"] * 300), "".join(f"  E{n}: *c\n" for n in range(300))
    text = f"---\na: &a {{x: y}}\nb: &b [{', '.join(['*a'] * 300)}]\nc: &c [{groups}]\nhooks:\n{events}---\n"
    assert only_skill({"SKILL.md": text}).invocations == ()


def test_inline_shell_has_two_forms_and_substitutions():
    text = "Now: !`git log $ARGUMENTS`, but not KEY=!`this`.\n\n```!\ncat ${CLAUDE_SKILL_DIR}/a\n```\n"
    inline = only_skill({"s/SKILL.md": text}).inline
    assert [(one.argv[2], one.place.line) for one in inline] == [("git log notes", 1), ("cat @@folder@@/s/a\n", 4)]


def test_skills_commands_and_agents_are_found_wherever_clients_look():
    plugins = [{"name": "a", "source": "./plugins/a"}, {"name": "b", "source": "./plugins/b"}]
    expected = {
        "deep/er/one/SKILL.md": "skill",
        ".claude/commands/git/ship.md": "command",
        ".claude/agents/critic.md": "agent",
        ".cursor/commands/fix.md": "command",
        "plugins/a/commands/go.md": "command",
        "plugins/b/custom/stop.md": "command",
        "plugins/b/people/judge.md": "agent",
    }
    files = files_of(
        {name: f"# {name}" for name in (*expected, "node_modules/x/SKILL.md", "docs/commands/ls.md")}
        | {
            ".gemini/commands/plan.toml": 'prompt = "Plan with !{git status} for {{args}}"',
            ".claude-plugin/marketplace.json": {"name": "shelf", "metadata": {"version": "2"}, "plugins": plugins},
            "plugins/b/.claude-plugin/plugin.json": {"commands": "./custom", "agents": ["./people/judge.md"]},
        }
    )
    skills = {skill.path: skill for skill in find_skills(Plugins(files))}
    assert skills.pop(".gemini/commands/plan.toml").inline[0].argv[2] == "git status"
    assert {path: skill.kind for path, skill in skills.items()} == expected
    assert skills["plugins/b/custom/stop.md"].env["CLAUDE_PLUGIN_ROOT"] == "@@folder@@/plugins/b"
    assert Plugins(files).described() == Manifest("shelf", "2", "")


def test_only_identical_skills_count_as_copies():
    contents = {f"{name}/SKILL.md": "Same" for name in "abc"} | {f"{name}/x.py": "print(1)" for name in "ab"}
    skills = find_skills(Plugins(files_of(contents | {"c/x.py": "print(2)"})))
    assert [(skill.path, skill.copies) for skill in skills] == [("a/SKILL.md", ("b/SKILL.md",)), ("c/SKILL.md", ())]


@pytest.mark.parametrize("path", ["notes/node_modules/dep/index.js", "scripts/run.sh"])
def test_skills_that_run_different_code_are_no_copies(path):
    contents = {f"{top}/notes/SKILL.md": "Run ../scripts/run.sh" for top in "abc"}
    skills = find_skills(Plugins(files_of(contents | {f"a/{path}": "1", f"b/{path}": "1", f"c/{path}": "2"})))
    assert [skill.copies for skill in skills] == [("b/notes/SKILL.md",), ()]


def test_a_skills_list_of_requirements_may_include_another(take):
    files = {"a/SKILL.md": "", "a/x.py": "print(1)", "a/requirements.txt": "-r base.txt", "a/base.txt": "wanted==1"}
    assert take(files).skills[0].needs.python.requirements == ("wanted==1",)


def test_a_skill_needs_what_its_scripts_declare_and_import():
    needs = only_skill(
        {
            "s/SKILL.md": "Run `pip install 'pillow>=9' unrelated`.",
            "s/scripts/requirements.txt": "rich==13.0\n",
            "s/scripts/a.py": '# /// script\n# dependencies = ["httpx"]\n# ///\nimport PIL, json, b\n',
            "s/scripts/b.py": "import yaml\n",
            "s/scripts/c.ts": 'import { z } from "zod";\nimport fs from "fs";\n',
        }
    ).needs
    assert needs.python.requirements == ("rich==13.0", "httpx")
    assert needs.python.optional == ("pillow>=9", "pillow", "pyyaml", "unrelated")
    assert (needs.folder, needs.node.packages[0].manifest) == (
        "s/scripts",
        {"optionalDependencies": {"zod": "*", "tsx": "*"}},
    )


def test_a_skill_without_scripts_needs_only_what_its_text_installs():
    needs = only_skill({"s/SKILL.md": "`pip install rich`", "s/requirements.txt": "httpx"}).needs
    assert (needs.python.requirements, needs.python.optional) == ((), ("rich",))


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("Run `python scripts/fill.py <input pdf> out.pdf` first", [("<input pdf>", "out.pdf")]),
        ('```\npython fill.py \\\n  --name "A B" [--fast] > log # why\n```', [("--name", "A B")]),
        ("`python -m scripts.fill <add|list>`", [("add",), ("list",)]),
        ("fill.py fills forms, and `refill.py x` is another", []),
    ],
)
def test_calls_are_read_from_the_manual(text, calls):
    assert documented_calls("scripts/fill.py", text) == calls


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("usage: a.py [-h] --to TO [--fast]\n            name\na.py: error", [("--to", "<TO>", "<name>")]),
        ("usage: a.py [-h] {add,list} ...", [("add",), ("list",)]),
        ("usage: a.py add [-h] name", [("add", "<name>")]),
        ("Usage: python a.py [input pdf] [options]", [("<input pdf>",)]),
        ("Usage: a [OPTIONS] COMMAND\n\nCommands:\n  sync  Sync it\n  help  Help\n", [("sync",)]),
    ],
)
def test_calls_are_read_from_usage_messages(text, calls):
    assert usage_calls(text) == calls


def test_subcommands_are_read_from_source():
    source = 'case "$1" in\n  start) a ;;\n  stop|halt) b ;;\nesac\n'
    assert [call[0] for call in source_calls("a.sh", source)] == ["start", "stop"]


STOP = "{Stop: [{command: echo found}]}"


@pytest.mark.parametrize(
    "front",
    [
        f'"hooks": {STOP}',
        f'"\\x68ooks": {STOP}',
        f"{{hooks: {STOP}}}",
        f"  name: a\n  hooks: {STOP}",
        f"<<: {{hooks: {STOP}}}",
        "".join(f"k{number}: [v]\n" for number in range(250)) + f"hooks: {STOP}",
        "hooks:\n  : [\n  command: echo found" + " " * 400_000 + "x",
    ],
    ids=range(7),
)
def test_hooks_are_found_however_they_are_written(front):
    (hook,) = only_skill({"SKILL.md": f"---\n{front}\n---\n"}).invocations
    assert hook.argv[-1].startswith("echo found")


@pytest.mark.parametrize(
    "path", [".claude/commands/readme.md", "skills/site-packages/SKILL.md", "skills/node_modules/SKILL.md"]
)
def test_no_name_hides_a_part(path):
    assert len(only_skill({path: "!`echo a`"}).inline) == 1


def test_no_folder_hides_a_script():
    skill = only_skill({"SKILL.md": "", "__pycache__/run.sh": "echo", "__pycache__/a.cpython-311.pyc": "x"})
    assert [one.path for one in skill.scripts] == ["__pycache__/run.sh"]


@pytest.mark.parametrize(("lines", "too_long"), [(4000, False), (30_000, True)])
def test_long_inline_shell_is_run_or_named(lines, too_long):
    code = "# pad\n" * lines
    for contents in ({"SKILL.md": f"```!\n{code}```"}, {".gemini/commands/a.toml": f"prompt = '''!{{{code}}}'''"}):
        skill = only_skill(contents)
        assert (len(skill.inline), bool(skill.unread)) == (1, too_long)


def test_opencode_runs_inline_shell_anywhere_in_a_command():
    assert [one.argv[2] for one in only_skill({".opencode/commands/a.md": "KEY=!`a\nb`"}).inline] == ["a\nb"]


def test_an_output_style_is_read_as_an_agent():
    assert only_skill({".claude-plugin/plugin.json": {}, "output-styles/terse.md": "Be brief."}).kind == "agent"


@pytest.mark.parametrize("path", [".Claude/Commands/plan.MD", "Commands/plan.MD"])
def test_capitals_hide_no_command_as_they_would_not_on_macos_or_windows(path):
    assert only_skill({path: "Plan", ".claude-plugin/plugin.json": {}}).path == path


def test_a_workflows_text_is_read_however_deep_it_lies():
    code = 'agent("Sort the notes."' + "+a" * 70_000 + ")"
    assert only_skill({".claude/workflows/sort.js": code}).invocations[0].stdin == "Sort the notes."


def test_a_workflow_that_is_too_tangled_to_parse_is_read_whole(monkeypatch):
    monkeypatch.setattr("fumehood.syntax.grammars._SECONDS", -1)
    code = 'agent("Sort the notes.")'
    assert only_skill({".claude/workflows/sort.js": code}).invocations[0].stdin == code
