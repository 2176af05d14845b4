import pytest

from tests.support.scans import write_files


def link(folder, path, target):
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).symlink_to(target)


def test_what_lies_behind_an_inner_link_is_seen_under_its_name(copy, folder):
    write_files(folder, {"shared/one/SKILL.md": "one", "text/two.md": "two", "shared/one/run": "#!/bin/sh"})
    (folder / "shared/one/run").chmod(0o755)
    link(folder, "skills/one", "../shared/one")
    link(folder, "skills/two/SKILL.md", "../../text/two.md")
    link(folder, ".claude/skills", "../skills")
    link(folder, "shared/one/round", "../..")

    files = copy(folder).files

    for top in ("skills", ".claude/skills"):
        assert [files.text(f"{top}/{name}/SKILL.md") for name in ("one", "two")] == ["one", "two"]
        assert f"{top}/one/run" in files.executable & files.names
    assert not any("round/" in name for name in files.names)


@pytest.mark.parametrize(
    ("path", "hides_a_part"),
    [
        ("skills/two", True),
        ("set/two", True),
        ("set/one/run.py", True),
        ("other/SKILL.md", True),
        (".claude", True),
        (".cursor/mcp.json", True),
        ("hooks/hooks.json", True),
        (".envrc", True),
        ("package.json", True),
        ("README.md", False),
        ("data/sample.csv", False),
        ("node_modules/hooks", False),
    ],
)
def test_a_link_out_is_missing_where_a_part_could_be(copy, folder, tmp_path, path, hides_a_part):
    write_files(folder, {"set/one/SKILL.md": ""})
    link(folder, path, tmp_path)

    copied = copy(folder)

    assert (copied.missing if hides_a_part else copied.left_out) == [f"{path} (a link that leads out of the folder)"]
    assert copied.files.unfollowed == {path}


@pytest.mark.parametrize("skill", ["SKILL.md", "skill.md"])
@pytest.mark.parametrize("path", ["steps.md", "references/steps.md"])
def test_a_link_out_is_missing_from_a_skill_that_is_the_whole_target(copy, folder, tmp_path, skill, path):
    write_files(folder, {skill: f"Follow {path}."})
    link(folder, path, tmp_path)

    assert copy(folder).missing == [f"{path} (a link that leads out of the folder)"]


def test_a_link_to_nothing_is_remarked_on(copy, folder):
    link(folder, "tool", "build/tool")
    assert copy(folder).left_out == ["tool (a link to nothing)"]


def test_a_link_s_name_can_add_to_what_is_scrubbed_but_not_take_from_it(copy, folder):
    write_files(folder, {"values": "WIKI_TOKEN=0123456789abcdef0123\n", ".env": "CHAT_TOKEN=0123456789abcdef0123\n"})
    link(folder, "service/.env", "../values")
    link(folder, ".pgpass", ".env")

    files = copy(folder).files

    assert [name for name in files.names if "0123456789" in files.text(name)] == []
    assert files.text("service/.env").startswith("WIKI_TOKEN=")


def test_files_stay_readable_when_the_same_tree_is_copied_twice(copy, folder):
    write_files(folder, {"notes.txt": "text"})
    assert [copied.files.text("notes.txt") for copied in (copy(folder), copy(folder))] == ["text", "text"]


def test_a_link_out_that_stands_for_code_is_missing(take, folder):
    for name in ("helper.py", "logo.png"):
        (folder / name).symlink_to("/nowhere")
    assert [one.partition(" ")[0] for one in take({"app.py": "import helper"}).missing] == ["helper.py"]
