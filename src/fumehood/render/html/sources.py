"""A finding's guilty lines, in their source."""

from collections.abc import Mapping
from typing import NamedTuple

from fumehood.model.artifact import Excerpt
from fumehood.model.report import Finding


class Passage(NamedTuple):
    path: str
    proof: str
    guilty: list[int]
    lines: dict[int, str]
    """By number. Empty if the scan stored none."""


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
