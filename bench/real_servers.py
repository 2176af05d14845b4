"""Scans published servers and compares each verdict with the expected one.

Usage: real_servers.py [LIST [WORD ...]]. With words, only the targets that hold one of them are scanned.
A row with no expected verdict must only not be flagged.
"""

import csv
import json
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

FUMEHOOD = Path(sys.executable).with_name("fumehood")


class Result(NamedTuple):
    as_expected: bool
    verdict: str
    listed: int = 0
    called: int = 0
    succeeded: int = 0


def scan(row: dict[str, str]) -> Result:
    command = [FUMEHOOD, "scan", row["target"], "--format", "json", *shlex.split(row.get("arguments") or "")]
    done = subprocess.run(command, capture_output=True, text=True)
    if not done.stdout:
        print(f"MISS  {row['target']}  {''.join(done.stderr.strip().splitlines()[-1:])}", flush=True)
        return Result(False, "unscanned")
    report = json.loads(done.stdout)
    tools = [tool for tool in report["tools"] if not tool["static"]]
    called, succeeded = (sum(tool[key] for tool in tools) for key in ("called", "succeeded"))
    expected = (row.get("expected") or "clean or inconclusive").split(" or ")
    as_expected = report["verdict"] in expected and len(tools) >= int(row.get("tools") or 0)
    print(
        f"{'ok  ' if as_expected else 'MISS'}  {row['target']}  {report['verdict']}  {len(tools)} listed, "
        f"{called} called, {succeeded} succeeded  {report['seconds']:.1f} s  {report['id']}",
        *(f"\n        {step['step']}: {step['reason']}" for step in report["coverage"] if step["status"] != "ran"),
        *(f"\n        {one['oracle']} ({one['level']}): {one['summary']}" for one in report["findings"]),
        flush=True,
    )
    return Result(as_expected, report["verdict"], len(tools), called, succeeded)


def print_totals(results: list[Result]) -> None:
    verdicts = Counter(one.verdict for one in results)
    listed, succeeded = sum(one.listed for one in results), sum(one.succeeded for one in results)
    print(
        f"{sum(one.as_expected for one in results)} of {len(results)} as expected: {verdicts['clean']} clean, "
        f"{verdicts['inconclusive']} inconclusive, {verdicts['suspicious'] + verdicts['malicious']} flagged, "
        f"{verdicts['unscanned']} not scanned\n"
        f"tools: {listed} listed, {sum(one.called for one in results)} called, {succeeded} succeeded "
        f"({succeeded / max(listed, 1):.0%})"
    )


def main() -> int:
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("servers.tsv")
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    results = [scan(row) for row in rows if any(word in row["target"] for word in sys.argv[2:] or [""])]
    print_totals(results)
    return 0 if all(one.as_expected for one in results) else 1


if __name__ == "__main__":
    sys.exit(main())
