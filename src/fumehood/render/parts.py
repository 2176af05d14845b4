"""A line for each part, which for a config's entry also says how far it got."""

from collections.abc import Iterator
from typing import get_args

from rich.text import Text

from fumehood.model.base import some
from fumehood.model.report import Entry, Report, Verdict
from fumehood.render.style import COLOURS, line

_NAME_WIDTH = 28
_ANSWERS = {True: "yes", False: "no", None: "not tried"}


def render_parts(report: Report, *, in_full: bool) -> Iterator[Text]:
    """The worst come first. A lone part has only the heading's verdict to repeat, unless it is an entry."""
    parts = sorted(report.parts, key=lambda part: -get_args(Verdict).index(part.verdict))
    if len(parts) < 2 and not any(part.entry for part in parts):
        return
    verdicts, kinds = (max(len(getattr(part, field)) for part in parts) for field in ("verdict", "kind"))
    names = min(_NAME_WIDTH, max((len(part.name) for part in parts if part.entry), default=0))
    for part in parts:
        start = ("  ", (f"{part.verdict:<{verdicts}}", COLOURS[part.verdict]), (f"  {part.kind:<{kinds}}  ", "dim"))
        if part.entry and not in_full:
            yield line(*start, f"{part.name:<{names}}  ", (_at_a_glance(part.entry), "dim"))
        else:
            yield line(*start, part.name)
            yield from (line((f"      {label:<18}", "dim"), said) for label, said in entry_facts(part.entry))


def _progress(entry: Entry) -> str:
    if not entry.parses:
        return "does not parse"
    if entry.resolves is None:
        return "parses, skipped"
    if not entry.resolves:
        return "parses, command does not resolve"
    return f"parses, resolves, handshake {'ok' if entry.handshake else 'failed'}"


def _at_a_glance(entry: Entry) -> str:
    facts = [_progress(entry)]
    facts += [f"asks for {some(entry.asks_for, 3)}"] if entry.asks_for else []
    if entry.uses:
        facts.append(f"sends {some([f'{use.name} → {some(use.hosts, 2)}' for use in entry.uses], 3)}")
    elif entry.asks_for and entry.handshake:
        facts.append("sends none")
    return " · ".join(facts)


def entry_facts(entry: Entry | None) -> Iterator[tuple[str, str]]:
    if entry:
        yield "declared", f"{entry.path}:{entry.line}"
        yield "parses", _ANSWERS[entry.parses]
        yield "command resolves", _ANSWERS[entry.resolves]
        yield "handshake", _ANSWERS[entry.handshake]
        yield "asks for", ", ".join(entry.asks_for) or "no credential"
        yield from (("sends", f"{use.name} → {', '.join(use.hosts)}") for use in entry.uses)
        if not entry.uses and entry.resolves:
            yield "sends", "no credential"
