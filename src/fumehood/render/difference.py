"""A difference between two scans, for a person."""

from collections.abc import Iterator

from rich.text import Text

from fumehood.model.difference import Change, Difference, Side
from fumehood.render.style import COLOURS, detail_line, line

MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


def render_difference(difference: Difference) -> Text:
    blocks = [
        [_side("old", difference.old), _side("new", difference.new)],
        [text for change in difference.changes for text in _change(change)],
        [line(one) for one in _conclusions(difference)],
    ]
    return Text("\n\n").join(Text("\n").join(lines) for lines in blocks if lines)


def _side(which: str, side: Side) -> Text:
    verdict = (side.verdict, COLOURS[side.verdict])
    return line(f"{which}  ", (side.artifact.title, "bold"), "  ", verdict, (f"  scan {side.id}", "dim"))


def _change(change: Change) -> Iterator[Text]:
    mark, colour = MARKS[change.change]
    cited = f"  [{', '.join(change.evidence)}]" if change.evidence else ""
    part = f"{change.part}: " if change.part else ""
    yield line((f"{mark} {change.of:<10}", colour), f"  {part}{change.summary}", (cited, "dim"))
    yield from change_details(change)


def change_details(change: Change) -> Iterator[Text]:
    return (line("  ") + detail_line(one) for one in change.details if change.change != "removed")


def _conclusions(difference: Difference) -> Iterator[str]:
    if difference.adds_power:
        yield "The new version has a finding, a host or a capability that the old one lacked."
    if difference.new.verdict == "inconclusive":
        yield "Not everything of the new version ran, so it may do more than this shows."
    elif not difference.adds_power:
        yield "No new finding, host or capability." if difference.changes else "No difference was seen."
