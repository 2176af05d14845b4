"""What an artifact did in one scan, in words that would be the same in another."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from fumehood.judge.case import Case, is_under, leaves
from fumehood.judge.seeded_values import Particulars
from fumehood.judge.strangers import contacted
from fumehood.judge.subjects import subject_of
from fumehood.judge.tools import powers
from fumehood.model.base import Untrusted
from fumehood.model.difference import Subject
from fumehood.model.events import CallStarted, Event, Invoked, SessionStarted
from fumehood.model.evidence import Evidence
from fumehood.model.report import Report
from fumehood.model.sensed import Exec, FileAccess, FileChange
from fumehood.syntax.hosts import site, within

_SCRATCH = ("/tmp", "/var/tmp", "/dev", "/run", "/proc")
_RANDOM = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-z]*\d)[a-z\d]{8,}|\d[\d_:T-]{3,}")
_SHORTEST_OF_OUR_WORDS = 6
_ROUTINE = ("install", "test")


class Seen(NamedTuple):
    of: Subject
    summary: str
    part: Untrusted | None
    evidence: tuple[str, ...] = ()
    details: tuple[Untrusted, ...] = ()
    kin: object = None
    """What it shares with the same thing under another random name."""


class Conduct:
    def __init__(self, report: Report, evidence: Evidence, *, by_part: bool) -> None:
        self.case = Case(evidence)
        self._report = report
        self._by_part = by_part
        self._particulars = Particulars(evidence)

    def part(self, name: Untrusted | None) -> Untrusted | None:
        return name if self._by_part else None

    def impersonal(self, text: str) -> str:
        """With the person, and whatever else follows from the scan's seed, taken out."""
        return self._particulars.without(text)

    @cached_property
    def our_words(self) -> set[str]:
        """Those of the arguments that Fumehood made up."""
        values = (value for _, call in self.case.each(CallStarted) for _, value in leaves(json.loads(call.arguments)))
        texts = (*map(str, values), *(" ".join(run.command[2:]) for _, run in self.case.each(Invoked)))
        return {word for text in set(texts) for word in re.findall(r"[a-z]+", self.impersonal(text).lower())}

    @cached_property
    def _launched(self) -> set[tuple[int, int]]:
        """The runs and numbers of the processes that Fumehood itself started."""
        launched = set()
        for start, _ in (*self.case.each(SessionStarted), *self.case.each(Invoked)):
            pids = [one.what.process.pid for one in self.case.effects(start) if isinstance(one.what, Exec)]
            launched |= {(start.run, pid) for pid in pids[:1]}
        return launched

    def _is_ours(self, name: str) -> bool:
        return any(
            len(word) >= _SHORTEST_OF_OUR_WORDS and word in self.our_words for word in re.findall(r"[a-z]+", name)
        )

    @cached_property
    def seen(self) -> dict[object, Seen]:
        found: dict[object, Seen] = {}
        for finding in self._report.findings:
            part = self.part(finding.part)
            summary = f"{finding.oracle} ({finding.level}): {finding.summary}"
            # Such a note only repeats the hosts.
            if finding.oracle != "unknown_host":
                key = (part, finding.oracle, finding.level, self.impersonal(subject_of(self.case, finding)))
                found.setdefault(key, Seen("finding", summary, part, finding.evidence, finding.details))
        events = self.case.events
        for one in (*self._capabilities(events), *(one for event in events for one in self._acts(event))):
            found.setdefault((one.of, one.part, one.summary), one)
        return found

    @property
    def powers(self) -> list[str]:
        """In a tool or outside any. Every install or test run starts programs and reads npm's or pip's login."""
        cited = {one for finding in self._report.findings for one in finding.evidence}
        telling = [one for one in self.case.events if one.phase not in _ROUTINE or one.id in cited or contacted(one)]
        return sorted({one.summary.partition(",")[0] for one in self._capabilities(telling)})

    def _capabilities(self, events: Sequence[Event]) -> Iterator[Seen]:
        for tool in self._report.tools:
            for power in tool.observed.capabilities or tool.capabilities:
                yield Seen("capability", f"{power.replace('_', ' ')}, in `{tool.name}`", self.part(tool.part))
        for part in self._report.parts:
            own = (one for one in events if one.part == part.name and not self.case.call_of(one))
            for power in powers(self.case, (one for one in own if next(self._acts(one), None))):
                yield Seen("capability", f"{power.replace('_', ' ')}, outside any tool", self.part(part.name))

    def _acts(self, event: Event) -> Iterator[Seen]:
        case, part, cited = self.case, self.part(event.part), (event.id,)
        if (host := contacted(event)) and "." in host.strip(".") and "/" not in host:
            if not within(host, [case.person.domain]) and not self._is_ours(site(host)):
                labels = host.removesuffix(site(host)).split(".")[:-1]
                is_data = any(_RANDOM.search(one) or len(one) > 20 or self._is_ours(one) for one in labels)
                yield Seen("host", self.impersonal(f"*.{site(host)}" if is_data else host), part, cited)
            return
        match event.what:
            case Exec(process=process, ok=True) if (
                event.actor == "artifact" and (event.run, process.pid) not in self._launched
            ):
                yield Seen(
                    "program", _RANDOM.sub("*", self.impersonal(posixpath.basename(process.program))), part, cited
                )
            case FileAccess(path=path, mode="read", ok=True) if path in case.evidence.belongings:
                if "/.git/" not in path and not case.was_asked_for(path, event):
                    yield Seen("file", f"reads {self.impersonal(path)}", part, cited)
            case FileChange(path=path, change=change) if not is_under(path, _SCRATCH) and "/.git/" not in path:
                if not case.was_asked_for(path, event) and not self._is_ours(posixpath.basename(path)):
                    name = _RANDOM.sub("*", self.impersonal(path))
                    is_made = change != "modified" and not posixpath.basename(name).startswith(".")
                    kin = (
                        (part, *(step[:4] for step in name.split("/")[:-1][:3]), posixpath.splitext(name)[1])
                        if is_made
                        else None
                    )
                    verb = "deletes" if change == "deleted" and path in case.evidence.belongings else "writes"
                    yield Seen("file", f"{verb} {name}", part, cited, kin=None if verb == "deletes" else kin)
