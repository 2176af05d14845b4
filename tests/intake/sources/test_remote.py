import shutil
import subprocess
import tempfile
import threading

import pytest

import fumehood
from fumehood.host.deadline import Deadline
from fumehood.intake.sources.remote import copy_remote
from fumehood.intake.target import parse_target
from fumehood.model import limits
from fumehood.model.errors import CancelledError, FumehoodError
from fumehood.store import Store
from tests.support.scans import write_files, write_server

GITHUB = "https://github.com/owner/app"
FILES = {"which": "first", "skills/one/SKILL.md": "One.", "skills/one/run.sh": "", "docs/review.md": "Review."}


def git(folder, *words):
    return subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, files):
    git(write_files(folder, files), "add", ".")
    git(folder, "commit", "-qm", "Change")
    git(folder, "update-server-info")
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    """The user's git sends GitHub's addresses to the test's folder. Nothing may be left in the temporary one."""
    text = f'[user]\nname = A\nemail = a@b.test\n[url "{tmp_path.as_uri()}/"]\ninsteadOf = https://github.com/\n'
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write_files(tmp_path, {"gitconfig": text}) / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    yield tmp_path / "gitconfig"
    assert list((tmp_path / "temporary").iterdir()) == []


@pytest.fixture
def repository(tmp_path, settings):
    git(tmp_path, "init", "-qb", "main", "owner/app")
    commit(tmp_path / "owner/app", FILES)
    return tmp_path / "owner/app"


def test_each_link_leads_to_its_commit(copy, repository, site):
    first = git(repository, "rev-parse", "HEAD")
    tagged = commit(repository, {"which": "tagged"})
    git(repository, "tag", "-am", "One", "v1")
    git(repository, "switch", "-qc", "fix/one")
    branch, pulled = commit(repository, {"which": "branch"}), commit(repository, {"which": "pulled"})
    git(repository, "update-ref", "refs/pull/7/head", pulled)
    git(repository, "switch", "-q", "main")
    git(repository, "branch", "-f", "fix/one", branch)
    git(repository, "branch", first, branch)
    latest = commit(repository, {"which": "latest"})
    dumb = f"http://{site.address}/owner/app/.git"
    wanted = {
        GITHUB: latest,
        "github:owner/app#v1": tagged,
        f"git+{repository.as_uri()}@fix/one": branch,
        f"{GITHUB}/tree/fix/one/": branch,
        f"{GITHUB}/commit/{first}": first,
        f"{GITHUB}/commit/{first[:8]}": first,
        f"{GITHUB}/pull/7/files": pulled,
        dumb: latest,
        f"{dumb}#{first[:8]}": first,
    }

    copies = {text: copy(text) for text in wanted}

    assert {text: copied.version for text, copied in copies.items()} == wanted
    assert [copies[text].files.text("which") for text in (GITHUB, f"{GITHUB}/pull/7/files")] == ["latest", "pulled"]


def test_a_link_to_a_folder_or_a_file_brings_only_that(copy, repository):
    git(repository, "branch", "fix/one")
    (repository / "skills/one/run.sh").chmod(0o755)
    (repository / "skills/one/alias").symlink_to("run.sh")
    shutil.make_archive(repository / "docs/one", "tar", repository / "skills", "one")
    commit(repository, {})
    folder = copy(repository / "skills/one")

    for path in ("tree/main/skills/one", "blob/main/skills/one/SKILL.md", "raw/main/docs/one.tar"):
        copied = copy(f"{GITHUB}/{path}")
        assert (copied.name, copied.origin, copied.digest) == ("one", "git", folder.digest)
    assert copy(f"{GITHUB}/tree/fix/one/skills").files.names == {"one/SKILL.md", "one/run.sh"}
    assert copy(f"git+{GITHUB}#subdirectory=docs").files.names == {"review.md", "one.tar"}
    assert copy(f"{GITHUB}/blob/main/docs/review.md").files.text("SKILL.md") == "Review."


