"""What a running scan is doing, in a few words."""

from fumehood.model.events import CallStarted, Event, Invoked, ModelMessage, SecretsWanted, SessionStarted, StepStarted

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
