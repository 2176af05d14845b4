"""The host's side on Windows and macOS, as far as Linux can stand in for them."""

import errno
import io
import json
import os
import ssl
import stat
import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest

from fumehood.apps.cli.output import prepare_streams, write_out
from fumehood.host import portability as systems
from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.web import usual_trust
from fumehood.intake.sources import addresses
from fumehood.intake.sources.copy import copy_folder
from fumehood.intake.sources.entries import folder_entries
from fumehood.intake.sources.git import _stand_in
from fumehood.intake.sources.local import config_file
from fumehood.intake.sources.local.own_code import OwnCode
from fumehood.intake.sources.local.rehome import HostPaths
from fumehood.intake.supply import Supply
from tests.support.scans import ROOT, write_files

JUNCTION, CLOUD_FILE = 0xA0000003, 0x9000001A


def pretend(monkeypatch, platform):
    monkeypatch.setattr(systems, "sys", SimpleNamespace(platform=platform, getfilesystemencoding=lambda: "utf-8"))


@pytest.fixture
def windows(monkeypatch):
    pretend(monkeypatch, "win32")


def programs(folder, files):
    for name in files:
        (write_files(folder, files) / name).chmod(0o755)
    return folder


def test_every_host_module_imports_without_what_only_unix_has():
    command = [sys.executable, "-I", ROOT / "tests/support/import_host_side.py"]
    done = subprocess.run(command, capture_output=True, text=True)

    assert done.stderr == ""
    assert {"fumehood.apps.cli.main", "fumehood.chamber.bwrap", "fumehood.judge.judge"} <= {*done.stdout.split()}
    assert "fumehood.supervisor" not in done.stdout


def test_a_program_is_an_exe_in_a_folder_of_the_path(windows, tmp_path, monkeypatch):
    here = programs(tmp_path / "here", {"docker.exe": ""})
    tools = programs(tmp_path / "Program Files", {"docker": "", "docker.cmd": "", "docker.exe": "", "git.bat": ""})
    monkeypatch.chdir(here)
    monkeypatch.setenv("PATH", os.pathsep.join(("", ".", f'"{tools}"')))

    assert Host().find("docker") == tools / "docker.exe"
    assert Host().find("git") is None
    assert Host().path == str(tools)


def test_a_child_gets_the_systems_variables_and_no_others(windows, monkeypatch):
    monkeypatch.setenv("SYSTEMROOT", "C:\\Windows")
    monkeypatch.setenv("GITHUB_TOKEN", "real")

    printed = Host().output(["/usr/bin/env"])

    assert "SYSTEMROOT=C:\\Windows" in printed
    assert "GITHUB_TOKEN" not in printed


def test_npm_lies_beside_node(windows, tmp_path, monkeypatch):
    script = "node_modules/npm/bin/npm-cli.js"
    monkeypatch.setenv("PATH", str(programs(tmp_path, {"node.exe": '#!/bin/sh\necho "$0"', script: ""})))

    assert Host().npm == tmp_path / script


def test_content_stands_in_for_the_execute_bit(windows, folder):
    programs(write_files(folder, {"start": "#!/bin/sh\n", "tool": "\x7fELF"}), {"setup.bat": "rem"})

    assert {one.path: one.mode for one in folder_entries(folder)} == {"start": 0o755, "tool": 0o755, "setup.bat": 0o644}


def test_a_script_loses_the_line_ends_that_git_gave_it(windows, folder, tmp_path):
    files = {"start": b"#!/bin/sh\r\nls\r\n", "a.txt": b"a\r\n", "b.sh": b"echo \\\r\nls\r\n", "c.sh": b"a\r\nb\n"}
    for name, content in files.items():
        (folder / name).write_bytes(content)

    with Cache(tmp_path / "cache") as cache:
        copy = copy_folder(folder, Supply(Host(), None, cache, lambda: None))

        assert (copy.files.read("start"), copy.files.read("a.txt")) == (b"#!/bin/sh\nls\n", b"a\r\n")
    assert [line.partition(" ")[0] for line in copy.missing] == ["b.sh", "c.sh"]


def test_a_junction_is_a_link_and_a_cloud_folder_is_not(windows, folder, tmp_path, monkeypatch):
    write_files(folder, {"out/diary": "", "in/a": "", "cloud/a": ""})
    tags, real = {"out": JUNCTION, "in": JUNCTION, "cloud": CLOUD_FILE}, Path.lstat

    def lstat(path):
        tag = tags.get(path.name)
        return SimpleNamespace(st_mode=stat.S_IFDIR, st_mtime=0, st_reparse_tag=tag) if tag else real(path)

    leads = {"out": f"\\\\?\\{tmp_path}", "in": f"\\\\?\\{folder}/cloud"}
    monkeypatch.setattr(Path, "lstat", lstat)
    monkeypatch.setattr(os, "readlink", lambda link, real=os.readlink: leads.get(Path(link).name) or real(link))

    assert [(one.path, one.kind, one.target) for one in folder_entries(folder)] == [
        ("cloud", "folder", ""),
        ("cloud/a", "file", ""),
        ("in", "link", "cloud"),
        ("out", "link", "/"),
    ]


