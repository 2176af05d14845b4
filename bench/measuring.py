"""Times and weighs commands, for the benchmarks of speed."""

import compileall
import contextlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

FUMEHOOD = Path(sys.executable).with_name("fumehood")
ZOO = Path(__file__).parent.parent / "zoo"
Command = Sequence[str | Path]


def compile_source() -> None:
    """As installing a wheel does."""
    compileall.compile_dir(ZOO.parent / "src", quiet=1)


def _start(command: Command, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, env={**os.environ, **env}, stdout=quiet, stderr=quiet)


def _finish(process: subprocess.Popen[bytes], code: int) -> None:
    if process.wait() != code:
        sys.exit(f"{process.args} exited with {process.returncode}")


def seconds(command: Command, code: int = 0, env: Mapping[str, str] = {}) -> float:
    began = time.perf_counter()
    _finish(_start(command, env), code)
    return time.perf_counter() - began


def side_by_side(rounds: int, *timers: Callable[[], float]) -> list[float]:
    """The median of each. They take turns, after a round that warms every cache."""
    times = [[timer() for timer in timers] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def _own_processes(process: psutil.Process) -> list[psutil.Process]:
    """Everything down to bubblewrap, which the chamber knows as `init`. Below that is the artifact."""
    below = [child for child in process.children() if process.name() != "init" or child.name() == "init"]
    return [process, *(one for child in below for one in _own_processes(child))]


def peak_megabytes(command: Command, code: int = 0) -> float:
    """The largest sampled sum of resident sizes, with each shared page counted once."""
    scan, peak = _start(command, {}), 0
    while scan.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(one.memory_full_info().pss for one in _own_processes(psutil.Process(scan.pid))))
        time.sleep(0.005)
    _finish(scan, code)
    return peak / 1e6
