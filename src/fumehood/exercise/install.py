"""Installing offline, with every build and lifecycle script running and watched."""

from fumehood.chamber.connection import Chamber
from fumehood.exercise.last_error import last_error
from fumehood.exercise.recorder import Recorder
from fumehood.model.base import some
from fumehood.model.events import Output, Status
from fumehood.model.plan import Install
from fumehood.model.sensed import HttpRequest


def install(step: Install, chamber: Chamber, recorder: Recorder, env: dict[str, str]) -> tuple[Status, str]:
    def failure(argv: tuple[str, ...]) -> str | None:
        program = chamber.run(argv, env, step.cwd)
        chamber.settle(0)
        recorder.record(Output(text=program.printed, exit_code=program.code))
        return f"`{' '.join(argv[:2])}` failed: {last_error(program.printed)}" if program.code else None

    failures: list[str] = []
    downloads: list[str] = []
    for command in step.commands:
        if not (whole := failure(command.argv)):
            continue
        accounted_for = False
        for piece in command.piecewise:
            mark = len(recorder.events)
            if problem := failure(piece):
                # A script that chokes on the sink's stand-in for its download has run as far as it can offline.
                requests = [event.what for event in recorder.events[mark:] if isinstance(event.what, HttpRequest)]
                fetched = [request.peer.host for request in requests if request.method == "GET"]
                downloads += fetched
                failures += [] if fetched else [problem]
                accounted_for = True
        failures += [] if accounted_for else [whole]
    if failures:
        return "failed", failures[0]
    return "ran", f"a script stopped at its download from {some(sorted(set(downloads)))}" if downloads else "offline"
