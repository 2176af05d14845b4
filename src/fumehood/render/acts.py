"""Every act, with the ground that cleared it."""

from collections.abc import Iterator

from rich.text import Text

from fumehood.model.acts import Ground, Source
from fumehood.model.report import Report
from fumehood.render.style import COLOURS, line

_SOURCES: dict[Source, str] = {
    "user": "cleared by you",
    "request": "cleared by our own request",
    "fact": "cleared by a fixed fact",
    "artifact": "a declared power",
}


def told_ground(ground: Ground) -> str:
    return f"{_SOURCES[ground.source]}: {ground.why}" + (f': "{ground.quote}"' if ground.quote else "")


def render_acts(report: Report) -> Iterator[Text]:
    for act in report.acts:
        part = f"{act.part}: " if act.part and report.parts[1:] else ""
        yield line(("act  ", "bold"), f"{part}{act.what}", (f"  [{act.evidence}]", "dim"))
        if act.ground:
            yield line((f"  {told_ground(act.ground)}", "cyan" if act.ground.source == "artifact" else "dim"))
        else:
            yield line(("  nothing clears it", COLOURS["suspicious"]))
