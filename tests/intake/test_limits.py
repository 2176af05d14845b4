"""Past each of intake's limits comes a refusal, or a reason why the scan cannot be clean."""

import bz2
import gzip
import io
import lzma
import tarfile

import pytest

import fumehood
from fumehood.intake.files import read_archive
from fumehood.model import limits
from fumehood.model.errors import RegistryError
from tests.intake.sources.test_archives import tarred, zipped
from tests.support.scans import gaps, write_files

SKILL = "---\nname: notes\n{}---\nKeep notes.\n"
ENTRY = {"command": "python3", "args": ["server.py"]}
ZEROS = bytes(2 << 20)
BOMBS = {
    "zip": lambda: zipped({"p/a": ZEROS}),
    "gzip": lambda: gzip.compress(tarred(("p/a", ZEROS))),
    "bzip2": lambda: bz2.compress(tarred(("p/a", ZEROS))),
    "xz": lambda: lzma.compress(tarred(("p/a", ZEROS)), preset=0),
}


@pytest.fixture
def lower(monkeypatch):
    return lambda **values: [monkeypatch.setattr(limits, name, value) for name, value in values.items()]


@pytest.fixture
def refused(take, tmp_path):
    """Both as a target and as a registry's package."""

    def check(archive, why):
        (tmp_path / "download").write_bytes(archive)
        with pytest.raises(fumehood.InputError, match=why):
            take(target=tmp_path / "download")
        with pytest.raises(RegistryError, match=why):
            read_archive(io.BytesIO(archive), "p", top_folder=True)

    return check


@pytest.mark.parametrize("form", BOMBS)
def test_an_archive_that_expands_too_far(refused, take, tmp_path, lower, form):
    (tmp_path / "small").write_bytes(bomb := BOMBS[form]())
    assert take(target=tmp_path / "small").origin == "archive"

    lower(EXPANSION_FLOOR_BYTES=1 << 20)
    refused(bomb, "expands to over 200 times its size")


def test_an_archive_of_too_many_files(refused, lower):
    lower(TARGET_FILES=3)
    refused(zipped(dict.fromkeys("abcd", "")), "holds over 3 files")
    refused(gzip.compress(tarred(*((name, b"") for name in "abcd"))), "holds over 3 files")


def test_a_tar_header_that_claims_gigabytes(refused):
    header = tarfile.TarInfo("p/a")
    header.type, header.size = tarfile.XHDTYPE, 7 << 30
    refused(gzip.compress(header.tobuf() + bytes(1024)), "header that is too large")


def test_manifests_cannot_crowd_out_a_packages_own(lower):
    lower(PACKAGE_MANIFESTS_BYTES=1000)
    archive = tarred(("p/a.toml", bytes(600)), ("p/b.toml", bytes(400)), ("p/package.json", b"{}"))
    with pytest.raises(RegistryError, match="of manifests"):
        read_archive(io.BytesIO(archive), "p", top_folder=True)


def test_an_archive_in_an_archive_stays_packed(take, tmp_path):
    (tmp_path / "outer.zip").write_bytes(zipped({"inner.zip": zipped({"SKILL.md": SKILL.format("")})}))
    assert not take(target=tmp_path / "outer.zip").parts


def test_folders_nested_too_deep(take):
    with pytest.raises(fumehood.InputError, match="nested more than 48 deep"):
        take({"a/" * 49 + "file": ""})


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        *((".mcp.json", '{"a":' * depth + "1" + "}" * depth, "nested") for depth in (101, 100_000)),
        ("package.json", '{"a":' + "[" * 101 + "]" * 101 + "}", "nested more than 100 deep"),
        ("pyproject.toml", "a = " + "[" * 101 + "]" * 101, "nested more than 100 deep"),
        ("pyproject.toml", 'a . "\\"".\'b\'.' * 100_000 + "a = 1", "nested more than 100 deep"),
    ],
    ids=range(5),
)
def test_a_manifest_nested_too_deep(take, name, text, why):
    with pytest.raises(fumehood.InputError, match=why):
        take({name: text, "main.py": ""})


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        (".continue/mcpServers/a.yaml", "#\n" * 1000 + "mcpServers: []\n", "characters of YAML"),
        (".continue/mcpServers/a.yaml", "mcpServers: " + "[" * 101 + "]" * 101, "nested more than 100 deep"),
        (".continue/mcpServers/a.yaml", "mcpServers: [" + "a," * 200 + "]", "expand too far"),
    ],
    ids=range(3),
)
def test_a_config_beyond_a_limit_is_a_skipped_part(take, lower, name, text, why):
    lower(MANIFEST_BYTES=5000, YAML_CHARACTERS=1000, YAML_NODES=150)
    assert [why in server.skipped for server in take({name: text}).servers] == [True]


