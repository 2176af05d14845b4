import io

import psutil
import pytest

from fumehood.chamber.bwrap import explain_blocked_namespaces
from tests.support.scans import gaps, write_files


def test_a_chamber_that_runs_artifact_code_gives_no_files_back(chamber):
    chamber.deadline.seconds = chamber.deadline.elapsed + 1
    archive = io.BytesIO()
    with pytest.raises(Exception, match="reached its limit"):
        chamber.get_tree(chamber.person.home, ["."], archive)
    assert archive.getvalue() == b""


@pytest.mark.parametrize(("victim", "step"), [("strace", "sensors"), ("boot.py", "sessions")])
def test_a_dead_sensor_means_inconclusive(scan, victim, step):
    def kill_once(event):
        if event.what.kind == "call_ended" and event.session == 2:
            family = psutil.Process().children(recursive=True)
            named = [one for one in family if victim in " ".join(one.cmdline()[:3])]
            max(named, key=lambda one: (one.create_time(), one.pid)).kill()

    report = scan(on_event=kill_once)

    assert report.verdict == "inconclusive"
    assert "died" in gaps(report)[step][1]


def test_apparmor_is_named_as_the_cause(tmp_path):
    write_files(tmp_path, {"kernel/apparmor_restrict_unprivileged_userns": "1\n"})
    check = explain_blocked_namespaces("Operation not permitted", tmp_path)

    assert "AppArmor" in check.detail
    assert "kernel.apparmor_restrict_unprivileged_userns=0" in check.remedy
