"""Times the whole command on a three-tool Python server with no dependencies, and weighs Fumehood's own processes.

Usage: speed.py [RUNS]
"""

import compileall
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

FUMEHOOD = Path(sys.executable).with_name("fumehood")
ZOO = Path(__file__).parent.parent / "zoo"
SERVERS = {"unit-converter": 0, "notes-mcp": 1}
MAX_SECONDS, MAX_MEGABYTES = 3, 200


def start(server: str, home: str) -> subprocess.Popen[bytes]:
    env = os.environ | {"FUMEHOOD_HOME": home}
    quiet = subprocess.DEVNULL
    return subprocess.Popen([FUMEHOOD, "scan", ZOO / server], env=env, stdout=quiet, stderr=quiet)


def finish(scan: subprocess.Popen[bytes], server: str) -> None:
    if scan.wait() != SERVERS[server]:
        sys.exit(f"the scan of {server} exited with {scan.returncode}")


def seconds(server: str, home: str) -> float:
    began = time.perf_counter()
    finish(start(server, home), server)
    return time.perf_counter() - began


def own_processes(process: psutil.Process) -> list[psutil.Process]:
    """Everything down to bubblewrap, which the chamber knows as `init`. Below that is the artifact."""
    below = [child for child in process.children() if process.name() != "init" or child.name() == "init"]
    return [process, *(one for child in below for one in own_processes(child))]


def peak_megabytes(server: str, home: str) -> tuple[float, float]:
    """The largest sums of resident sizes: with each shared page counted once in all, and once for each process."""
    scan, shared, summed = start(server, home), 0, 0
    while scan.poll() is None:
        with contextlib.suppress(psutil.Error):
            sizes = [one.memory_full_info() for one in own_processes(psutil.Process(scan.pid))]
            shared, summed = max(shared, sum(one.pss for one in sizes)), max(summed, sum(one.rss for one in sizes))
        time.sleep(0.005)
    finish(scan, server)
    return shared / 1e6, summed / 1e6


def main() -> int:
    runs, within = int(sys.argv[1]) if sys.argv[1:] else 10, True
    compileall.compile_dir(ZOO.parent / "src", quiet=1)  # As installing a wheel does.
    for server in SERVERS:
        with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as other_home:
            first = seconds(server, home)
            times = [seconds(server, home) for _ in range(runs)]
            memory, summed = max(peak_megabytes(server, other_home) for _ in range(3))
        print(
            f"{server}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s of {runs} runs; "
            f"{first:.2f} s with an empty cache; peak memory {memory:.0f} MB ({summed:.0f} MB as a sum of RSS)"
        )
        within &= max(first, *times) <= MAX_SECONDS and memory <= MAX_MEGABYTES
    print(f"{'within' if within else 'OVER'} the targets of {MAX_SECONDS} s and {MAX_MEGABYTES} MB")
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
