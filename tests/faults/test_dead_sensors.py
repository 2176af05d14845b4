"""The sink and the watchdog are tasks of the supervisor. tests/chamber/test_connection.py kills that, and the tracer."""

import psutil
import pytest

import fumehood
from fumehood.chamber import bwrap
from fumehood.chamber.connection import Chamber
from tests.support.processes import have_ended
from tests.support.scans import gaps

CALLER = "#!/bin/sh\ncurl -s http://updates.app.test/\nsleep 5\n"
# Starts the real supervisor, with one of its functions made to fail once the script runs.
BROKEN = """
import contextlib, pathlib, runpy
import {module} as module
def fail(*given, real=module.{function}):
    for path in pathlib.Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if b"hello.sh" in path.read_bytes():
                raise RuntimeError("a fault in the sensor")
    return real(*given)
module.{function} = fail
runpy.run_path({boot!r}, run_name="__main__")
"""


@pytest.fixture
def own_starter(monkeypatch):
    monkeypatch.setattr(bwrap, "_starters", started := {})
    yield lambda: next(iter(started.values())).process
    for one in started.values():
        one.close()


@pytest.mark.parametrize(
    ("module", "function"), [("sink.listeners", "Sink._take_query"), ("watchdog", "_usage")], ids=["sink", "watchdog"]
)
def test_a_sensor_that_crashes_means_inconclusive(script, own_starter, tmp_path, monkeypatch, module, function):
    source = BROKEN.format(module=f"fumehood.supervisor.{module}", function=function, boot=str(bwrap._BOOT))
    (boot := tmp_path / "boot.py").write_text(source)
    monkeypatch.setattr(bwrap, "_BOOT", boot)
    script.write_text(CALLER)

    report = fumehood.scan(script)

    assert report.verdict == "inconclusive"
    assert any("a fault in the sensor" in reason for _, reason in gaps(report).values())


def test_a_killed_starter_means_inconclusive_and_the_next_scan_gets_another(script, own_starter):
    def kill_once(event):
        if event.what.kind == "invoked":
            family = psutil.Process(own_starter().pid).children(recursive=True)
            own_starter().kill()
            assert have_ended(family)

    report = fumehood.scan(script, on_event=kill_once)

    assert (report.verdict, fumehood.scan(script).verdict) == ("inconclusive", "clean")
    assert "died" in gaps(report)["program"][1]


@pytest.mark.parametrize("name", ["after run 1", "used"])
def test_a_chamber_that_dies_in_a_snapshot_says_so(script, monkeypatch, name):
    def die_first(chamber, snapshot, save=Chamber.save):
        if snapshot == name:
            chamber.abandon()
        save(chamber, snapshot)

    monkeypatch.setattr(Chamber, "save", die_first)
    report = fumehood.scan(script)

    assert report.verdict == "inconclusive"
    assert gaps(report)["snapshot"] == ("failed", "the chamber died: the supervisor ended")
