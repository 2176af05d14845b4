import contextlib
import os
import pty
import re
import subprocess
import termios
import threading

import pytest

from fumehood.apps.cli.scanning import tui
from fumehood.model.errors import InputError
from fumehood.store import Store
from tests.support.hostile_scan import store_theft
from tests.support.scans import FUMEHOOD, write_server

COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:[34][0-8]|9[0-7]|10[0-7])(?:;\d+)*m")


def quit_on(landmark, *words, **env):
    """Run it on a real terminal, and press q once that has been drawn."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, 120))
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"} | env
    with subprocess.Popen(
        [FUMEHOOD, "tui", *words], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as run:
        os.close(theirs)
        (backstop := threading.Timer(120, run.kill)).start()
        drawn, asked = b"", False
        with open(ours, "r+b", buffering=0) as terminal, contextlib.suppress(OSError):
            while chunk := terminal.read(1 << 16):
                drawn += chunk
                if not asked and (asked := landmark.encode() in drawn):
                    terminal.write(b"q")
        backstop.cancel()
    return run.returncode, drawn.decode()


def test_a_replay_under_no_color_sends_no_colour_and_no_escape_of_the_artifacts():
    store_theft(Store(), words="a\x1b]0;owned\x07\u202eb")
    code, drawn = quit_on("Evidence", "abc", NO_COLOR="1")

    assert (code, COLOUR.findall(drawn)) == (0, [])
    assert r"a\x1b]0;owned\x07\u202eb" in drawn
    assert not re.search("\x1b]0;owned|\u202e", drawn)


def test_quitting_cancels_the_scan_and_is_no_pass(folder):
    code, drawn = quit_on("SCANNING", write_server(folder, "@tool\ndef hello():\n    time.sleep(999)\n"))

    assert (code, Store().ids()) == (3, [])
    assert COLOUR.search(drawn)
    assert drawn.endswith("fumehood: the scan was cancelled\r\n")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "needs a terminal"),
        ({"name": "absent"}, "there is no folder 'absent'"),
        ({"name": "abc"}, "is no stored scan"),
        ({"name": "abc", "env": ["A=1"]}, "for a new scan"),
        ({"name": ".", "timeout": 0}, "the timeout must be"),
    ],
)
def test_bad_input_gets_a_line_and_no_screen(given, message, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: False)
    with pytest.raises(InputError, match=message):
        tui(**given)
