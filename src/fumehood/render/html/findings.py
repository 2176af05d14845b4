"""What is drawn under a finding: its guilty lines in their source, and the byte diff of a changed definition."""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from fumehood.judge.facts.definition_changes import Drift, changes_between
from fumehood.judge.index import Index
from fumehood.model.artifact import Excerpt
from fumehood.model.base import untrusted
from fumehood.model.events import Listing
from fumehood.model.report import Finding

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_MOST_COMPARED, _CONTEXT, _LONGEST = 1500, 200, 4000
_COMPARED_LENGTH = 100


class Passage(NamedTuple):
    path: str
    proof: str
    guilty: list[int]
    lines: dict[int, str]
    """By number. Empty if the scan stored none."""


class Side(NamedTuple):
    event: str
    size: int
    pieces: list[tuple[str, bool]]
    """Each text, and whether the other side lacks it."""


class Change(NamedTuple):
    definition: str
    field: str
    offset: int
    """Of the first byte that differs."""
    before: Side
    after: Side


def passages_of(finding: Finding, excerpts: Mapping[tuple[str, int], Excerpt]) -> list[Passage]:
    """Locations whose lines overlap share one."""
    passages: list[Passage] = []
    for location in sorted(finding.locations, key=lambda one: (one.path, one.line)):
        excerpt = excerpts.get((location.path, location.line))
        lines: dict[int, str] = dict(enumerate(excerpt.lines, excerpt.first)) if excerpt else {}
        if passages and passages[-1].path == location.path and passages[-1].lines.keys() & lines:
            passages[-1].guilty.append(location.line)
            passages[-1].lines.update(lines)
        else:
            passages.append(Passage(location.path, location.proof, [location.line], lines))
    return passages


def change_of(finding: Finding, index: Index) -> Change | None:
    """From the two listings that a rug pull cites."""
    cited = (index.by_id[name] for name in finding.evidence) if finding.oracle == "rug_pull" else ()
    listings = [(event.id, event.what) for event in cited if isinstance(event.what, Listing)]
    if len(listings) != 2:
        return None
    (first, old), (second, new) = listings
    sources = {(one.of, one.name): one.source for one in old.definitions}
    # Several may have changed in the same way, so the one that the summary names comes first.
    for definition in sorted(new.definitions, key=lambda one: f"`{one.name}`" not in finding.summary):
        for drift in changes_between(sources.get((definition.of, definition.name), "{}"), definition.source):
            if _is_told(drift, finding):
                encoded = [text.encode() for text in (drift.before, drift.after)]
                before, after = _compared(drift)
                sides = Side(first, len(encoded[0]), before), Side(second, len(encoded[1]), after)
                return Change(definition.name or definition.of, drift.field, _agreeing(*encoded), *sides)
    return None


def _is_told(drift: Drift, finding: Finding) -> bool:
    pairs = zip(drift.diff(), finding.details, strict=False)
    return all(told.startswith(untrusted(line[:_COMPARED_LENGTH])) for line, told in pairs)


def _compared(drift: Drift) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Word by word, between the common start and end. That takes quadratic time, so a long middle is one change."""
    old, new = _TOKEN.findall(drift.before), _TOKEN.findall(drift.after)
    start = _agreeing(old, new)
    end = _agreeing(old[start:][::-1], new[start:][::-1])
    head, tail = "".join(old[:start]), "".join(old[len(old) - end :])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    steps = [("replace", 0, len(old), 0, len(new))]
    if max(len(old), len(new)) <= _MOST_COMPARED and (matcher := SequenceMatcher(None, old, new)).ratio() > 0.6:
        steps = list(matcher.get_opcodes())
    before = [("".join(old[i:j]), step != "equal") for step, i, j, _, _ in steps]
    after = [("".join(new[i:j]), step != "equal") for step, _, _, i, j in steps]
    opening = (f"…{head[-_CONTEXT:]}" if head[_CONTEXT:] else head, False)
    closing = (f"{tail[:_CONTEXT]}…" if tail[_CONTEXT:] else tail, False)
    return _shortened([opening, *before, closing]), _shortened([opening, *after, closing])


def _agreeing(old: Sequence[object], new: Sequence[object]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _shortened(pieces: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    half = _LONGEST // 2
    return [(f"{text[:half]} … {text[-half:]}" if text[_LONGEST:] else text, new) for text, new in pieces if text]
