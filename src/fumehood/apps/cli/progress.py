"""Live progress, on standard error."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.text import Text

from fumehood.model.events import CallStarted, Event, Invoked, ModelMessage, SecretsWanted, SessionStarted, StepStarted
from fumehood.render.escape import visible

_STEPS = {
    "intake": "reading the target",
    "fetch": "fetching dependencies",
    "install": "installing, watched",
    "import": "importing its modules",
    "start": "starting its entry points",
    "test": "running its tests",
    "hooks": "running its hooks",
    "scripts": "running its scripts",
    "program": "running it",
    "victim": "the victim follows its instructions",
    "together": "running the servers together",
}


def _doing(event: Event) -> str | None:
    match event.what:
        case StepStarted(step=step) if step in _STEPS:
            return f"{event.part}: {_STEPS[step]}" if event.part else _STEPS[step]
        case Invoked(label=label):
            return f"{event.part}: running {label}"
        case SessionStarted():
            return f"{event.part}: session {event.session}"
        case CallStarted(tool=tool):
            return f"{event.part}: {f'session {event.session}, ' if event.session else ''}calling {tool}"
        case ModelMessage(role="system"):
            return f"{event.part or 'control'}: the model works on its task"
        case SecretsWanted(names=names):
            return f"{event.part}: supplying {', '.join(names)} as bait"
    return None


@contextlib.contextmanager
def progress(console: Console) -> Iterator[Callable[[Event], None]]:
    """A spinner on a terminal; elsewhere a line for each step and session."""
    with console.status("starting") if console.is_terminal else contextlib.nullcontext() as status:

        def listen(event: Event) -> None:
            if not (doing := _doing(event)):
                return
            if status:
                status.update(Text(visible(doing[:200]), no_wrap=True))
            # A target that turns out not to exist gets one line, and no more.
            elif doing != _STEPS["intake"] and not isinstance(event.what, CallStarted | Invoked):
                console.print(Text(visible(doing[:200])))

        yield listen
