"""What keeps a file from starting in this chamber, found out before it is tried."""

from fumehood.exercise.run import Run
from fumehood.model.parts import Part


def why_it_cannot_start(run: Run, part: Part) -> str | None:
    """For a compiled file. The kernel would only say that there is no such file, or hand it to a shell."""
    if not (binary := part.binary):
        return None
    if reason := binary.why_not_on(run.chamber.platform.machine):
        return reason
    if binary.loader and not holds(run, '[ -x "$0" ]', binary.loader):
        return f"its loader, {binary.loader}, is not in the chamber: it was built for another C library or distribution"
    return None


def holds(run: Run, test: str, path: str) -> bool:
    """`test` is a line of shell about the path `$0`."""
    program = run.chamber.spawn(["/bin/sh", "-c", test, path], {}, "/")
    run.recorder.own_spawns.add(program.id)
    program.close_input()
    program.wait()
    return not program.code
