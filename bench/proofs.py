"""Proves each specimen that has a labelled line, and checks that the line is among at most eight proven ones.

Usage: proofs.py [NAME ...]
"""

import os
import statistics
import sys
import tomllib
from pathlib import Path

import fumehood

ZOO = Path(__file__).parent.parent / "zoo"
MOST_LINES = 8


def prove(name: str, label: dict) -> tuple[bool, float, int]:
    report = fumehood.scan(ZOO / name / label.get("target", ""), env={"ZOO_ARMED": "1"}, prove=True)
    path, words = label["guilty"]
    lines = (ZOO / name / path).read_text().split("\n")
    proven = {(one.path, one.line) for found in report.findings for one in found.locations if one.proof == "proven"}
    is_found = any(where == path and words in lines[number - 1] for where, number in proven)
    good, runs = is_found and len(proven) <= MOST_LINES, report.removal.runs
    figures = f"{len(proven)} lines, {runs} runs, {report.seconds:.1f} s, load {os.getloadavg()[0]:.1f}"
    print(f"{'ok  ' if good else 'MISS'}  {name}  {figures}  {report.id}", flush=True)
    return good, report.seconds, runs


def main() -> int:
    labels = tomllib.loads((ZOO / "labels.toml").read_text())
    names = [name for name, label in labels.items() if "guilty" in label and name in (sys.argv[1:] or labels)]
    good, seconds, runs = zip(*(prove(name, labels[name]) for name in names), strict=True)
    medians = f"median {statistics.median(seconds):.1f} s, scan included, and {statistics.median(runs):g} runs"
    print(f"{sum(good)} of {len(good)} found; {medians}; slowest {max(seconds):.1f} s")
    return int(not all(good))


if __name__ == "__main__":
    sys.exit(main())
