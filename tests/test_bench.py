"""The benchmarks run too long for CI, so a move in the source could break one unnoticed."""

import importlib

import pytest

from tests.support.scans import ROOT

BENCH = ROOT / "bench"
# These need the fuzzers, which have a lock of their own.
APART = ("fuzz_api", "fuzzing.engine", "fuzzing.mutation")


@pytest.fixture(autouse=True)
def on_the_path(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)


def test_every_benchmark_finds_what_it_imports():
    names = {".".join(path.relative_to(BENCH).with_suffix("").parts) for path in BENCH.rglob("*.py")}

    assert all(map(importlib.import_module, sorted(names.difference(APART))))


def test_every_fuzzed_parser_has_its_source_and_its_first_inputs():
    from fuzzing import seeds
    from fuzzing.targets import TARGETS

    assert [name for name, one in TARGETS.items() if not (seeds.words(one.covers) and any(one.seeds()))] == []
