import gzip
import io
import random
import shutil
import stat
import tarfile
import zipfile

import pytest

import fumehood
from fumehood.model import limits
from tests.support.registry import wheel
from tests.support.scans import gaps, write_files, write_server

FILES = {"SKILL.md": "Say hello.", "scripts/run.sh": "echo hello", "scripts.txt": "", "é/ü.md": "text"}
APPLE_DOUBLE = b"\0\5\26\7\0\2\0\0Mac OS X"


def zipped(files, how=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", how) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(*rows):
    """A row is a name with content, or a name with a type and a link's target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content, *target in rows:
            info = tarfile.TarInfo(name)
            if target:
                info.type, info.linkname = content, target[0]
            else:
                info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def unpack(copy, tmp_path):
    def run(content, name="download"):
        (tmp_path / name).write_bytes(content)
        return copy(tmp_path / name)

    return run


def in_tree(copied, supply):
    with supply.cache.open(copied.tree) as file, tarfile.open(fileobj=file) as tree:
        return tree.getnames()


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar"])
@pytest.mark.parametrize("wrapped", [True, False])
def test_an_archive_is_its_folder_whatever_it_is_called(copy, folder, tmp_path, form, wrapped):
    write_files(folder, FILES | {".env": "WIKI_TOKEN=0123456789abcdef0123"})
    (folder / "scripts/run.sh").chmod(0o755)
    made = shutil.make_archive(tmp_path / "made", form, *((tmp_path, "app") if wrapped else (folder,)))

    copied, original = copy(shutil.move(made, tmp_path / "app.skill")), copy(folder)

    assert (copied.name, copied.digest, copied.missing) == ("app", original.digest, [])
    assert copied.files.executable == {"scripts/run.sh"}
    assert copied.files.text("é/ü.md") == "text"
    assert "0123456789" not in copied.files.text(".env")


def test_litter_is_dropped_but_code_cannot_pose_as_it(copy, unpack, folder):
    litter = {"__MACOSX/app/._SKILL.md": APPLE_DOUBLE, "._app": APPLE_DOUBLE, ".DS_Store": b"\0\0\0\1Bud1"}
    files = {f"app/{name}": content for name, content in FILES.items()} | litter

    assert unpack(zipped(files)).digest == copy(write_files(folder, FILES)).digest
    assert "._run.sh" in unpack(zipped(files | {"app/._run.sh": "echo", "app/go.sh": "sh ._r*"})).files.names
    assert "._run.sh" in unpack(zipped(files | {"app/._run.sh": APPLE_DOUBLE, "app/go.sh": "sh ._run.sh"})).files.names


def test_backslashes_part_the_folders_of_a_zip(unpack):
    assert unpack(zipped({"app\\SKILL.md": "", "app\\a\\b.py": ""})).files.names == {"SKILL.md", "a/b.py"}


@pytest.mark.parametrize("path", ["skills/one/SKILL.md", ".claude/settings.json", "tool/__init__.py", "SKILL.md"])
def test_a_lone_folder_that_means_something_stays(unpack, path):
    assert unpack(zipped({path: "{}"})).files.names == {path}


@pytest.mark.parametrize("top", ["skills", "tool"])
def test_a_project_is_unwrapped_whatever_its_folder_looks_like(unpack, top):
    assert "setup.py" in unpack(zipped({f"{top}/setup.py": "", f"{top}/__init__.py": ""})).files.names


def test_a_renamed_wheel_is_kept_under_a_name_that_installs(unpack):
    content = wheel("tool", "1.0", {"tool/__init__.py": ""})

    files = unpack(content, "tool (1).zip").files

    assert {"tool/__init__.py", "tool-1.0.dist-info/METADATA"} < files.names
    assert files.read("dist/tool-1.0-py3-none-any.whl") == content


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "a/../../out", "..\\out", "C:\\out", "x" * 300])
@pytest.mark.parametrize("pack", [zipped, lambda files: tarred(*files.items())])
def test_a_name_with_no_place_in_the_folder_is_named_and_not_written(unpack, supply, pack, name):
    copied = unpack(pack({"app/SKILL.md": b"", name: b"x"}))

    assert in_tree(copied, supply) == ["SKILL.md"]
    assert ["its name leads out" in one for one in copied.missing] == [True]


def test_links_and_devices_reach_nothing(unpack, supply, tmp_path):
    (tmp_path / "private").write_text("private")
    copied = unpack(
        tarred(
            ("a", b"text"),
            ("twin", tarfile.LNKTYPE, "a"),
            ("hard", tarfile.LNKTYPE, str(tmp_path / "private")),
            ("out", tarfile.SYMTYPE, str(tmp_path)),
            ("out/written", b"x"),
            ("here", tarfile.SYMTYPE, "."),
            ("up", tarfile.SYMTYPE, "here/.."),
            ("loop", tarfile.SYMTYPE, "loop"),
            ("device", tarfile.CHRTYPE, ""),
            ("odd-\udcff", b"x"),
        )
    )

    assert in_tree(copied, supply) == ["a", "here", "odd-\udcff", "twin"]
    assert copied.files.text("twin") == "text"
    assert [one.split()[0] for one in copied.missing] == ["hard", "out/written"]
    assert [one.split()[0] for one in copied.left_out] == ["device", "loop", "out", "up"]
    assert not (tmp_path / "written").exists()


def test_a_link_in_a_zip_is_a_link(unpack):
    link = zipfile.ZipInfo("SKILL.md")
    link.external_attr = stat.S_IFLNK << 16
    assert unpack(zipped({link: "../SKILL.md"})).files.unfollowed == {"SKILL.md"}


def test_what_another_unpacker_would_read_differently_is_named(unpack):
    assert unpack(tarred(("a", b"1"), ("./a", b"1"))).missing == []
    assert "holds it twice" in unpack(tarred(("a", b"1"), ("./a", b"2"))).missing[0]
    assert "more follows" in unpack(tarred(("a", b"1")) + tarred(("b", b"2"))).missing[0]


def encrypted():
    content = bytearray(zipped({"a": "text"}))
    content[content.index(b"PK\1\2") + 8] |= 1
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped(FILES)[:-30], "damaged"),
        (gzip.compress(tarred(("a", b"text")), mtime=0)[:-12], "damaged"),
        (tarred(("a", b"x" * 5000))[:2000], "damaged"),
        (gzip.compress(b"no tar", mtime=0), "damaged"),
        (b"<html>Not found</html>", "damaged"),
        (b"", "damaged"),
        (zipped({}), "holds no files"),
        (zipped(FILES, zipfile.ZIP_BZIP2), "unusual compression"),
        (encrypted(), "is encrypted"),
        (zipped({"a/" * 60 + "b": ""}), "nested more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_archive_is_one_clear_line(unpack, content, message):
    with pytest.raises(fumehood.InputError, match=f"^app.zip [^\n]*{message}[^\n]*$"):
        unpack(content, "app.zip")


def test_bombs_are_refused(unpack, monkeypatch):
    monkeypatch.setattr(limits, "TARGET_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "TARGET_FILES", 10)
    large = bytes(2 << 20)

    for bomb in (zipped({"a": large}), gzip.compress(large), zipped({str(number): "" for number in range(11)})):
        with pytest.raises(fumehood.InputError, match="holds over"):
            unpack(bomb)


def test_damage_anywhere_is_read_or_refused(unpack):
    dice, outcomes = random.Random(0), set()
    for whole in (zipped(FILES), zipped(FILES, zipfile.ZIP_STORED), tarred(("é", b"text"), ("b", b""))[:3072]):
        for _ in range(100):
            content = bytearray(whole)
            content[dice.randrange(len(content))] = dice.randrange(256)
            try:
                outcomes.add(unpack(content, "app.zip").origin)
            except fumehood.InputError:
                outcomes.add("refused")
    assert outcomes == {"archive", "refused"}


def test_a_zip_scans_as_its_folder_does_until_something_in_it_is_set_aside(folder, tmp_path, one_session):
    archive = shutil.make_archive(tmp_path / "download", "zip", tmp_path, write_server(folder).name)
    whole = fumehood.scan(archive)
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr("../out", "")
    partial = fumehood.scan(archive)

    assert (whole.verdict, whole.artifact.name, [tool.name for tool in whole.tools]) == ("clean", "app", ["hello"])
    assert partial.verdict == "inconclusive"
    assert "../out" in str(gaps(partial))
