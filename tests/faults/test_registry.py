"""A registry that stalls. One that fails is in tests/exercise/test_fetch.py."""

import threading

import pytest

import fumehood
from fumehood.host.deadline import Deadline
from fumehood.store import Store
from tests.support.scans import gaps

TARGET, DEPENDENCY = "/simple/app/", "/simple/dep/"


@pytest.fixture
def silence(monkeypatch):
    """Sets how long a registry may say nothing."""
    return lambda seconds: monkeypatch.setattr("fumehood.intake.ecosystems.web._SILENCE_SECONDS", seconds)


def test_a_silent_registry_is_tried_again_and_then_given_up(package, registry, silence):
    silence(0.1)
    registry.stalls = {TARGET: lambda: None}

    with pytest.raises(fumehood.FumehoodError, match=r"could not be reached \(timed out"):
        fumehood.scan(package)
    assert Store().ids() == []


def test_a_dependency_that_stalls_until_the_time_is_up_means_inconclusive(package, registry, silence, monkeypatch):
    silence(3600)
    registry.stalls = {DEPENDENCY: lambda: monkeypatch.setattr(Deadline, "left", 0)}

    report = fumehood.scan(package)

    assert report.verdict == "inconclusive"
    assert "fetch" in gaps(report)


@pytest.mark.parametrize("path", [TARGET, DEPENDENCY])
def test_a_cancel_does_not_wait_for_a_stalled_registry(package, registry, silence, leftovers, path):
    silence(3600)
    cancel = threading.Event()
    registry.stalls = {path: cancel.set}

    with pytest.raises(fumehood.CancelledError):
        fumehood.scan(package, cancel=cancel)
    assert (registry.requests.count(path), Store().ids(), leftovers()) == (1, [], [])
