"""Times the start of each kind of chamber, or compares their verdicts on the zoo with bubblewrap's.

Usage: chambers.py start KIND...
       chambers.py wasi KIND...
       chambers.py zoo KIND [NAME ...]
"""

import statistics
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import fumehood
from fumehood.chamber.connection import Chamber
from fumehood.chamber.drivers import choose_driver
from fumehood.host.deadline import Deadline
from fumehood.host.programs import Host
from fumehood.model.bait import Person
from fumehood.model.report import at_least

ZOO = Path(__file__).parent.parent / "zoo"
STARTS = 7
# One function, exported as `_start`, that does nothing.
EMPTY_MODULE = b"\0asm\1\0\0\0\1\4\1\x60\0\0\3\2\1\0\7\n\1\6_start\0\0\n\4\1\2\0\x0b"


def time_starts(kinds: list[str]) -> int:
    """From nothing to the end of a first traced program, with the image already built."""
    for driver in (choose_driver(kind, Host()) for kind in kinds):
        seconds = []
        for _ in range(STARTS):
            began = time.monotonic()
            with Chamber(driver, Deadline(120)) as chamber:
                chamber.open(Person.bare("user", "host"))
                seconds.append(time.monotonic() - began)
        print(f"{driver.name}: median {statistics.median(seconds):.2f} s of {STARTS}", flush=True)
    return 0


def time_modules(kinds: list[str]) -> int:
    """A whole scan of an empty module, which starts wasmtime once in each world."""
    with tempfile.TemporaryDirectory() as folder:
        (module := Path(folder, "empty.wasm")).write_bytes(EMPTY_MODULE)
        for kind in kinds:
            reports = [fumehood.scan(module, chamber=kind) for _ in range(STARTS)]
            seconds = statistics.median(report.seconds for report in reports)
            print(
                f"{kind}: median {seconds:.2f} s of {STARTS}, { ({report.verdict for report in reports}) }", flush=True
            )
    return 0


def conclusions(report: fumehood.Report) -> tuple[str, set[str]]:
    return report.verdict, {one.oracle for one in report.findings if at_least(one.level, "exposure")}


def compare_verdicts(kind: str, names: list[str]) -> int:
    labels, equal, ratios = tomllib.loads((ZOO / "labels.toml").read_text()), [], []
    for name in names or labels:
        target = ZOO / name / labels[name].get("target", "")
        usual, other = (fumehood.scan(target, env={"ZOO_ARMED": "1"}, chamber=one) for one in ("bwrap", kind))
        equal.append(conclusions(usual) == conclusions(other))
        ratios.append(other.seconds / usual.seconds)
        outcome = "same" if equal[-1] else f"DIFFERS: {conclusions(usual)} {usual.id}, {conclusions(other)} {other.id}"
        print(f"{name}  {usual.seconds:.1f} s, {other.seconds:.1f} s  {outcome}", flush=True)
    print(f"{other.chamber}: {sum(equal)} of {len(equal)} equal, in a median {statistics.median(ratios):.1f}x the time")
    return int(not all(equal))


if __name__ == "__main__":
    what, first, *rest = sys.argv[1:]
    timer = {"start": time_starts, "wasi": time_modules}.get(what)
    sys.exit(timer([first, *rest]) if timer else compare_verdicts(first, rest))
