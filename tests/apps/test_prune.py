import io
import os
import tempfile
import time

import pytest

from fumehood.host.cache import Cache
from fumehood.host.scratch import temporary_folder
from fumehood.store import Store
from tests.support.scans import cli_here, write_files

SCAN = {"report.json": "r" * 400, "evidence.json.gz": "e" * 600}
EVERYTHING = ("--keep-scans", "0", "--cache-size", "0")


def age(days, *paths):
    for path in paths:
        os.utime(path, (time.time() - days * 86400,) * 2)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def prune(*words):
    done = cli_here("prune", *words)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(autouse=True)
def stored(home, monkeypatch):
    """Scans that are named for their age in days, and a cache and a temporary folder of the test's own."""
    (home / "cache").unlink()
    (home / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home / "tmp"))
    for days in (0, 2, 40, 900):
        age(days, *write_files(home / f"scans/{days}", SCAN).iterdir())


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        ("", "0 2 40 900"),
        ("--keep-scans 2", "0 2"),
        ("--keep-days 41", "0 2 40"),
        ("--keep-days 1 --keep-scans 3", "0 2 40"),
        ("--keep-days 3 --keep-scans 1", "0 2"),
        ("--keep-days 0 --keep-scans 0", "0"),
    ],
)
def test_a_scan_goes_only_when_asked_and_when_no_rule_keeps_it(home, words, kept):
    prune(*words.split())
    assert sorted(os.listdir(home / "scans")) == kept.split()


def test_the_cache_loses_what_was_used_longest_ago(home):
    with Cache(home / "cache") as cache:
        digests = [cache.keep(io.BytesIO(letter * 1000)) for letter in (b"a", b"b", b"c")]
    for days, digest in zip((9, 8, 7), digests, strict=True):
        age(days, home / "cache/content" / digest.removeprefix("sha256:"))
    with Cache(home / "cache") as cache:
        assert cache.has(digests[0])

    assert "Cache: removed none, leaving 3 files (3.0 kB)" in prune()
    prune("--cache-size", "2.5kB")
    with Cache(home / "cache") as cache:
        assert [cache.has(digest) for digest in digests] == [True, False, True]


def test_a_dry_run_says_what_the_real_one_frees(home):
    left = "tmp/fumehood-scratch-abcd1234"
    write_files(home, {f"cache/content/{'a' * 64}": "c" * 500, f"{left}.lock": "", f"{left}/pack": "p" * 200})
    before = contents(home)

    foretold = prune(*EVERYTHING, "--dry-run")
    assert contents(home) == before
    told = prune(*EVERYTHING)

    assert told.splitlines() == [
        "Store: removed 3 scans (3.0 kB), leaving 1 scan (1.0 kB)",
        "Cache: removed 1 file (500 bytes), leaving none",
        "Left by killed scans: removed 1 folder (200 bytes)",
        "Freed 3.7 kB.",
    ]
    assert foretold == told.replace("removed", "would remove").replace("Freed", "Would free")
    assert list((home / "tmp").iterdir()) == []


def test_no_link_is_followed_and_nothing_foreign_is_touched(home, tmp_path):
    prune(*EVERYTHING)
    elsewhere = write_files(tmp_path / "elsewhere", {**SCAN, "a" * 64: "theirs"})
    age(900, *elsewhere.iterdir())
    foreign = {
        **{f"scans/{folder}/{name}": text for folder in ("aa", "backup") for name, text in SCAN.items()},
        **dict.fromkeys(("scans/aa/report.json.sig", "scans/bb", "scans/cc/report.json", "cache/mine"), "theirs"),
        **dict.fromkeys(("cache/content/mine", f"cache/content/{'c' * 64}/mine"), "theirs"),
        **dict.fromkeys(("tmp/fumehood-scratch-nolock00/mine", "tmp/fumehood-scratch-linked00.lock"), "theirs"),
    }
    age(900, *write_files(home, foreign).glob("scans/[a-z]*/*"))
    for name in ("scans/dd", "cache/notes", "tmp/fumehood-scratch-linked00"):
        (home / name).symlink_to(elsewhere)
    for name in ("scans/cc/evidence.json.gz", f"cache/content/{'b' * 64}", "tmp/fumehood-scratch-nolock00.lock"):
        (home / name).symlink_to(elsewhere / "report.json")
    before = contents(home), contents(elsewhere)

    assert prune(*EVERYTHING).endswith("Freed 0 bytes.\n")
    assert (contents(home), contents(elsewhere)) == before


def test_a_link_among_the_leftovers_goes_without_what_it_leads_to(home, tmp_path):
    elsewhere = write_files(tmp_path / "elsewhere", {"mine": "theirs"})
    write_files(home / "tmp", {"fumehood-scratch-abcd1234.lock": "", "fumehood-scratch-abcd1234/file": ""})
    (home / "tmp/fumehood-scratch-abcd1234/link").symlink_to(elsewhere)

    prune()

    assert (os.listdir(home / "tmp"), os.listdir(elsewhere)) == ([], ["mine"])


def test_work_in_progress_stays_however_old():
    with temporary_folder() as folder:
        age(900, *folder.parent.iterdir())
        prune(*EVERYTHING)
        assert folder.is_dir()


def test_with_nothing_stored_nothing_is_made(tmp_path, monkeypatch):
    monkeypatch.setenv("FUMEHOOD_HOME", str(tmp_path / "absent"))
    assert prune(*EVERYTHING).endswith("Freed 0 bytes.\n")
    assert not (tmp_path / "absent").exists()


@pytest.mark.parametrize("words", ["--cache-size 500", "--cache-size big", "--keep-days -1"])
def test_a_bad_bound_deletes_nothing(words):
    assert (cli_here("prune", "--keep-scans", "0", *words.split()).returncode, len(Store().ids())) == (2, 4)
