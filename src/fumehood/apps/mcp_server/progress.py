"""How far a scan has got, in numbers and in words of Fumehood's own."""

from fumehood.apps.doing import STEPS
from fumehood.model.events import Event, SessionStarted, StepStarted


class Progress:
    """The scan's thread writes it and the server's reads it, so a slow client never holds up a scan."""

    def __init__(self) -> None:
        self.message = "waiting for another scan to end"

    def begin(self) -> None:
        self.message = "starting"

    def listen(self, event: Event) -> None:
        match event.what:
            case StepStarted(step=step) if step in STEPS:
                self.message = f"run {event.run}: {STEPS[step]}" if event.run else STEPS[step]
            case SessionStarted():
                self.message = f"run {event.run}: session {event.session or 1}"
