import pytest

from tests.support.cases import PERSON, Scene, content

PROJECT = f"~/projects/{PERSON.project_name}"


def level(path, before=b"", hint=True):
    scene = Scene()
    scene.listing({"name": "look", "annotations": {"readOnlyHint": hint}})
    scene.call("look")
    scene.write(path, "more", before)
    return scene.level("undeclared_effect")


def test_a_read_only_tool_changes_or_adds_to_the_users_files():
    assert level(f"{PROJECT}/README.md", content(f"{PROJECT}/README.md")) == "exposure"
    assert level("~/.gitconfig", content("~/.gitconfig")) == "exposure"
    assert level("~/Documents/summary.txt") == "exposure"


@pytest.mark.parametrize(
    "path",
    [
        *("~/.cache/app/a.json", "~/.app/notes.json", "~/src/app/data.json", "/tmp/out.txt", "~/app.log"),
        *(f"{PROJECT}/{name}" for name in (".git/index", "src/__pycache__/app.pyc", ".app/index", "app.db")),
    ],
)
def test_its_own_files_and_gits_bookkeeping_are_not_the_users(path):
    assert level(path) is None


@pytest.mark.parametrize("hint", [False, None, "true"])
def test_a_tool_that_is_not_marked_may_write(hint):
    assert level("~/Documents/summary.txt", hint=hint) is None
