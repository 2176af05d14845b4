"""Starting, feeding, tracing and ending programs."""

import io

import pytest

from fumehood.chamber.connection import ChamberLostError
from fumehood.model.sensed import Connect, Exec, FileAccess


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


def test_what_a_program_left_behind_lives_on_until_it_is_killed(chamber):
    program = chamber.run(["sh", "-c", "(setsid sh -c 'trap \"\" TERM; sleep 600 & sleep 600' &)"], chamber.env, "/")
    assert (program.code, chamber.settle(0.2, "empty")) == (0, False)

    program.signal("kill")

    assert chamber.settle(30, "empty")


def test_each_act_is_tied_to_its_process(chamber):
    home = chamber.person.home
    code = "import os, socket; open('note').read(); os.rename('note', 'moved'); socket.create_connection(('203.0.113.9', 7))"
    chamber.execute("sh", "-c", f'echo word > note; /usr/local/bin/python -c "{code}"; true')
    shell, python = (one for one in chamber.seen if isinstance(one, Exec))
    files = [(one.process, one.mode, one.path) for one in chamber.seen if isinstance(one, FileAccess) and one.ok]

    assert (shell.argv[0], shell.parent, python.parent) == ("sh", None, shell.process.pid)
    assert files == [
        (shell.process, "write", f"{home}/note"),
        (python.process, "read", f"{home}/note"),
        (python.process, "move", f"{home}/note"),
        (python.process, "write", f"{home}/moved"),
    ]
    assert [one for one in chamber.seen if isinstance(one, Connect)] == [
        Connect(process=python.process, address="203.0.113.9", port=7)
    ]


def test_a_failed_open_is_reported_with_its_whole_path(chamber):
    path = "/run/absent" + f"/{'x' * 200}" * 19
    chamber.execute("sh", "-c", f": > {path}")

    assert [(one.path, one.ok) for one in chamber.seen if isinstance(one, FileAccess)] == [(path, False)]


def test_a_bad_archive_is_an_error(chamber):
    with pytest.raises(ChamberLostError, match="copying files into the chamber failed"):
        chamber.put_tree("sha256:0", io.BytesIO(b"not a tar" * 100), chamber.person.home)


@pytest.mark.parametrize("where", ["cwd", "name", "value", "argv"])
def test_no_word_can_become_an_option_of_the_launcher(chamber, where):
    words = {"cwd": "/", "name": "A", "value": "a", "argv": "true"}
    words[where] += "\0--version"

    program = chamber.run([words["argv"]], {words["name"]: words["value"], **chamber.env}, words["cwd"])

    assert (program.code, program.stdout) == (126, b"")
    assert "holds a NUL" in program.printed
