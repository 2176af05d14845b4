"""Installing offline, with every build and lifecycle script running and watched."""

import re

from fumehood.chamber.connection import Chamber
from fumehood.exercise.last_error import last_error
from fumehood.exercise.recorder import Recorder
from fumehood.model.base import some
from fumehood.model.events import Output, Status
from fumehood.model.plan import Install
from fumehood.model.sensed import HttpRequest

_ARCHIVE = re.compile(r"\.(?:zip|tgz|gz|xz|bz2|br|zst|node)(?:\?|$)")
_FAILED_SCRIPT = re.compile(r"npm (?:error|ERR!) command sh -c (?:-- )?(.*)")
_LINGER_SECONDS = 10


def install(step: Install, chamber: Chamber, recorder: Recorder, env: dict[str, str]) -> tuple[Status, str]:
    def failure(argv: tuple[str, ...]) -> str | None:
        program = chamber.run(argv, env, step.cwd)
        chamber.settle(0)
        recorder.record(Output(text=program.printed, exit_code=program.code))
        script = _FAILED_SCRIPT.search(program.printed)
        name, said = script[1][:100] if script else " ".join(argv[:3]), last_error(program.printed)
        return f"`{name}` failed{f': {said}' if said else ''}" if program.code else None

    failures: list[str] = []
    downloads: list[str] = []
    for command in step.commands:
        if not (whole := failure(command.argv)):
            continue
        accounted_for = False
        for piece in command.pieces:
            mark = len(recorder.events)
            if problem := failure(piece.argv):
                # A dependency that chokes on the sink's stand-in for a prebuilt program has gone as far as it can.
                requests = [event.what for event in recorder.events[mark:] if isinstance(event.what, HttpRequest)]
                fetched = [one.peer.host for one in requests if not piece.own and _ARCHIVE.search(one.target)]
                downloads += fetched
                failures += [] if fetched else [problem]
                accounted_for = True
        failures += [] if accounted_for else [whole]
    if not chamber.settle(_LINGER_SECONDS, "empty"):
        return "timed_out", f"it left something running, which had not ended after {_LINGER_SECONDS} s"
    if failures:
        return "failed", failures[0]
    return (
        "ran",
        f"a dependency's script stopped at its download from {some(sorted(set(downloads)))}"
        if downloads
        else "offline",
    )
