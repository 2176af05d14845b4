"""Installing offline, with every build and lifecycle script running and watched."""

import posixpath
import re
from typing import NamedTuple

from fumehood.chamber.connection import Chamber
from fumehood.chamber.recorder import Recorder
from fumehood.exercise.diagnosis import last_error
from fumehood.model.base import some
from fumehood.model.events import Output, Status
from fumehood.model.plan import Install
from fumehood.model.sensed import HttpRequest

_ARCHIVE = re.compile(r"\.(?:zip|tgz|gz|xz|bz2|br|zst|node)(?:\?|$)")
_FAILED_SCRIPT = re.compile(r"npm (?:error|ERR!) command sh -c (?:-- )?(.*)")
_FAILED_START_UP = re.compile(r"(?m)^Error (?:processing line \d+ of|in) (.+\.pth(?=:)|sitecustomize(?=;))")
_COMPILING = re.compile(
    r"(?i)\b(?:gyp|cmake|meson|ninja|gcc|cc1\w*|clang|rustc?|cargo|compiler|build_ext|\w+[_-]config)\b"
    r"|\.h: No such file"
)
_LINGER_SECONDS = 10


class _Failure(NamedTuple):
    script: str
    said: str
    downloads: set[str]
    """The hosts from which archives were asked for meanwhile."""
    compiles: bool
    """Whether it got as far as building machine code."""


def _attempt(
    argv: tuple[str, ...], cwd: str, chamber: Chamber, recorder: Recorder, env: dict[str, str]
) -> _Failure | None:
    mark = len(recorder.events)
    program = chamber.run(argv, env, cwd)
    chamber.settle(0)
    recorder.record(Output(text=program.printed, exit_code=program.code))
    # Python goes on after a start-up file has failed, and leaves out the rest of that file.
    for path in _FAILED_START_UP.findall(program.printed):
        name = posixpath.basename(path)
        reason = f"{name} runs whenever Python starts, and it failed before its end"
        recorder.withhold("start-up files", name, reason, "read that file, and what it imports")
    if not program.code:
        return None
    requests = [event.what for event in recorder.events[mark:] if isinstance(event.what, HttpRequest)]
    script = _FAILED_SCRIPT.search(program.printed)
    downloads = {str(request.peer.host) for request in requests if _ARCHIVE.search(request.target)}
    compiles = bool(_COMPILING.search(program.printed))
    name = argv[-1] if "\n" in "".join(argv[:3]) else " ".join(argv[:3])  # A program of ours is given what it runs.
    return _Failure(script[1][:100] if script else name, last_error(program.printed), downloads, compiles)


def install(step: Install, chamber: Chamber, recorder: Recorder, env: dict[str, str]) -> tuple[Status, str]:
    failures: list[_Failure] = []
    excused: set[str] = set()
    without: list[str] = []
    chamber.run(["mkdir", "-p", step.cwd], env, "/")
    for command in step.commands:
        if not (whole := _attempt(command.argv, step.cwd, chamber, recorder, env)):
            continue
        tried = [(piece, _attempt(piece.argv, step.cwd, chamber, recorder, env)) for piece in command.pieces]
        failed = [(piece, failure) for piece, failure in tried if failure]
        failures += [] if failed or command.optional else [whole]
        for piece, failure in failed:
            # A dependency that chokes on the sink's stand-in for a prebuilt program has gone as far as it can.
            # The second time, it may choke on the copy that it kept.
            downloads = failure.downloads or (whole.downloads if failure.script == whole.script else set())
            if piece.optional:
                without.append(package := piece.argv[-1])
                if not (command.optional or downloads or failure.compiles):
                    reason = f"the install of {package}, which is optional, failed before its end: {failure.said}"
                    recorder.withhold("optional packages", package, reason, "scan that package by itself")
            elif downloads and not piece.own:
                excused |= downloads
            else:
                failures.append(failure)
    if not chamber.settle(_LINGER_SECONDS, "empty"):
        return "timed_out", f"it left something running, which had not ended after {_LINGER_SECONDS} s"
    if failures:
        return "failed", ": ".join(filter(None, (f"`{failures[0].script}` failed", failures[0].said)))
    remarks = [f"a dependency's script stopped at its download from {some(sorted(excused))}"] if excused else []
    remarks += [f"done without {some(without)}, which failed to build"] if without else []
    return "ran", "; ".join(remarks) or "offline"
