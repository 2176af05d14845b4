import json
import threading

import pytest

import fumehood
from fumehood.store import Store
from tests.support.scans import cli

pytestmark = pytest.mark.usefixtures("one_session")


def test_a_scan_round_trips_and_its_events_were_streamed(scan):
    streamed = []
    report = scan(on_event=streamed.append)

    assert Store().report(report.id) == report
    assert list(Store().evidence(report.id).events) == streamed


def test_a_cancelled_scan_stores_nothing(scan):
    cancel = threading.Event()
    with pytest.raises(fumehood.CancelledError):
        scan(cancel=cancel, on_event=lambda event: event.session and cancel.set())
    assert Store().ids() == []


def test_a_failed_write_leaves_no_half_scan(scan, home, monkeypatch):
    written = []

    def fill_up(descriptor):
        written.append(descriptor)
        if written[1:]:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fill_up)
    with pytest.raises(fumehood.FumehoodError, match=r"the verdict is clean, but .*No space left"):
        scan()
    assert list((home / "scans").iterdir()) == []


def test_a_damaged_or_newer_scan_is_named_and_hides_no_other(scan, home):
    good = scan()
    for name, text in (("aa", "{"), ("bb", json.dumps({"format_version": 99}))):
        (home / "scans" / name).mkdir()
        (home / "scans" / name / "report.json").write_text(text)

    listed = cli("list")

    assert listed.stdout.split()[0] == good.id
    assert "is damaged" in listed.stderr
    assert "format 99, from a newer Fumehood" in listed.stderr
