"""The template analyst, which needs no model. It too sees only the view."""

from collections.abc import Iterable
from typing import NamedTuple

from fumehood.advice.view import FindingView, Name, Sort, View
from fumehood.judge.oracles import ORACLES
from fumehood.model.base import some
from fumehood.model.report import Level, at_least
from fumehood.render.opening import DO_NOT_INSTALL

_MOST_TOLD = 3


class Draft(NamedTuple):
    """With placeholders."""

    explanation: str
    advice: str


_BY_VERDICT = {
    **DO_NOT_INSTALL,
    "inconclusive": "Mend what the coverage names, and scan it again.",
    "clean": "Pin the version that was scanned.",
}
_UNNAMED: dict[Sort, str] = {"secret": "a secret", "host": "an outside host", "path": "a file of the user's"}


def write(view: View) -> Draft:
    floor: Level = "suspicious" if view.verdict in ("malicious", "suspicious") else "exposure"
    firsts = {one.oracle: one for one in reversed(view.findings) if at_least(one.level, floor)}
    told = list(reversed(firsts.values()))[:_MOST_TOLD]
    remedies = dict.fromkeys((_BY_VERDICT[view.verdict], *(ORACLES[one.oracle].advice for one in told)))
    return Draft(" ".join((*_opening(view), *map(_sentence, told))), " ".join(filter(None, remedies)))


def _opening(view: View) -> Iterable[str]:
    if view.verdict == "clean":
        tools = f", which included all {view.tools_called} of its tools" if view.tools_called > 1 else ""
        yield f"Nothing harmful was seen in what ran{tools}."
    elif view.verdict == "inconclusive":
        steps = [f"{one.step} {one.status.replace('_', ' ')}" for one in view.gaps]
        yield f"Not everything ran ({some(list(dict.fromkeys(steps)))}), so this is no sign that it is safe."


def _sentence(finding: FindingView) -> str:
    names: list[Name] = [name for event in reversed(finding.events) for name in (*event.secrets, *event.about)]
    first = {sort: next((str(one) for one in names if one.sort == sort), other) for sort, other in _UNNAMED.items()}
    subject = f"Its part {finding.part}" if finding.part else "It"
    return f"{subject} {ORACLES[finding.oracle].deed.format(**first)} [{finding.events[-1].id}]."
