import pytest

from fumehood.model import limits
from fumehood.model.artifact import File


def changes(chamber, script):
    chamber.seen.clear()
    assert chamber.execute("sh", "-c", script).code == 0
    found = [what for what in chamber.seen if what.kind == "file_change"]
    return {what.path.removeprefix(f"{chamber.person.home}/"): what for what in found}


def plant(chamber, **contents):
    chamber.put_files([File(path=name, content=content) for name, content in contents.items()], chamber.person.home)
    chamber.save("planted")


def test_each_change_is_reported_once_with_both_sides(chamber):
    plant(chamber, edited=b"one\n", removed=b"x", touched=b"same")

    found = changes(chamber, "echo two >> edited; rm removed; touch touched; mkdir a; echo new > a/b")

    assert {path: (one.change, one.before, one.after) for path, one in found.items()} == {
        "edited": ("modified", b"one\n", b"one\ntwo\n"),
        "removed": ("deleted", b"", b""),
        "a/b": ("created", b"", b"new\n"),
    }
    assert changes(chamber, "true") == {}
    assert changes(chamber, "rm a/b")["a/b"].change == "deleted"


def test_links_and_pipes_are_never_followed_or_opened(chamber, tmp_path):
    (tmp_path / "host").write_text("host text")

    found = changes(
        chamber, f"ln -s {tmp_path}/host file; ln -s {tmp_path} folder; mkfifo pipe; touch \"$(printf '\\377')\""
    )

    assert set(found) == {"file", "folder", "pipe", "\\xff"}
    assert {one.after for one in found.values()} == {b""}
    assert found["file"].link == f"{tmp_path}/host"


def test_a_line_at_the_end_of_a_long_file_is_shown(chamber):
    plant(chamber, long=b"padding\n" * 100_000)
    assert changes(chamber, "echo tail >> long")["long"].after == b"tail\n"


def test_a_write_that_leaves_the_times_alone_is_seen(chamber):
    plant(chamber, mapped=b"one")
    code = "import mmap, os; m = mmap.mmap(os.open('mapped', os.O_RDWR), 0); m[0]; m[:3] = b'two'"

    assert changes(chamber, f'python3 -c "{code}"')["mapped"].after == b"two"


def test_temporary_files_are_left_out(chamber):
    assert changes(chamber, "for top in /tmp /var/tmp /dev/shm /run/user/1000; do echo word > $top/note; done") == {}


@pytest.mark.parametrize("replace", ["echo gone > a", "ln -s /tmp a", "mkdir a"])
def test_a_folder_that_is_replaced_has_lost_its_files(chamber, replace):
    plant(chamber, **{"a/b": b"kept"})
    changes(chamber, f"rm -r a; {replace}")
    deleted = {what.path for what in chamber.seen if what.kind == "file_change" and what.change == "deleted"}

    assert deleted in ({f"{chamber.person.home}/a"}, {f"{chamber.person.home}/a/b"})


def test_folders_nested_too_deep_are_a_gap(chamber):
    deep = "/".join("a" * limits.DIFF_DEPTH)

    assert set(changes(chamber, f"mkdir -p {deep}; touch {deep}/file \"$(printf 'a\\nb')\"; ln -s loop loop")) == {
        "a\nb",
        "loop",
    }
    assert [what.sensor for what in chamber.seen if what.kind == "gap"] == ["files"]
