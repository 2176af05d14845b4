"""What a running scan is doing, in a few words, and how standard error shows that."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console, ConsoleOptions
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from fumehood.model.events import CallStarted, Event, Invoked, ModelMessage, SecretsWanted, SessionStarted, StepStarted
from fumehood.render.style import line
from fumehood.victim.reader import encoder_files

STEPS = {
    "intake": "reading the target",
    "fetch": "fetching dependencies",
    "install": "installing, watched",
    "import": "importing its modules",
    "start": "starting its entry points",
    "test": "running its tests",
    "hooks": "running its hooks",
    "scripts": "running its scripts",
    "program": "running it",
    "victim": "an agent follows its instructions",
    "together": "running the servers together",
}

_LONGEST = 200
# A terminal echoes Ctrl-C as ^C. If that wrapped, the line above it would not be erased.
_ROOM_FOR_ECHO = 3


def activity_of(event: Event) -> str | None:
    """It may hold the artifact's names."""
    match event.what:
        case StepStarted(step=step) if step in STEPS:
            return f"{event.part}: {STEPS[step]}" if event.part else STEPS[step]
        case Invoked(label=label):
            return f"{event.part}: running {label}"
        case SessionStarted():
            return f"{event.part}: session {event.session}"
        case CallStarted(tool=tool):
            return f"{event.part}: {f'session {event.session}, ' if event.session else ''}calling {tool}"
        case ModelMessage(role="system"):
            return f"{event.part or 'control'}: the model works on its task"
        case SecretsWanted(names=names):
            return f"{event.part}: supplying fake values for {', '.join(names)}"
    return None


@contextlib.contextmanager
def progress(console: Console) -> Iterator[Callable[[Event], None]]:
    """On a terminal, one line that is erased at the end; elsewhere a line for each step and session."""
    if not encoder_files.are_there():
        console.print(encoder_files.NOTICE)
    # Under FORCE_COLOR, Rich takes a log for a terminal.
    if console.is_interactive and console.file.isatty():
        with Live(status := _Status(), console=console, transient=True, refresh_per_second=10, redirect_stdout=False):
            yield status.listen
    else:
        yield _logger(console)


class _Status:
    def __init__(self) -> None:
        self._spinner, self._started = Spinner("dots"), time.monotonic()
        self._step, self._words = 0, "starting"

    def listen(self, event: Event) -> None:
        if words := activity_of(event):
            self._step, self._words = self._step + 1, words[:_LONGEST]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        seconds = time.monotonic() - self._started
        text = line(f"{self._spinner.render(seconds)} step {self._step} · {seconds:.0f} s · ", (self._words, "dim"))
        text.truncate(max(1, options.max_width - _ROOM_FOR_ECHO), overflow="ellipsis")
        yield text


def _logger(console: Console) -> Callable[[Event], None]:
    first_runs: dict[str, int] = {}

    def listen(event: Event) -> None:
        words = activity_of(event)
        # A target that turns out not to exist gets one line, and no more.
        if words and words != STEPS["intake"] and not isinstance(event.what, CallStarted | Invoked):
            is_repeat = first_runs.setdefault(words, event.run) != event.run
            console.print(line(words[:_LONGEST], f" (again, in run {event.run})" if is_repeat else ""))

    return listen
