"""Ctrl-C and SIGKILL, at each phase of a scan."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest

import fumehood
from fumehood.store import Store, sweep_leftovers
from tests.support.hostile_scan import store_theft
from tests.support.processes import eventually, forked, have_ended
from tests.support.scans import write_files

STALLED = {"intake": "/simple/app/", "fetch": "/files/dep-1.0-py3-none-any.whl"}
CALLED = {"judge": "fumehood.investigate.gather.assess", "store": "os.fsync"}
SEEN = {"install": ("install", "exec"), "run": ("call", "call_started")}


def interrupt(work, is_due, number):
    """Return once the process and all that it had started have ended."""

    def command():
        with contextlib.suppress(KeyboardInterrupt):
            work()
            sys.exit(0)
        sys.exit(130)

    with forked(command) as process:
        assert eventually(is_due)
        family = psutil.Process(process.pid).children(recursive=True)
        os.kill(process.pid, number)
        process.join(60)
        assert process.exitcode == (130 if number == signal.SIGINT else -number)
    assert have_ended(family)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "SIGKILL"])
@pytest.mark.parametrize("phase", ["intake", "fetch", "install", "run", "judge", "store"])
def test_an_interrupted_scan_leaves_nothing_and_harms_no_other(
    phase, number, package, script, registry, leftovers, monkeypatch
):
    finished, _ = store_theft(Store())
    reached, target = multiprocessing.get_context("fork").Event(), script if phase in CALLED else package
    monkeypatch.setattr("fumehood.intake.ecosystems.web._SILENCE_SECONDS", 3600)
    registry.stalls = {STALLED.get(phase): reached.set}

    def hold(*_):
        reached.set()
        while True:
            threading.Event().wait(0.1)

    def work():
        if phase in CALLED:
            monkeypatch.setattr(CALLED[phase], hold)
        fumehood.scan(target, on_event=lambda event: (event.phase, event.what.kind) == SEEN.get(phase) and hold())

    interrupt(work, reached.is_set, number)

    assert (Store().ids(), Store().report(finished.id)) == ([finished.id], finished)
    assert bool(leftovers()) == (number == signal.SIGKILL)
    sweep_leftovers(Store())
    assert leftovers() == []


def test_the_next_scan_sweeps_up_after_a_killed_fetch_of_a_repository(registry, script, home, leftovers):
    asked = threading.Event()
    registry.stalls = {"/app.git/info/refs?service=git-upload-pack": asked.set}

    interrupt(lambda: fumehood.scan(f"http://{registry.address}/app.git"), asked.is_set, signal.SIGKILL)

    assert {path.relative_to(home).parts[0] for path in leftovers()} == {"cache", "tmp"}
    assert (fumehood.scan(script).verdict, leftovers()) == ("clean", [])


def test_a_cancel_ends_the_build_of_an_image(script, tmp_path, leftovers, monkeypatch):
    slow_engine = f"""\
        #!/bin/sh
        case $1 in
          info) echo '{{"OSType": "linux"}}';;
          build) sleep 3600 & echo $! > {tmp_path}/building; wait;;
          *) exit 1;;
        esac
    """
    (write_files(tmp_path / "bin", {"docker": slow_engine}) / "docker").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    cancel, builders = threading.Event(), []

    def cancel_the_build():
        if eventually(lambda: (tmp_path / "building").exists() and (tmp_path / "building").read_text()):
            builders.append(psutil.Process(int((tmp_path / "building").read_text())))
        cancel.set()

    threading.Thread(target=cancel_the_build).start()
    with pytest.raises(fumehood.CancelledError):
        fumehood.scan(script, chamber="docker", cancel=cancel)

    assert builders and have_ended(builders)
    assert leftovers() == []


STOPPED_AT_ONCE = """
import os, signal, time
from fumehood.supervisor.rootless import namespaces
keep = namespaces._keep
namespaces._keep = lambda *words: (os.kill(os.getpid(), signal.SIGTERM), keep(*words))
namespaces.linux.prctl = lambda *_: None  # As if it came too late.
namespaces.enter()
time.sleep(5)
print("it lived on")
"""


def test_a_chamber_that_is_stopped_as_it_starts_does_not_live_on():
    done = subprocess.run([sys.executable, "-c", STOPPED_AT_ONCE], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
