"""A cache that is damaged, emptied or shared while scans use it."""

import io
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import fumehood
from fumehood.chamber.clock import clock_library
from fumehood.host.cache import Cache
from fumehood.store import Store
from tests.support.processes import forked
from tests.support.scans import cli_here


def flip_a_bit(path):
    """Far enough in for the file to keep its form."""
    content = bytearray(path.read_bytes())
    content[len(content) * 2 // 3] ^= 1
    path.write_bytes(content)


def test_damaged_trees_and_notes_are_fetched_again_and_mended(package, registry, home):
    first = fumehood.scan(package)
    for path in home.glob("cache/*/*"):
        flip_a_bit(path)
    again = fumehood.scan(package)
    registry.broken = True

    assert [(one.verdict, one.artifact) for one in (again, fumehood.scan(package))] == [("clean", first.artifact)] * 2


def test_a_damaged_clock_is_compiled_again(chamber, home):
    with Cache(home / "cache") as cache:
        library = clock_library(chamber, cache)
        (note,) = home.glob("cache/notes/*")
        flip_a_bit(note)

        assert library and clock_library(chamber, cache) == library


@pytest.mark.parametrize("damage", [b"", b"null", b"[1]", b"\xff\n{"])
def test_a_note_that_is_something_else_is_missing(home, damage):
    with Cache(home / "cache") as cache:
        cache.remember("value", "key")
        next(home.glob("cache/notes/*")).write_bytes(damage)

        assert cache.recall("key") is None


@pytest.mark.parametrize("has_links", [True, False])
def test_what_a_scan_has_found_outlasts_a_prune(home, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr("os.link", refuse)
    with Cache(home / "cache") as maker, Cache(home / "cache") as finder:
        assert finder.has(digest := maker.keep(io.BytesIO(b"tree")))
        cli_here("prune", "--cache-size", "0")

        assert list(home.glob("cache/content/*")) == []
        assert (maker.size(digest), finder.size(digest)) == (4, 4)


def test_eight_scans_share_a_store_and_a_cache_that_is_being_pruned(package, leftovers):
    def four_scans():
        with ThreadPoolExecutor(4) as pool:
            sys.exit({one.verdict for one in pool.map(fumehood.scan, [package] * 4)} != {"clean"})

    with forked(four_scans) as first, forked(four_scans) as second:
        for process in (first, second):
            while process.exitcode is None:
                assert cli_here("prune", "--cache-size", "0", "--keep-scans", "0").returncode == 0
                process.join(0.5)

    assert (first.exitcode, second.exitcode, leftovers()) == (0, 0, [])
    assert [Store().evidence(name).id for name in Store().ids()] == Store().ids()
    assert [Store().report(name).verdict for name in Store().ids()] == ["clean"] * 8
