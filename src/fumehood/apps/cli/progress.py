"""Live progress, on standard error."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.text import Text

from fumehood.apps.doing import STEPS, doing
from fumehood.model.events import CallStarted, Event, Invoked
from fumehood.render.escape import visible
from fumehood.render.style import line
from fumehood.victim.reader import encoder_files


@contextlib.contextmanager
def progress(console: Console) -> Iterator[Callable[[Event], None]]:
    """A spinner on a terminal; elsewhere a line for each step and session."""
    first_runs: dict[str, int] = {}
    if not encoder_files.are_there():
        console.print(encoder_files.NOTICE)
    with console.status("starting") if console.is_terminal else contextlib.nullcontext() as status:

        def listen(event: Event) -> None:
            if not (words := doing(event)):
                return
            if status:
                status.update(Text(visible(words[:200]), no_wrap=True))
            # A target that turns out not to exist gets one line, and no more.
            elif words != STEPS["intake"] and not isinstance(event.what, CallStarted | Invoked):
                is_repeat = first_runs.setdefault(words, event.run) != event.run
                console.print(line(words[:200], f" (again, in run {event.run})" if is_repeat else ""))

        yield listen
