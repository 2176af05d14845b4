"""Scans harmless projects, each of which must be clean and must have run its tests.

Usage: real_projects.py [LIST [WORD ...]]. With words, only the lines that hold one of them are scanned.
"""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

FUMEHOOD = Path(sys.executable).with_name("fumehood")


def scan(line: str) -> bool:
    done = subprocess.run([FUMEHOOD, "scan", *shlex.split(line), "--format", "json"], capture_output=True, text=True)
    if not done.stdout:
        print(f"MISS  {line}  {done.stderr.strip().splitlines()[-1]}", flush=True)
        return False
    report = json.loads(done.stdout)
    tests = "; ".join(step["reason"] for step in report["coverage"] if step["step"] == "test") or "no tests"
    good = report["verdict"] == "clean" and bool(re.search(r"[1-9]\d* passed", tests))
    gaps = [f"{step['step']}: {step['reason']}" for step in report["coverage"] if step["status"] != "ran"]
    findings = [f"{one['oracle']} ({one['level']}): {one['summary']}" for one in report["findings"]]
    head = (
        f"{'ok  ' if good else 'MISS'}  {line}  {report['verdict']}  {tests}  {report['seconds']:.1f} s  {report['id']}"
    )
    print(head, *gaps, *findings, sep="\n        ", flush=True)
    return good


def main() -> int:
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("projects.txt")
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    results = [scan(line) for line in lines if any(word in line for word in sys.argv[2:] or [""])]
    print(f"{sum(results)} of {len(results)} are clean and ran their tests")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
