"""Fuzzes Fumehood's own parsers with atheris, one after another. No input is ever run as a program.

A failure is any exception but Fumehood's own clear errors, a hang, time that grows faster than the input, or too much
memory. The smallest input for each kind is kept in .fuzz_cache/TARGET/failures, beside the corpus for the next run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from fuzzing.targets import TARGETS

BENCH = Path(__file__).resolve().parent


def fuzz(name: str, seconds: int, folder: Path) -> bool:
    """Prints a line, and one more for each kind of failure. libFuzzer never returns, so it gets a process."""
    folder.mkdir(parents=True, exist_ok=True)
    (tally := folder / "tally.json").unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as home, (folder / "log").open("wb") as log:
        code = subprocess.call(
            [sys.executable, "-s", "-m", "fuzzing.engine", name, str(seconds), str(folder)],
            env={"HOME": home, "PATH": os.defpath, "PYTHONPATH": str(BENCH)},
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    counts = json.loads(tally.read_text()) if tally.exists() else {"executions": 0, "cpu": 0, "failures": {}}
    failures = counts["failures"] | ({f"the fuzzer died with code {code}": str(folder / "log")} if code else {})
    print(f"{name:<16}{counts['executions']:>11,}{seconds:>9}{counts['cpu']:>7.0f}{len(failures):>10}", flush=True)
    for kind, path in failures.items():
        print(f"    {kind}: {path}", flush=True)
    return not failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"all, unless given: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=45, help="for each target")
    parser.add_argument("--folder", type=Path, default=BENCH.parent / ".fuzz_cache", help="for corpora and failures")
    given = parser.parse_args()
    if unknown := set(given.targets) - TARGETS.keys():
        parser.error(f"there is no target {min(unknown)}: choose from {', '.join(TARGETS)}")
    if given.seconds < 1:
        parser.error("--seconds must be at least 1")
    print(f"{'target':<16}{'executions':>11}{'seconds':>9}{'cpu':>7}{'failures':>10}", flush=True)
    passed = [fuzz(name, given.seconds, given.folder.resolve() / name) for name in given.targets or TARGETS]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
