"""Weighs one batch of small targets from start to end, to show that its memory does not grow with the list.

Usage: batch_memory.py [TARGETS]
"""

import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from batch_rig import reports, running, write_targets

PARTS, MOST_GROWTH = 5, 1.1


def megabytes(batch: psutil.Process) -> tuple[float, float]:
    """Of the command itself, and of all its processes. A shared page counts once."""
    everything = 0
    for one in (batch, *batch.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            everything += one.memory_full_info().pss
    return batch.memory_info().rss / 1e6, everything / 1e6


def main() -> int:
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    samples: list[list[tuple[float, float]]] = [[] for _ in range(PARTS)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        words = ("batch", write_targets(folder / "targets", count), "--output", folder / "out", "--jobs", 2)
        began = time.perf_counter()
        with running(folder / "home", words) as batch:
            while batch.poll() is None:
                if 0 < (done := len(reports(folder / "out"))) < count:
                    samples[done * PARTS // count].append(megabytes(psutil.Process(batch.pid)))
                time.sleep(min(1, count / 200))
            batch.finish(count)
        first, began = time.perf_counter() - began, time.perf_counter()
        with running(folder / "home", words) as batch:
            batch.finish(count)
        again = time.perf_counter() - began
        kept = [*(folder / "out").iterdir(), *(folder / "home/scans").glob("*/*")]
        disk = sum(path.stat().st_size for path in kept)
    if not all(samples):
        sys.exit("too few samples: give more targets")

    print("| targets done | the command, median MB | all processes, median MB | all processes, peak MB |")
    print("|---|---|---|---|")
    medians = [[statistics.median(column) for column in zip(*part, strict=True)] for part in samples]
    for number, (own, everything) in enumerate(medians):
        peak = max(one for _, one in samples[number])
        print(f"| to {count * (number + 1) // PARTS} | {own:.0f} | {everything:.0f} | {peak:.0f} |")
    growth = [last / early for early, last in zip(medians[0], medians[-1], strict=True)]
    print(f"\nLast fifth to first: {growth[0]:.2f} for the command, {growth[1]:.2f} in all (at most {MOST_GROWTH}).")
    print(f"{count} targets in {first:.0f} s, {disk / count / 1e3:.0f} kB of disk each. Run again: {again:.1f} s.")
    return max(growth) > MOST_GROWTH


if __name__ == "__main__":
    sys.exit(main())
