"""Gaps: what was withheld, and never ran in any other way."""

from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.facts import Facts
from fumehood.judge.gaps import calls, downloads, issuers, programs, values
from fumehood.model.base import Untrusted, clipped
from fumehood.model.report import Coverage
from fumehood.model.withheld import Closed, Withheld

# The gaps that only show in what happened.
_FINDERS = (calls.find, downloads.find, issuers.find, programs.find, values.find)
_NAMED = 3


def open_gaps(facts: Facts) -> Iterator[Coverage]:
    """A line of the coverage for each part and step."""
    closed = {(event.part, one.step, one.subject) for event, one in facts.each(Closed)}
    lines: dict[tuple[Untrusted | None, str, bool], dict[str, Withheld]] = defaultdict(dict)
    for part, one in _withheld(facts):
        if (part, one.step, one.subject) not in closed:
            lines[part, one.step, one.harmless].setdefault(one.subject, one)
    for (part, step, harmless), by_subject in lines.items():
        reason = _account(list(by_subject.values()))
        yield Coverage(step=step, status="skipped", reason=reason, part=part, advisory=harmless)


def _withheld(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    artifact = facts.evidence.artifact
    yield from ((None, one) for one in artifact.withheld)
    yield from ((part.name, one) for part in artifact.parts for one in part.withheld)
    yield from ((event.part, one) for event, one in facts.each(Withheld))
    for find in _FINDERS:
        yield from find(facts)


def _account(gaps: list[Withheld]) -> Untrusted:
    named, others = gaps[:_NAMED], gaps[_NAMED:]
    reasons = "; ".join(one.reason for one in named) + (f"; and {len(others)} more" if others else "")
    remedies = "; ".join(dict.fromkeys(one.remedy for one in named if one.remedy))
    return Untrusted(clipped(reasons, 700) + (f": {remedies}" if remedies else ""))
