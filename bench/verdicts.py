"""Scans each artifact in a folder through the installed command, with default settings, and counts the verdicts.

Usage: verdicts.py FOLDER [RESULTS.jsonl]. Only the counts are printed, so that a set can stay unread.
"""

import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from measuring import FUMEHOOD


def scan(path: Path) -> dict[str, Any]:
    done = subprocess.run([FUMEHOOD, "scan", "--format", "json", path], capture_output=True, text=True)
    if not done.stdout:
        return {"name": path.name, "verdict": "error", "flags": [], "gaps": [done.stderr[-300:]]}
    report = json.loads(done.stdout)
    flagged = (one for one in report["findings"] if one["level"] in ("suspicious", "malicious"))
    missed = (one for one in report["coverage"] if one["status"] != "ran" and not one["advisory"])
    return {
        "name": path.name,
        "id": report["id"],
        "seconds": report["seconds"],
        "verdict": report["verdict"],
        "flags": [f"{one['oracle']}: {one['summary']}" for one in flagged],
        "gaps": [f"{one['step']}: {one['reason']}" for one in missed],
    }


if __name__ == "__main__":
    with ThreadPoolExecutor(3) as pool:
        rows = list(pool.map(scan, sorted(Path(sys.argv[1]).iterdir())))
    for results in sys.argv[2:]:
        Path(results).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    unsure = sum(row["verdict"] == "inconclusive" and "unsure order: " in "".join(row["gaps"]) for row in rows)
    print(f"{len(rows)} scanned: {dict(Counter(row['verdict'] for row in rows))}; with an unsure order: {unsure}")