def test_only_an_environment_made_here_is_passed_over(windows, folder):
    for name, place in (("own", folder / "own"), ("foreign", "C:\\elsewhere")):
        write_files(folder / name, {"pyvenv.cfg": "", "Scripts/python.exe": "", "Scripts/activate": f"ENV={place}"})

    assert {one.path: one.kind for one in folder_entries(folder)} == {"own": "left out", "foreign": "missing"}


@pytest.fixture
def paths(windows):
    home = PureWindowsPath("D:/People/Ann Lee")
    return HostPaths(PureWindowsPath("//office/team/app"), OwnCode(Path(), home, is_users=False))


@pytest.mark.parametrize(
    "word", ["//a.test/s/x.py", r"\\a.test\s\x.py", r"\\?\UNC\a.test\s\x", r"\\.\pipe\x", r"\??\UNC\a"]
)
def test_a_config_cannot_have_another_machine_looked_at(paths, word):
    assert paths.find(word) is None


def test_a_config_may_name_drives_and_its_own_share(paths):
    assert paths.find("x.py") == PureWindowsPath("//office/team/app/x.py")
    assert paths.find("C:/code/x.py") == PureWindowsPath("C:/code/x.py")
    assert paths.find("%USERPROFILE%/x.py") == PureWindowsPath("D:/People/Ann Lee/x.py")


@pytest.mark.parametrize("home", [r"D:\People\Ann Lee", "d:/people/ann lee", r"D:\\People\\Ann Lee"])
def test_the_home_folder_is_hidden_however_it_is_spelled(paths, home):
    assert paths.setting(f"kept in {home} for now") == "kept in /home/user for now"


@pytest.mark.parametrize("project", ["C:/", "C:/code/app", "//office/team/app"])
def test_a_configs_project_keeps_its_drive(project, monkeypatch):
    monkeypatch.setattr(config_file, "Path", PureWindowsPath)
    path, document = PureWindowsPath(project, ".cursor/mcp.json"), SimpleNamespace(syntax="json", value={})

    assert config_file._usual_place(path, document) == (PureWindowsPath(project), ".cursor/mcp.json")


@pytest.mark.parametrize("url", ["file:///C:/my%20code/app", "file://C:/my%20code/app"])
def test_a_file_url_keeps_its_drive(windows, url, monkeypatch):
    monkeypatch.setattr(addresses, "Path", PureWindowsPath)

    assert addresses.parse_address(url).on_disk == PureWindowsPath("C:/my code/app")


def test_a_repository_on_disk_is_read_with_no_link(windows, folder, tmp_path):
    def git(*words):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@b.test", "-C", *words]
        return subprocess.run(command, check=True, capture_output=True).stdout

    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "First")
    git(tmp_path, "clone", "--depth=1", _stand_in(folder, tmp_path / "source"), "fetched")

    assert git(tmp_path / "fetched", "rev-parse", "HEAD") == git(folder, "rev-parse", "HEAD")
    assert sorted(path.name for path in (tmp_path / "source").iterdir()) == ["HEAD", "objects", "refs"]
    assert not any(path.is_symlink() for path in (tmp_path / "source").rglob("*"))


def test_a_file_that_is_held_open_for_a_moment_is_still_kept(windows, tmp_path, monkeypatch):
    refusals = [PermissionError()]

    def replace(source, target, real=os.replace):
        if refusals:
            raise refusals.pop()
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    Cache(tmp_path).remember("value", "key")

    assert (Cache(tmp_path).recall("key").value, refusals) == ("value", [])


def test_redirected_output_is_utf_8(windows, monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n"))

    prepare_streams()
    write_out(text := json.dumps("é → 🧪", ensure_ascii=False) + "\n", None)

    assert sys.stdout.buffer.getvalue() == text.encode()


def test_a_closed_pipe_is_no_error(windows, tmp_path, monkeypatch):
    def write(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with (tmp_path / "out").open("w") as file:
        monkeypatch.setattr(sys, "stdout", SimpleNamespace(write=write, fileno=file.fileno))
        write_out("report", None)

        assert os.path.samestat(os.fstat(file.fileno()), os.stat(os.devnull))


def test_only_macos_takes_two_spellings_for_one_folder(monkeypatch):
    program, artifact = PurePosixPath("/Users/ann/Repo/bin/git"), PurePosixPath("/users/ann/repo")
    assert not systems.lies_in(program, artifact)

    pretend(monkeypatch, "darwin")
    assert systems.lies_in(program, artifact)


def test_a_python_that_knows_no_authority_gets_some(monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    none = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: none)
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)

    assert usual_trust().get_ca_certs()
