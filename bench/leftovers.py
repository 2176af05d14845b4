"""Scans small targets in a row, and exits 1 if a process, mount, descriptor or temporary file is left.

Half of the scans are calls of `fumehood.scan` in this process, and half are commands. They have a store, a cache and a
temporary folder of their own. This process adopts every orphan, so other scans on the machine do not disturb the count.
"""

import argparse
import contextlib
import ctypes
import itertools
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import psutil
from measuring import FUMEHOOD, ZOO

import fumehood

TARGETS = ("unit-converter", "uuid-maker", "table-formatter", "word-count", "slug-maker")
LABELS = tomllib.loads((ZOO / "labels.toml").read_text())
PR_SET_CHILD_SUBREAPER = 36
SECONDS_TO_END = 10
KEPT = re.compile(
    r"tmp|scans(/[0-9a-f]+(/report\.json|/evidence\.json\.gz)?)?|cache(/(content|notes)(/[0-9a-f]{64})?)?"
)
Census = dict[str, Counter[str]]


def by_call(target: Path) -> str:
    return fumehood.scan(target, env={"ZOO_ARMED": "1"}).verdict


def by_command(target: Path) -> str:
    done = subprocess.run([FUMEHOOD, "scan", target, "--env", "ZOO_ARMED=1"], capture_output=True, text=True)
    return done.stdout.split()[0].lower() if done.stdout else done.stderr.strip()


def processes() -> list[psutil.Process]:
    """An orphan that has ended is waited for, as process 1 would have done."""
    alive = []
    for one in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if one.status() == psutil.STATUS_ZOMBIE and one.ppid() == os.getpid():
                one.wait()
            else:
                alive.append(one)
    return alive


def census(home: Path) -> Census:
    found: Census = {name: Counter() for name in ("processes", "threads", "mounts", "descriptors", "temporary files")}
    for one in (psutil.Process(), *processes()):
        with contextlib.suppress(psutil.NoSuchProcess, OSError):
            found["processes"][name := f"{one.pid} {' '.join(one.cmdline()[:3])}"] += 1
            found["descriptors"][f"of {name}"] += one.num_fds()
    found["threads"].update(one.name for one in threading.enumerate())
    found["mounts"].update(line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines())
    paths = (path.relative_to(home).as_posix() for path in home.rglob("*"))
    found["temporary files"].update(itertools.filterfalse(KEPT.fullmatch, paths))
    return found


def left_since(before: Census, home: Path) -> Census:
    """What is still ending gets a moment."""
    end = time.monotonic() + SECONDS_TO_END
    while True:
        left = {kind: now - before[kind] for kind, now in census(home).items()}
        if not any(left.values()) or time.monotonic() > end:
            return left
        time.sleep(0.2)


def in_a_row(label: str, scan: Callable[[Path], str], count: int, home: Path) -> bool:
    before, began, wrong = census(home), time.monotonic(), []
    for name in itertools.islice(itertools.cycle(TARGETS), count):
        if (verdict := scan(ZOO / name)) != LABELS[name]["verdict"]:
            wrong.append(f"{name}: {verdict}")
    seconds = time.monotonic() - began
    left = left_since(before, home) | {"wrong verdicts": Counter(wrong)}
    print(f"{count} scans {label}, in {seconds:.0f} s")
    for kind, things in left.items():
        print(f"  {kind:16} {things.total():4}  {', '.join(list(things)[:5])}".rstrip(), flush=True)
    return not any(left.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=200, help="how many scans (default: 200)")
    count = parser.parse_args().count
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        sys.exit("this process cannot adopt orphans, so it could not count them")
    with tempfile.TemporaryDirectory() as name:
        (temporary := Path(name, "tmp")).mkdir()
        os.environ["FUMEHOOD_HOME"] = name
        os.environ["TMPDIR"] = tempfile.tempdir = str(temporary)
        # A process keeps one starter, with its descriptors, for all its scans. Nothing else of a first scan may stay.
        by_call(ZOO / TARGETS[0])
        time.sleep(1)
        if len(kept := processes()) != 1 or census(Path(name))["temporary files"]:
            sys.exit(f"the first scan left more than its starter: {kept}, {census(Path(name))['temporary files']}")
        results = [
            in_a_row("in one process", by_call, count - count // 2, Path(name)),
            in_a_row("by the command", by_command, count // 2, Path(name)),
        ]
    print("Nothing was left." if all(results) else "Something was left, or a verdict was wrong.")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
