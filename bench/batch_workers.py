"""Times one batch on a cluster of one worker, and of two. Each worker, with its chambers, is pinned to one core.

The client and the scheduler are not pinned, so on a machine with two cores they compete with the two workers.

Usage: batch_workers.py [TARGETS]
"""

import contextlib
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import psutil
from batch_rig import make_keys, running, write_targets

LEAST_SPEED_UP = 1.6


def seconds(folder: Path, count: int, cores: list[int]) -> tuple[float, float]:
    """The whole command's time, and the scheduler's processor time during it."""
    listed, keys = write_targets(folder / "targets", count), ("--tls", make_keys(folder / "keys"))
    with contextlib.ExitStack() as stack:
        scheduler = stack.enter_context(running(folder / "scheduler", ("scheduler", "127.0.0.1:0", *keys)))
        scheduler.wait_for("listening on")
        address = re.findall(r"tls://\S+", scheduler.said())[0]
        for core in cores:
            words, pinned = ("worker", address, *keys, "--jobs", 1), ("taskset", "--cpu-list", str(core))
            stack.enter_context(running(folder / f"worker-{core}", words, pinned)).wait_for("joined")
        used = psutil.Process(scheduler.pid).cpu_times
        began, before = time.perf_counter(), sum(used()[:2])
        words = ("batch", listed, "--output", folder / "out", "--scheduler", address, *keys)
        stack.enter_context(running(folder / "client", words)).finish(count)
        return time.perf_counter() - began, sum(used()[:2]) - before


def main() -> int:
    count, cores = int(sys.argv[1]) if sys.argv[1:] else 200, sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("this needs two cores")
    print("| workers | seconds | seconds a target | the scheduler's processor time a target, ms |\n|---|---|---|---|")
    times = []
    for workers in (1, 2):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            took, scheduling = seconds(Path(folder), count, cores[:workers])
        print(f"| {workers} | {took:.1f} | {took / count:.2f} | {1000 * scheduling / count:.0f} |", flush=True)
        times.append(took)
    print(f"\nTwo workers are {times[0] / times[1]:.2f} times as fast on {count} targets (at least {LEAST_SPEED_UP}).")
    return times[0] / times[1] < LEAST_SPEED_UP


if __name__ == "__main__":
    sys.exit(main())
