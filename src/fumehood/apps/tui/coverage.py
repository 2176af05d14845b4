"""What ran, and what did not."""

from collections.abc import Collection, Iterable, Iterator

from rich.text import Text

from fumehood.model.events import Event, StepEnded
from fumehood.model.report import Coverage
from fumehood.render.style import COLOURS, line


def steps_ended(events: Iterable[Event]) -> Iterator[Coverage]:
    """All that is known before the judge has spoken."""
    for event in events:
        if isinstance(ended := event.what, StepEnded):
            yield Coverage(step=ended.step, status=ended.status, reason=ended.reason, part=event.part)


def coverage_lines(steps: Collection[Coverage]) -> Iterator[Text]:
    """Gaps come first."""
    several = len({step.part for step in steps} - {None}) > 1
    for step in sorted(steps, key=lambda one: not one.is_gap):
        mark, style = (
            ("✗", COLOURS["inconclusive"]) if step.is_gap else ("✓", "green") if step.status == "ran" else ("·", "dim")
        )
        yield line(
            (f"{mark} {step.status.replace('_', ' '):<10}", style),
            (f"{step.step:<9} ", "bold"),
            (f"{step.part}: " if step.part and several else "", "dim"),
            step.reason,
        )
