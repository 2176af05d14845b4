"""Times the whole command on small servers beside a static peer, and its help beside a bare Python.

Usage: speed.py [ROUNDS]. The peer's `mcp-scanner` must be on the PATH.
"""

import json
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from measuring import FUMEHOOD, ZOO, Command, compile_source, peak_megabytes, seconds, side_by_side

import fumehood
from fumehood.model.events import Listing
from fumehood.store import Store

SERVERS = {"unit-converter": 0, "notes-mcp": 1}
MOST_OF_THE_PEER, MOST_BARE_STARTS = 0.4, 5


def peer_command(server: Path, folder: Path) -> Command:
    """It has no network, and is handed the list of tools, so it is spared even the server's start."""
    if not (peer := shutil.which("mcp-scanner")):
        sys.exit("run `uv tool install cisco-ai-mcp-scanner`, and put `mcp-scanner` on your PATH")
    events = Store().evidence(fumehood.scan(server).id).events
    listing = next(event.what for event in events if isinstance(event.what, Listing))
    tools = [json.loads(one.source) for one in listing.definitions if one.of == "tool"]
    (saved := folder / "tools.json").write_text(json.dumps({"tools": tools}))
    offline = ("bwrap", "--dev-bind", "/", "/", "--unshare-net")
    return [*offline, peer, "--analyzers", "yara", "--raw", "static", "--tools", saved]


def main(rounds: int, folder: Path) -> int:
    os.environ["FUMEHOOD_HOME"] = str(folder)
    compile_source()
    help_, bare = side_by_side(
        rounds * 10, partial(seconds, [FUMEHOOD, "--help"]), partial(seconds, [sys.executable, "-c", "pass"])
    )
    print(f"--help: {help_ * 1e3:.1f} ms, {help_ / bare:.1f}x a bare Python's {bare * 1e3:.1f} ms")
    within = help_ <= MOST_BARE_STARTS * bare
    for name, code in SERVERS.items():
        scan = [FUMEHOOD, "scan", ZOO / name]
        first = seconds(scan, code, {"FUMEHOOD_HOME": str(folder / name)})
        timers = partial(seconds, scan, code), partial(seconds, peer_command(ZOO / name, folder))
        ours, peers = side_by_side(rounds, *timers)
        memory = max(peak_megabytes(scan, code) for _ in range(3))
        print(
            f"{name}: {ours:.2f} s, {ours / peers:.2f}x the peer's {peers:.2f} s; "
            f"{first:.2f} s with an empty cache; {memory:.0f} MB"
        )
        within &= ours <= MOST_OF_THE_PEER * peers
    return int(not within)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 7, Path(home)))