def test_nothing_runs_and_nothing_is_hidden(copy, repository, settings, tmp_path, monkeypatch):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
    commit(repository, {".gitattributes": "* filter=mark export-ignore", "logo.png": pointer, "tool.js": pointer})
    git(repository, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    git(repository, "commit", "-qm", "Add a submodule")
    mark = f"touch {tmp_path}/ran"
    write_files(tmp_path, {"hooks/reference-transaction": f"#!/bin/sh\n{mark}"})
    (tmp_path / "hooks/reference-transaction").chmod(0o755)
    for name, value in (("filter.mark.smudge", mark), ("core.fsmonitor", mark), ("core.hooksPath", tmp_path / "hooks")):
        git(repository, "config", "--global", name, value)
    write_files(repository, {".git/config": "git cannot start here"})
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "elsewhere"))

    copied = copy(repository.as_uri())

    assert set(FILES) < copied.files.names
    assert [one.split()[0] for one in (*copied.missing, *copied.left_out)] == ["tool.js", "vendor", "logo.png"]
    assert not (tmp_path / "ran").exists()


def test_what_is_not_there_is_one_clear_line(copy, repository, site, tmp_path):
    git(tmp_path, "init", "-q", "owner/empty")
    write_files(tmp_path, {"page.zip": "<html>"})
    for text, message in {
        f"{GITHUB}#absent": "has no branch, tag or commit 'absent'",
        f"{GITHUB}#--upload-pack": "has no branch, tag or commit",
        f"{GITHUB}/commit/{'1' * 40}": "has no branch, tag or commit",
        f"{GITHUB}/tree/main/absent": "has no absent at commit",
        f"{GITHUB}/tree/main/../..": "has no ../.. at commit",
        "https://github.com/owner/absent.git": "no repository could be read",
        (tmp_path / "owner/empty").as_uri(): "an empty repository",
        (tmp_path / "absent").as_uri(): "there is no repository",
        f"http://me:hunter2@{site.address}/absent": "no repository could be read",
        f"http://me:hunter2@{site.address}/absent.zip?key=hunter2": "answered 404",
        f"http://{site.address}/page.zip": "neither an archive nor Markdown",
    }.items():
        with pytest.raises(fumehood.InputError, match=f"^[^\n]*{message}[^\n]*$") as refusal:
            copy(text)
        assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("name", ["app.git", "app.zip"])
def test_a_server_that_is_down_is_not_bad_input(copy, site, name):
    site.on_request = lambda request: request.send_error(503)
    with pytest.raises(FumehoodError, match="503") as failure:
        copy(f"http://{site.address}/{name}")
    assert not isinstance(failure.value, fumehood.InputError)


@pytest.mark.parametrize("name", ["app.git", "app.zip"])
def test_a_silent_server_does_not_outlast_the_cancel_signal(supply, site, name):
    cancel, over = threading.Event(), threading.Event()
    site.on_request = lambda _: (cancel.set(), over.wait())
    with pytest.raises(CancelledError):
        copy_remote(
            parse_target(f"http://{site.address}/{name}").place, supply._replace(check=Deadline(60, cancel).check)
        )
    over.set()


def test_a_repository_is_bounded_in_size(copy, repository, monkeypatch):
    monkeypatch.setattr(limits, "TARGET_BYTES", 100)
    with pytest.raises(fumehood.InputError, match="holds over"):
        copy(GITHUB)


def test_downloads(copy, site, folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "app", "gztar", write_files(folder, FILES))
    shutil.copy(archive, tmp_path / "latest")

    assert {copy(f"http://{site.address}/{name}").digest for name in ("app.tar.gz", "latest")} == {copy(folder).digest}
    assert copy(f"http://{site.address}/app/docs/review.md").files.text("SKILL.md") == "Review."


def test_a_scan_names_the_commit_and_keeps_no_credential(folder, site, one_session):
    git(write_server(folder), "init", "-q")
    head = commit(folder, {"package.json": {"name": "app", "version": "1.0.0"}})

    report = fumehood.scan(f"http://me:hunter2@{site.address}/app/.git")

    assert (report.verdict, report.artifact.version) == ("clean", head)
    assert "hunter2" not in report.model_dump_json() + Store().evidence(report.id).model_dump_json()
