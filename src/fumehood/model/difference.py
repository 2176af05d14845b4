"""What one version does that another did not."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted
from fumehood.model.report import Judged, Verdict

Subject = Literal["finding", "host", "capability", "tool", "text", "file", "program"]
_GRAVE: tuple[Subject, ...] = ("finding", "host", "capability")


class Side(Frozen):
    id: str
    verdict: Verdict
    artifact: Judged


class Change(Frozen):
    of: Subject
    change: Literal["added", "removed", "changed"]
    summary: Untrusted
    part: Untrusted | None = None
    details: tuple[Untrusted, ...] = ()
    evidence: tuple[str, ...] = ()
    """Events of the new scan or, for what was removed, of the old one."""

    @property
    def adds_power(self) -> bool:
        return self.change == "added" and self.of in _GRAVE


class Difference(Frozen):
    format_version: int = 1
    old: Side
    new: Side
    changes: tuple[Change, ...]

    @property
    def adds_power(self) -> bool:
        return any(one.adds_power for one in self.changes)
