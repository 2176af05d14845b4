"""Real tokens that the user typed into --env or the server's arguments."""

from fumehood.intake.scrub import scrub
from fumehood.model.artifact import Slot
from fumehood.model.base import Untrusted
from fumehood.model.options import Options


def without_real_tokens(options: Options) -> tuple[Options, list[Slot]]:
    """A value with a well-known vendor's prefix gives way to bait. Any other is taken to be meant as typed."""
    slots: list[Slot] = []

    def replaced(name: str, value: str) -> str:
        removed = scrub(".env", f"SECRET={value}".encode()).removed
        if not (removed and removed[0].prefix and value.startswith(removed[0].prefix)):
            return value
        slots.append(Slot(name=Untrusted(name), marker=f"@@pasted-{len(slots)}@@", prefix=removed[0].prefix))
        return slots[-1].marker

    env = {name: replaced(name, value) for name, value in options.env.items()}
    words = (word.partition("=") if word.startswith("-") else ("", "", word) for word in options.args)
    args = tuple(f"{flag}{equals}{replaced(flag or 'an argument', value)}" for flag, equals, value in words)
    return options.model_copy(update={"env": env, "args": args}), slots
