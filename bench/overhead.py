"""Times whole scans of published servers beside the same starts and calls with no sensors.

Usage: overhead.py [TARGET ...]

The bare side is a chamber whose tracer is a script that only starts the program. In it, the frames of each session of
a scan are sent again, one session after another, with no wait but for the answers and the exit. Only the scan's side
includes intake and the install, so the time before its first start is shown too.
"""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from unittest import mock

from measuring import FUMEHOOD, compile_source, side_by_side

import fumehood
from fumehood.chamber.connection import Chamber, Program
from fumehood.exercise.run import Run
from fumehood.model.events import Event, Frame, SessionStarted
from fumehood.model.plan import Sessions
from fumehood.store import Store

TARGETS = (
    "npm:@modelcontextprotocol/server-memory@2026.8.31",
    "npm:@modelcontextprotocol/server-github@2025.4.8",
    "npm:@playwright/mcp@0.0.86",
    "pypi:mcp-server-time==2026.10.19",
    "pypi:mcp-server-fetch==2026.10.24",
    "pypi:awslabs-aws-documentation-mcp-server==1.2.3",
)
NO_TRACER = '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done\nshift\nexec "$@"\n'
ROUNDS, ANSWER_SECONDS, EXIT_SECONDS, MOST = 3, 20, 0.5, 1.5


def ids(lines: Iterable[str | bytes | bytearray]) -> set[str]:
    found = set()
    for line in lines:
        with contextlib.suppress(ValueError, KeyError, TypeError):
            message = json.loads(line)
            found.add(f"{'method' in message} {message['id']}")
    return found


def replay(run: Run, step: Sessions, events: Iterable[Event]) -> None:
    heard: set[str] = set()

    def has_heard(program: Program, awaited: set[str]) -> bool:
        *lines, program.stdout = program.stdout.split(b"\n")
        heard.update(ids(lines))
        return awaited <= heard

    fill, program = run.kit.fill, None
    launch = [*map(fill, step.server.command)], run.variables(step.server, step.server.env), fill(step.server.cwd)
    for what in (event.what for event in events):
        if isinstance(what, SessionStarted):
            program = run.chamber.spawn(*launch)
        elif isinstance(what, Frame) and program and what.sender == "client":
            program.write(f"{what.text}\n".encode())
        elif isinstance(what, Frame) and program:
            answered = partial(has_heard, program, ids([what.text]))
            if not run.chamber.wait_for(answered, ANSWER_SECONDS):
                sys.exit(f"with no sensors, it never sent {what.text[:200]}")
    if program:
        program.close_input()
        if not program.wait(EXIT_SECONDS):
            program.kill()


def bare(target: str, scans: list[str], tools: Path) -> float:
    """An ordinary scan from the same seed, up to its first session."""
    evidence, times, opened = Store().evidence(scans[-1]), [], Chamber.open

    def open_blind(*arguments: object, **more: object) -> None:
        with contextlib.suppress(fumehood.ChamberError):  # It complains that its tracer sees nothing.
            opened(*arguments, **more)

    def sessions(run: Run, step: Sessions) -> None:
        began = time.perf_counter()
        for _, events in itertools.groupby(evidence.events, lambda event: (event.run, event.session)):
            replay(run, step, events)
        times.append(time.perf_counter() - began)
        raise fumehood.CancelledError

    with (
        mock.patch.dict(os.environ, PATH=f"{tools}:{os.environ['PATH']}"),
        mock.patch("fumehood.investigate.gather.token_hex", return_value=evidence.plans[0].seed),
        mock.patch("fumehood.exercise.runner.try_server", sessions),
        mock.patch.object(Chamber, "open", open_blind),
        contextlib.suppress(fumehood.CancelledError),
    ):
        fumehood.scan(target, chamber="bwrap")
    return times[0]


def whole(target: str, scans: list[str]) -> float:
    began = time.perf_counter()
    done = subprocess.run([FUMEHOOD, "scan", target, "--format", "json"], capture_output=True, check=True)
    scans.append(json.loads(done.stdout)["id"])
    return time.perf_counter() - began


def main(targets: Iterable[str], tools: Path) -> int:
    compile_source()
    tools.chmod(0o755)
    (tools / "strace").write_text(NO_TRACER)
    (tools / "strace").chmod(0o755)
    ratios = []
    for target in targets:
        scans: list[str] = []
        ours, theirs = side_by_side(ROUNDS, partial(whole, target, scans), partial(bare, target, scans, tools))
        starts = [one.seconds for one in Store().evidence(scans[-1]).events if isinstance(one.what, SessionStarted)]
        ratios.append(ours / theirs)
        times = f"{ours:.1f} s, {ratios[-1]:.2f}x {theirs:.1f} s; {min(starts):.1f} s before the first"
        print(f"{target}: {len(starts)} starts; {times}", flush=True)
    return int(max(ratios) > MOST)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        sys.exit(main(sys.argv[1:] or TARGETS, Path(folder)))
