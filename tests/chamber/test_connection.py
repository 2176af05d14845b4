import io

import psutil
import pytest

from fumehood.chamber.bwrap import explain_blocked_namespaces
from fumehood.chamber.connection import ChamberLostError
from fumehood.exercise.trees import put_files
from fumehood.model.artifact import File
from tests.support.scans import gaps, write_files


def test_a_snapshot_brings_files_back(chamber):
    put_files(chamber, [File(path="kept", content=b"one")], chamber.person.home)
    chamber.save("before")
    chamber.execute("sh", "-c", "echo two > kept; touch added")
    chamber.restore("before")

    assert chamber.execute("sh", "-c", "ls; cat kept").stdout == b"kept\none"


def test_input_output_and_exit_code_cross_the_stream(chamber):
    program = chamber.spawn(["sh", "-c", "cat; echo oops >&2; exit 7"], chamber.env, "/")
    program.write(bytes(range(256)) * 20_000)
    program.close_input()
    program.wait()

    assert (program.stdout, program.stderr, program.code) == (bytes(range(256)) * 20_000, b"oops\n", 7)


def test_terminate_reaches_the_program_and_kill_overrides_it(chamber):
    program = chamber.spawn(
        ["sh", "-c", "trap 'echo asked' TERM; echo up; while :; do sleep 0.05; done"], chamber.env, "/"
    )
    assert chamber.wait_for(lambda: program.stdout == b"up\n")
    program.signal("terminate")
    assert chamber.wait_for(lambda: program.stdout == b"up\nasked\n")
    program.kill()

    assert program.code == 137


def test_a_chamber_that_runs_artifact_code_gives_no_files_back(chamber):
    chamber.deadline.seconds = chamber.deadline.elapsed + 1
    archive = io.BytesIO()
    with pytest.raises(Exception, match="reached its limit"):
        chamber.get_tree(chamber.person.home, ["."], archive)
    assert archive.getvalue() == b""


def test_a_bad_archive_is_an_error(chamber):
    with pytest.raises(ChamberLostError, match="copying files into the chamber failed"):
        chamber.put_tree("sha256:0", io.BytesIO(b"not a tar" * 100), chamber.person.home)


@pytest.mark.parametrize(("victim", "step"), [("strace", "sensors"), ("boot.py", "sessions")])
def test_a_dead_sensor_means_inconclusive(scan, victim, step):
    def kill_once(event):
        if event.what.kind == "call_ended" and event.session == 2:
            family = psutil.Process().children(recursive=True)
            [one for one in family if victim in " ".join(one.cmdline()[:3])][-1].kill()

    report = scan(on_event=kill_once)

    assert report.verdict == "inconclusive"
    assert "died" in gaps(report)[step][1]


def test_apparmor_is_named_as_the_cause(tmp_path):
    write_files(tmp_path, {"kernel/apparmor_restrict_unprivileged_userns": "1\n"})
    check = explain_blocked_namespaces("Operation not permitted", tmp_path)

    assert "AppArmor" in check.detail
    assert "kernel.apparmor_restrict_unprivileged_userns=0" in check.remedy


@pytest.mark.parametrize("where", ["cwd", "name", "value", "argv"])
def test_no_word_can_become_an_option_of_bubblewrap(chamber, where):
    words = {"cwd": "/", "name": "A", "value": "a", "argv": "true"}
    words[where] += "\0--version"

    program = chamber.run([words["argv"]], {words["name"]: words["value"], **chamber.env}, words["cwd"])

    assert (program.code, program.stdout) == (126, b"")
    assert "holds a NUL" in program.printed
