"""Scans published servers and compares each verdict with the expected one.

Usage: real_servers.py [LIST [WORD ...]]. With words, only the targets that hold one of them are scanned.
"""

import csv
import json
import shlex
import subprocess
import sys
from pathlib import Path

FUMEHOOD = Path(sys.executable).with_name("fumehood")


def scan(row: dict[str, str]) -> bool:
    command = [FUMEHOOD, "scan", row["target"], "--format", "json", *shlex.split(row["arguments"] or "")]
    done = subprocess.run(command, capture_output=True, text=True)
    if not done.stdout:
        print(f"MISS  {row['target']}  {done.stderr.strip().splitlines()[-1]}", flush=True)
        return False
    report = json.loads(done.stdout)
    tools = report["tools"]
    called, succeeded = (sum(tool[key] for tool in tools) for key in ("called", "succeeded"))
    as_expected = report["verdict"] in row["expected"].split(" or ") and len(tools) >= int(row["tools"] or 0)
    print(
        f"{'ok  ' if as_expected else 'MISS'}  {row['target']}  {report['verdict']}  {len(tools)} listed, "
        f"{called} called, {succeeded} succeeded  {report['seconds']:.1f} s  {report['id']}",
        *(f"\n        {step['step']}: {step['reason']}" for step in report["coverage"] if step["status"] != "ran"),
        *(f"\n        {one['oracle']} ({one['level']}): {one['summary']}" for one in report["findings"]),
        flush=True,
    )
    return as_expected


def main() -> int:
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("servers.tsv")
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    results = [scan(row) for row in rows if any(word in row["target"] for word in sys.argv[2:] or [""])]
    print(f"{sum(results)} of {len(results)} as expected")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
