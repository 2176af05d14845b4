"""Runs a command under the kernel's cap on memory, and a cap on time. It needs root, and control groups of version 1.

Usage: capped.py GIB MINUTES COMMAND ...

The memory counts every process below the command, the chambers' disks and the page cache. It fails if the command
does, if either cap kills something, or if a process is left.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

SECONDS_TO_END = 10


def members(group: Path) -> list[int]:
    return [*map(int, (group / "cgroup.procs").read_text().split())]


def empty(group: Path) -> int:
    """Returns how many processes did not end by themselves."""
    end = time.monotonic() + SECONDS_TO_END
    while members(group) and time.monotonic() < end:
        time.sleep(0.1)
    left = len(members(group))
    while remaining := members(group):
        for pid in remaining:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.1)
    return left


def main(gib: float, minutes: float, command: list[str]) -> int:
    if not (own := re.search(r":memory:/(.*)", Path("/proc/self/cgroup").read_text())):
        sys.exit(f"use `systemd-run --scope -p MemoryMax={gib:g}G -p RuntimeMaxSec={minutes:g}min` on this machine")
    (group := Path("/sys/fs/cgroup/memory", own[1], f"capped-{os.getpid()}")).mkdir()
    began, code = time.monotonic(), None
    try:
        (group / "memory.limit_in_bytes").write_text(str(int(gib * 2**30)))
        process = subprocess.Popen(["sh", "-c", 'echo $$ > "$0" && exec "$@"', group / "cgroup.procs", *command])
        with contextlib.suppress(subprocess.TimeoutExpired):
            code = process.wait(minutes * 60)
    finally:
        seconds, left = time.monotonic() - began, empty(group)
        peak = int((group / "memory.max_usage_in_bytes").read_text()) / 2**30
        kills = int((group / "memory.oom_control").read_text().split()[-1])
        group.rmdir()
    ending = "out of time" if code is None else f"exit {code}"
    print(f"{ending} after {seconds:.0f} s; at most {peak:.1f} of {gib:g} GiB; {kills} killed for memory, {left} left")
    return int(code != 0 or bool(kills or left))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sys.exit(main(float(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]))
