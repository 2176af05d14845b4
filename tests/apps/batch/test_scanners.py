import asyncio

import psutil

from fumehood.apps.batch.scanners import Job, LocalWorkers, Outcome, Scanners
from fumehood.model.options import Options


def test_a_scanner_that_dies_or_hangs_costs_only_its_own_job(tmp_path):
    job = Job(task="scan", scanner="0", target="x", options=Options()).model_dump_json().encode()
    scanners, others = Scanners(tmp_path), set(psutil.Process().children())

    def ask(seconds, is_wanted=lambda: True):
        return Outcome.model_validate_json(scanners.ask(job, tmp_path / "tree", seconds, is_wanted))

    def kill():
        for one in set(psutil.Process().children()) - others:
            one.kill()
        return True

    assert ask(60, kill).cause == "crash"
    assert "stopped after 0 s" in ask(0).error
    assert "install the same on both" in ask(60).error
    scanners.close()
    assert set(psutil.Process().children()) <= others


def test_a_scanner_that_cannot_start_fails_its_job_and_not_the_batch(tmp_path, monkeypatch):
    job = Job(task="scan", scanner="0", target="x", options=Options())
    monkeypatch.setattr("sys.executable", str(tmp_path / "absent"))
    outcome = asyncio.run(LocalWorkers(tmp_path, 1).scan(job, tmp_path / "tree"))

    assert (outcome.cause, "its worker failed" in outcome.error) == ("crash", True)
