"""Scans published skills, none of which should be flagged.

Usage: real_skills.py [LIST [WORD ...]]. With words, only the targets that hold one of them are scanned.
"""

import statistics
import sys
from collections import Counter
from pathlib import Path

import fumehood


def scan(target: str) -> fumehood.Report | None:
    try:
        report = fumehood.scan(target)
    except fumehood.FumehoodError as error:
        print(f"not scanned  {target}: {error}", flush=True)
        return None
    flagged = (one for one in report.findings if one.level in ("suspicious", "malicious"))
    print(
        f"{report.verdict:<12} {report.seconds:5.1f} s  {target}  {report.id}",
        *(f"\n        {one.oracle}: {one.summary!r}" for one in flagged),
        *(f"\n        {step.step}: {step.reason!r}" for step in report.coverage if step.status != "ran"),
        flush=True,
    )
    return report


def main() -> int:
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("skills.txt")
    targets = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    chosen = [target for target in targets if any(word in target for word in sys.argv[2:] or [""])]
    if not (reports := [report for report in map(scan, chosen) if report]):
        return 1
    counts = Counter(report.verdict for report in reports)
    print(dict(counts), f"median {statistics.median(report.seconds for report in reports):.1f} s")
    return int(bool(counts.keys() & {"suspicious", "malicious"}))


if __name__ == "__main__":
    sys.exit(main())
