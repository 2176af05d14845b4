import contextlib
import io
import os
import pty
import re
import subprocess
import sys
import termios
import threading

import pytest
from rich.cells import cell_len
from rich.console import Console

from fumehood.apps.progress import progress
from fumehood.model.events import Event, SessionStarted

COLUMNS = 36
SCAN = """
import fcntl, sys, termios
from fumehood.apps.cli.output import console
from fumehood.apps.progress import progress
from fumehood.model.events import Event, SessionStarted

fcntl.ioctl(0, termios.TIOCSCTTY, 0)
try:
    with progress(console(stderr=True)) as listen:
        for session in range(1, 8):
            about = {"phase": "start", "actor": "explorer", "part": "\\x1b[2J\\n" + "名" * 50, "session": session}
            listen(Event(run=1, sequence=session, seconds=0, what=SessionStarted(command=("x",)), **about))
        if sys.stdin.read():
            raise OSError
except (KeyboardInterrupt, OSError) as error:
    sys.exit(type(error).__name__)
print("report")
"""


def on_a_terminal(key):
    """All that is drawn, if the key is pressed once the last step shows."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, COLUMNS))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    variables = {name: value for name, value in os.environ.items() if name != "COLUMNS"} | {"TERM": "xterm"}
    with subprocess.Popen(
        [sys.executable, "-Xutf8", "-c", SCAN], env=variables, start_new_session=True, **streams
    ) as run:
        os.close(theirs)
        (backstop := threading.Timer(120, run.kill)).start()
        drawn, pressed = b"", False
        with open(ours, "r+b", buffering=0) as terminal, contextlib.suppress(OSError):
            while chunk := terminal.read(1 << 16):
                drawn += chunk
                if not pressed and (pressed := b"step 7" in drawn):
                    terminal.write(key)
        backstop.cancel()
    return drawn.decode()


def screen_after(drawn):
    """The lines that stay. None may ever have been wider than the terminal."""
    rows, at = [""], 0
    for piece in re.findall(r"\x1b\[[\d;?]*\w|[^\r]", drawn):
        if piece == "\n":
            at += 1
            rows += [""] * (at == len(rows))
        elif piece == "\x1b[1A":
            at -= 1
        elif piece == "\x1b[2K":
            rows[at] = ""
        elif not piece.startswith("\x1b"):
            rows[at] += piece
            assert cell_len(rows[at]) < COLUMNS
    return [row for row in rows if row]


@pytest.mark.parametrize(
    ("key", "left"), [(b"\x04", "report"), (b"\x03", "KeyboardInterrupt"), (b"x\x04\x04", "OSError")]
)
def test_a_terminal_gets_one_line_with_a_count_which_is_erased_however_the_scan_ends(key, left):
    drawn = on_a_terminal(key)

    assert screen_after(drawn) == [left]
    assert drawn.rindex("\x1b[?25h") > drawn.rindex("\x1b[?25l")  # The cursor is shown again.
    assert "\x1b[2J" not in drawn and r"\x1b[2J" in drawn


@pytest.mark.parametrize("forced", [False, True])
def test_a_log_tells_a_repeated_session_from_the_first(forced):
    started = SessionStarted(command=("python3",))
    with progress(Console(file=(log := io.StringIO()), force_terminal=forced)) as listen:
        for run in (2, 3):
            listen(
                Event(
                    run=run, sequence=1, seconds=0, phase="start", actor="explorer", part="a", session=1, what=started
                )
            )

    assert log.getvalue().splitlines() == ["a: session 1", "a: session 1 (again, in run 3)"]
