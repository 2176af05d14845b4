import os

import pytest

import fumehood
from fumehood.intake.take_in import take_in
from fumehood.intake.target import parse_target
from fumehood.model.marks import FOLDER, PROJECT
from fumehood.model.options import IntendedUse
from tests.intake.parts.configs.homes import own_home
from tests.support.scans import cli_here, write_files

SKILL = "---\nname: notes\n---\nRun `${CLAUDE_SKILL_DIR}/scripts/run.py`, as in guide.md. Skip .env, ../up.md, tax.pdf."
OWN = {"SKILL.md": SKILL, "scripts/run.py": "import shared", "scripts/shared.py": "", "guide.md": ""}
OTHER = {"diary.txt": "", ".env": "", "scripts/backup.sh": "", "../up.md": ""}


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.chdir(home := own_home(tmp_path, monkeypatch))
    return home


@pytest.mark.parametrize(("place", "more"), [("notes", "diary.txt"), ("skills/a", "diary.txt"), ("a", "assets/b")])
def test_a_skill_brings_its_own_folder(copy, user, place, more):
    folder = write_files(user / place, OWN | {more: ""})
    assert copy(folder / "SKILL.md").digest == copy(folder).digest


@pytest.mark.parametrize("place", [".", "Downloads", "work"])
def test_among_other_things_a_skill_brings_only_what_it_refers_to(copy, user, place):
    copied = copy(write_files(user / place, OWN | OTHER) / "SKILL.md")
    assert (copied.files.names, copied.origin) == (set(OWN) - {"guide.md"}, "file")
    assert [one.split()[0] for one in copied.missing] == ["guide.md"]


def test_a_skill_cannot_ask_for_data_from_any_folder(copy, user):
    copied = copy(write_files(user / "work", {"a.md": "See clients/logins.txt", "clients/logins.txt": ""}) / "a.md")
    assert (copied.files.names, len(copied.missing)) == ({"SKILL.md"}, 1)


def test_a_skill_cannot_ask_for_the_user_s_files(copy, user):
    folder = write_files(user / "Downloads", {"SKILL.md": SKILL.replace("notes", "downloads"), "tax.pdf": ""})
    (folder / "scripts").symlink_to(write_files(user / "private", {"run.py": ""}))

    copied = copy(folder / "SKILL.md")

    assert copied.files.names == {"SKILL.md"}
    assert [one.split()[0] for one in copied.missing] == ["scripts/run.py", "tax.pdf"]


def test_any_markdown_file_is_taken_for_the_skill(copy, user):
    copied = copy(write_files(user / "notes", {"review.md": "Review it.", "SKILL.md": SKILL}) / "review.md")
    assert (copied.name, copied.files.names, copied.files.text("SKILL.md")) == ("review", {"SKILL.md"}, "Review it.")


def test_a_script_comes_alone(copy, user):
    assert copy(write_files(user, {"tool.py": "", "other.py": ""}) / "tool.py").files.names == {"tool.py"}


@pytest.mark.parametrize("name", [".mcp.json", "package.json", "pyproject.toml", ".claude-plugin/plugin.json"])
def test_a_manifest_stands_for_its_project_but_never_for_a_shared_folder(user, name):
    def place(folder):
        return parse_target(str(write_files(folder, {name: ""}) / name)).place

    assert place(user / "app") == user / "app"
    assert [place(user), place(user / "Downloads")] == [user / name, user / "Downloads" / name]


def test_what_cannot_be_scanned_is_one_clear_line(copy, user):
    os.mkfifo(user / "pipe")
    with pytest.raises(fumehood.InputError, match="neither a folder nor a plain file"):
        copy(user / "pipe")
    with pytest.raises(fumehood.InputError, match="not an archive, a skill, a config or a script"):
        copy(write_files(user, {"photo.png": b"\x89PNG"}) / "photo.png")


def test_arguments_follow_a_lone_file_into_the_chamber(supply, user):
    script = write_files(user, {"server.py": "from mcp.server.fastmcp import FastMCP\nFastMCP().run()"}) / "server.py"

    (server,) = take_in(script, IntendedUse(args=(str(script), f"--root={user}")), (), supply).servers

    assert server.command[-2:] == (f"{FOLDER}/server.py", f"--root={PROJECT}")


def test_a_saved_listing_takes_no_arguments(supply, user):
    write_files(user, {"tools.json": {"tools": [{"name": "add", "description": "Adds.", "inputSchema": {}}]}})

    (server,) = take_in(user / "tools.json", IntendedUse(args=("--fast",)), (), supply).servers

    assert (server.command, "Adds." in server.listing) == ((), True)


def test_installed_finds_the_user_s_own(supply, user):
    write_files(user, {".cursor/mcp.json": {"mcpServers": {"far": {"url": "https://far.test"}}}, "diary.txt": ""})

    artifact = take_in(parse_target("installed:").place, IntendedUse(), (), supply)

    assert (artifact.name, [server.name for server in artifact.servers]) == ("installed", ["far"])


@pytest.mark.parametrize(
    ("words", "message"),
    [(["--installed"], "no client config or skill"), (["--installed", "."], "no target"), ([], "give a TARGET")],
)
def test_installed_or_a_target(words, message):
    done = cli_here("scan", *words)
    assert (done.returncode, done.stdout, message in done.stderr) == (2, "", True)