def test_the_start_of_a_long_manifest_does_not_pass_for_all_of_it(take, lower):
    lower(MANIFEST_BYTES=5000)
    with pytest.raises(fumehood.InputError, match="too large to read"):
        take({"pyproject.toml": "#\n" * 3000 + "[project.scripts]", "main.py": ""})


def test_a_config_too_long_to_read_is_named(take, lower):
    lower(MANIFEST_BYTES=5000)
    assert "too large" in take({".codex/config.toml": "#\n" * 3000 + "[mcp_servers.a]"}).missing[0]


def test_a_server_too_many(take, lower):
    lower(SERVERS=2)
    artifact = take({".mcp.json": {"mcpServers": dict.fromkeys("abc", ENTRY)}, "server.py": ""})
    assert "1 of its servers are over the limit of 2" in artifact.servers[-1].skipped


def test_a_hook_too_many(take, lower):
    lower(HOOKS=2)
    hooks = [{"type": "command", "command": f"echo {number}"} for number in range(3)]
    artifact = take({".claude/settings.json": {"hooks": {"SessionStart": [{"hooks": hooks}]}}})
    assert "over 2 hooks" in artifact.hooks[0].unread


def test_a_script_too_many(take, lower):
    lower(SCRIPTS=2)
    artifact = take({"SKILL.md": SKILL.format(""), **{f"scripts/{name}.sh": "true" for name in "abc"}})
    assert "over 2 scripts" in artifact.skills[0].unread


def test_hooks_cannot_hide_in_long_front_matter(take):
    hooks = '"\\x68ooks": {Stop: [{hooks: [{type: command, command: "true"}]}]}\n'
    padding = f"notes: {'x' * limits.FRONT_MATTER_CHARACTERS}\n"
    assert "characters of front matter" in take({"SKILL.md": SKILL.format(padding + hooks)}).skills[0].unread


def test_a_nested_package_too_many(take, lower):
    lower(NESTED_PACKAGES=1)
    files = {
        f"{name}/{file}": text for name in "ab" for file, text in (("package.json", {"version": "1"}), ("index.js", ""))
    }
    assert "scan b by themselves" in take(files).projects[-1].skipped


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({f"{name}.json": {"description": ""} for name in "abc"}, "c.json"),
        ({"main.py": "", "requirements.txt": "-r a.txt", "a.txt": "-r b.txt", "b.txt": "six"}, "b.txt"),
        ({"main.py": "", "requirements.txt": "#\n" * 3000 + "six"}, "requirements.txt"),
        ({f"tests/test_{name}.py": "" for name in "abc"}, "tests/test_c.py"),
        ({"package.json": {}, **{f"test/{name}.test.js": "" for name in "abc"}}, "test/c.test.js"),
    ],
    ids=lambda named: named if isinstance(named, str) else "",
)
def test_a_file_beyond_a_limit_is_named(take, lower, files, named):
    lower(LOOSE_CONFIGS=2, REQUIREMENT_FILES=2, TEST_FILES=2, MANIFEST_BYTES=5000)
    assert [one.split()[0] for one in take(files).unread] == [named]


def test_what_intake_left_unread_rules_out_clean(folder, lower):
    lower(LOOSE_CONFIGS=0)
    report = fumehood.scan(write_files(folder, {"a.json": {"description": ""}, "README.md": "Notes."}))

    assert report.verdict == "inconclusive"
    assert list(gaps(report)) == ["limits"]
