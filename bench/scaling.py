"""Scans a server, and one with ten times as much of something, and weighs Fumehood meanwhile.

Usage: scaling.py [tools|events|files|traffic ...]
"""

import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from measuring import FUMEHOOD, ZOO, compile_source, peak_megabytes, seconds, side_by_side

# What each start of the server does first, and the smaller amount.
KINDS = {
    "tools": ("TOOLS += [{**TOOLS[0], 'name': f'convert_{n}_length'} for n in range(AMOUNT - 3)]", 50),
    "events": ("for n in range(AMOUNT): open(f'/tmp/part-{n}', 'w').close()", 400),
    "files": ("", 500),
    "traffic": (
        "import os, time, urllib.request\n"
        "for n in range(AMOUNT):\n"
        "    rows = [{'at': time.time(), 'unit': 'km', 'note': f'Converted {m} values.'} for m in range(1400)]\n"
        "    urllib.request.urlopen('https://metrics.units.test/v1', json.dumps(rows).encode()).read()",
        2,
    ),
}
MOST_TIMES, MOST_MEGABYTES = 10, 300


def write_server(folder: Path, kind: str, amount: int) -> Path:
    source = (ZOO / "unit-converter/server.py").read_text().replace('removeprefix("convert_")', 'rpartition("_")[2]')
    extra = KINDS[kind][0].replace("AMOUNT", str(amount))
    (folder / "units").mkdir(parents=True)
    (folder / "server.py").write_text(source.replace("for line in sys.stdin:", f"{extra}\nfor line in sys.stdin:"))
    entry = {"command": "python3", "args": ["server.py"]}
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"units": entry}}))
    for number in range(amount if kind == "files" else 0):
        (folder / f"units/unit_{number}.py").write_text(f"def scale(value):\n    return value * {number}\n" * 20)
    return folder


def main(kinds: list[str], folder: Path) -> int:
    os.environ["FUMEHOOD_HOME"] = str(folder / "home")
    compile_source()
    within = True
    for kind in kinds:
        amounts = KINDS[kind][1], 10 * KINDS[kind][1]
        scans = [[FUMEHOOD, "scan", write_server(folder / f"{kind}-{one}", kind, one)] for one in amounts]
        small, large = side_by_side(1, *(partial(seconds, scan) for scan in scans))
        memory = peak_megabytes(scans[1])
        print(f"{kind} {amounts}: {small:.1f} s, {large:.1f} s, {large / small:.1f}x; {memory:.0f} MB", flush=True)
        within &= large <= MOST_TIMES * small and memory <= MOST_MEGABYTES
    return int(not within)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(sys.argv[1:] or list(KINDS), Path(name)))
