import io

from rich.console import Console

from fumehood.apps.cli.progress import progress
from fumehood.model.events import Event, SessionStarted


def test_a_log_tells_a_repeated_session_from_the_first():
    started = SessionStarted(command=("python3",))
    with progress(Console(file=(log := io.StringIO()), force_terminal=False)) as listen:
        for run in (2, 3):
            listen(
                Event(
                    run=run, sequence=1, seconds=0, phase="start", actor="explorer", part="a", session=1, what=started
                )
            )

    assert log.getvalue().splitlines() == ["a: session 1", "a: session 1 (again, in run 3)"]
