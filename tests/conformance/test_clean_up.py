import os
import re
import secrets
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from fumehood.chamber.connection import ChamberLostError
from tests.support.chambers import open_chamber
from tests.support.engine import containers
from tests.support.processes import eventually
from tests.support.scans import FUMEHOOD, write_server

LINGERER = """
    import signal
    signal.signal(15, signal.SIG_IGN)
    subprocess.Popen(["sleep", "{seconds}"], start_new_session=True)
    time.sleep(600)
"""


@pytest.fixture
def remains(kind, shared_chamber):
    """The containers and mounts that have been added to the machine, and processes that run with some word."""

    def look():
        mounts = re.findall(r"(?m)^(?:\S+ ){4}(\S*(?:[0-9a-f]{64}|netns)\S*)", Path("/proc/self/mountinfo").read_text())
        return set() if kind == "bwrap" else {*containers("podman" if kind == "podman" else "docker"), *mounts}

    before = look()

    def left(word):
        commands = (" ".join(one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"]))
        return (look() - before) | {command for command in commands if word in command}

    return left


def test_nothing_stays_when_a_scan_is_killed(option, remains, folder, home, pass_expiry):
    word = f"600.{secrets.randbelow(10**12)}"
    command = [FUMEHOOD, "scan", write_server(folder, LINGERER.format(seconds=word)), "--chamber", option]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as running:
        assert any(b"session 1" in line for line in running.stderr)
        family = psutil.Process(running.pid).children(recursive=True)
        os.killpg(running.pid, signal.SIGKILL)

    pass_expiry()
    assert eventually(lambda: not remains(word)), remains(word)
    assert eventually(lambda: not any(one.is_running() and one.status() != "zombie" for one in family))
    assert list(home.glob("scans/*")) == []


def test_nothing_stays_once_it_is_destroyed(driver, remains):
    word = f"600.{secrets.randbelow(10**12)}"
    with open_chamber(driver) as chamber:
        chamber.execute("sh", "-c", f"setsid sleep {word} &")
        assert remains(word)
        chamber.abandon()
        with pytest.raises(ChamberLostError):
            chamber.settle(1)

    assert not remains(word)


def test_nothing_stays_if_it_is_destroyed_as_it_starts(driver, remains):
    link = driver.start(60)
    link.destroy()
    for stream in (link.reader, link.writer):
        stream.close()

    assert not remains("\0")
