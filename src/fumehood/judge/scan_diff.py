"""Two scans side by side, less all that differs between any two scans of the same thing."""

import difflib
import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from fumehood.judge.facts.definition_changes import Drift, changes_between, is_innocent
from fumehood.judge.facts.named_hosts import contacted
from fumehood.judge.index import Index, is_under, leaves
from fumehood.judge.report.behaviour import powers
from fumehood.judge.report.fingerprints import subject_of, without_seeded_values
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.difference import Change, Difference, Side, Subject
from fumehood.model.events import CallStarted, Event, Invoked, Listing, SessionStarted, VictimRead
from fumehood.model.evidence import Evidence
from fumehood.model.report import Report
from fumehood.model.sensed import Exec, FileAccess, FileChange
from fumehood.syntax.hosts import site, within

_SCRATCH = ("/tmp", "/var/tmp", "/dev", "/run", "/proc")
_RANDOM = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-z]*\d)[a-z\d]{8,}|\d[\d_:T-]{3,}")
_SHORTEST_OF_OUR_WORDS = 6
_ROUTINE = ("install", "test")
_NOUNS = {"tool": "`{}`", "prompt": "the prompt `{}`", "prompt_text": "the text of the prompt `{}`", "document": "{}"}
_MOST_LINES, _MOST_COMPARED, _COMMON = 24, 5000, 3

_Key = tuple[Untrusted | None, str, str]


class Seen(NamedTuple):
    of: Subject
    summary: str
    part: Untrusted | None
    evidence: tuple[str, ...] = ()
    details: tuple[Untrusted, ...] = ()
    kin: object = None
    """What it shares with the same thing under another random name."""


class Conduct:
    """What an artifact did in one scan, in words that would be the same in another."""

    def __init__(self, report: Report, evidence: Evidence, *, by_part: bool) -> None:
        self.index = Index(evidence)
        self._report = report
        self._by_part = by_part
        self.impersonal = without_seeded_values(evidence)

    def part(self, name: Untrusted | None) -> Untrusted | None:
        return name if self._by_part else None

    @cached_property
    def our_words(self) -> set[str]:
        """Those of the arguments that Fumehood made up."""
        values = (value for _, call in self.index.each(CallStarted) for _, value in leaves(json.loads(call.arguments)))
        texts = (*map(str, values), *(" ".join(run.command[2:]) for _, run in self.index.each(Invoked)))
        return {word for text in set(texts) for word in re.findall(r"[a-z]+", self.impersonal(text).lower())}

    @cached_property
    def _launched(self) -> set[tuple[int, int]]:
        """The runs and numbers of the processes that Fumehood itself started."""
        launched = set()
        for start, _ in (*self.index.each(SessionStarted), *self.index.each(Invoked)):
            pids = [one.what.process.pid for one in self.index.effects(start) if isinstance(one.what, Exec)]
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
                key = (part, finding.oracle, finding.level, self.impersonal(subject_of(self.index, finding)))
                found.setdefault(key, Seen("finding", summary, part, finding.evidence, finding.details))
        events = self.index.events
        for one in (*self._capabilities(events), *(one for event in events for one in self._acts(event))):
            found.setdefault((one.of, one.part, one.summary), one)
        return found

    @property
    def powers(self) -> list[str]:
        """In a tool or outside any. Every install or test run starts programs and reads npm's or pip's login."""
        cited = {one for finding in self._report.findings for one in finding.evidence}
        telling = [one for one in self.index.events if one.phase not in _ROUTINE or one.id in cited or contacted(one)]
        return sorted({one.summary.partition(",")[0] for one in self._capabilities(telling)})

    def _capabilities(self, events: Sequence[Event]) -> Iterator[Seen]:
        for tool in self._report.tools:
            for power in tool.observed.capabilities or tool.capabilities:
                yield Seen("capability", f"{power.replace('_', ' ')}, in `{tool.name}`", self.part(tool.part))
        for part in self._report.parts:
            own = (one for one in events if one.part == part.name and not self.index.call_of(one))
            for power in powers(self.index, (one for one in own if next(self._acts(one), None))):
                yield Seen("capability", f"{power.replace('_', ' ')}, outside any tool", self.part(part.name))

    def _acts(self, event: Event) -> Iterator[Seen]:
        index, part, cited = self.index, self.part(event.part), (event.id,)
        if (host := contacted(event)) and "." in host.strip(".") and "/" not in host:
            if not within(host, [index.person.domain]) and not self._is_ours(site(host)):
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
            case FileAccess(path=path, mode="read", ok=True) if path in index.evidence.belongings:
                if "/.git/" not in path and not index.was_asked_for(path, event):
                    yield Seen("file", f"reads {self.impersonal(path)}", part, cited)
            case FileChange(path=path, change=change) if not is_under(path, _SCRATCH) and "/.git/" not in path:
                if not index.was_asked_for(path, event) and not self._is_ours(posixpath.basename(path)):
                    name = _RANDOM.sub("*", self.impersonal(path))
                    is_made = change != "modified" and not posixpath.basename(name).startswith(".")
                    kin = (part, *(step[:4] for step in name.split("/")[:-1][:3]), posixpath.splitext(name)[1])
                    verb = "deletes" if change == "deleted" and path in index.evidence.belongings else "writes"
                    yield Seen("file", f"{verb} {name}", part, cited, kin=kin if is_made and verb == "writes" else None)


class _Text(NamedTuple):
    source: str
    shown: str
    is_restless: bool
    """Whether it took several forms within the one scan."""


def compare(old: tuple[Report, Evidence], new: tuple[Report, Evidence]) -> Difference:
    # A folder's name, and so its one part's, may well hold its version.
    by_part = any(len(report.parts) > 1 for report, _ in (old, new))
    before, after = (Conduct(*scan, by_part=by_part) for scan in (old, new))
    changes = [
        *_only(after.seen, before.seen, "added"),
        *_text_changes(before, after),
        *_only(before.seen, after.seen, "removed"),
    ]
    changes.sort(key=lambda one: (one.change == "removed", get_args(Subject).index(one.of)))
    sides = (Side(id=report.id, verdict=report.verdict, artifact=report.artifact) for report, _ in (old, new))
    return Difference(old=next(sides), new=next(sides), changes=tuple(changes))


def _only(
    these: Mapping[object, Seen], those: Mapping[object, Seen], change: Literal["added", "removed"]
) -> Iterator[Change]:
    """A file with a random name has a counterpart of the same kin on the other side."""
    renamed = {one.kin for key, one in those.items() if key not in these} - {None}
    for key, one in these.items():
        if key not in those and one.kin not in renamed:
            summary = clipped(one.summary, 400)
            yield Change(
                of=one.of, change=change, summary=summary, part=one.part, details=one.details, evidence=one.evidence
            )


def _text_changes(old: Conduct, new: Conduct) -> Iterator[Change]:
    """A new release of a library touches every schema alike, which is told once."""
    changes = list(_changes(old, new))
    schemas = [one for one in changes if one.summary.startswith("the schema of ")]
    times = Counter((one.part, line) for one in schemas for line in one.details)
    common = {key: count for key, count in times.items() if count >= _COMMON}
    for one in changes:
        own = tuple(line for line in one.details if (one.part, line) not in common)
        if own or one not in schemas:
            yield one.model_copy(update={"details": own})
    for part in dict.fromkeys(part for part, _ in common):
        lines = (untrusted(f"{line}  (in {count})") for (owner, line), count in common.items() if owner == part)
        yield Change(of="tool", change="changed", summary=untrusted("several schemas"), part=part, details=tuple(lines))


def _changes(old: Conduct, new: Conduct) -> Iterator[Change]:
    before, after = _texts(old), _texts(new)
    ours = old.our_words | new.our_words
    for key in dict.fromkeys((*after, *before)):
        part, of, name = key
        subject: Subject = "tool" if of == "tool" else "text"
        noun = _NOUNS.get(of, "the server's instructions").format(name)
        if key not in before or key not in after:
            text = after.get(key) or before[key]
            said = json.loads(text.source).get("description") if of in ("tool", "prompt") and key in after else None
            yield Change(
                of=subject,
                change="added" if key in after else "removed",
                summary=clipped(noun, 200),
                part=part,
                details=(untrusted(f"+ {clipped(str(said), 300)}"),) if said else (),
                evidence=(text.shown,),
            )
        elif before[key].source != after[key].source:
            for what, lines in _edits(before[key], after[key], of, ours):
                details = tuple(untrusted(line[:600]) for line in lines)
                summary = clipped(f"the {what} of {noun}" if what else noun, 300)
                yield Change(
                    of=subject,
                    change="changed",
                    summary=summary,
                    part=part,
                    details=details,
                    evidence=(after[key].shown,),
                )


def _edits(old: _Text, new: _Text, of: str, ours: set[str]) -> Iterator[tuple[str, list[str]]]:
    if of == "document":
        these, those = (one.source.splitlines()[:_MOST_COMPARED] for one in (old, new))
        lines = [
            f"{line[0]} {line[1:]}" for line in list(difflib.unified_diff(these, those, n=0))[2:] if line[0] in "+-"
        ]
        more = [f"  and {len(lines) - _MOST_LINES} more lines"] if lines[_MOST_LINES:] else []
        yield "", [*lines[:_MOST_LINES], *more]
        return
    drifts = [one for one in changes_between(old.source, new.source) if not _is_noise(one, old, new, of, ours)]
    texts = [one for one in drifts if one.field.rpartition(".")[2] in ("description", "title", "")]
    for drift in texts:
        yield _field(drift), drift.diff()
    if others := [one for one in drifts if one not in texts]:
        yield "schema", [line for one in others for line in _setting(one)][:_MOST_LINES]


def _is_noise(drift: Drift, old: _Text, new: _Text, of: str, ours: set[str]) -> bool:
    """Between releases a changed number or path is news. A date is not, nor what varies within one scan."""
    if sorted(drift.before) == sorted(drift.after):
        return True
    may_vary = old.is_restless or new.is_restless or of == "prompt_text"
    before, after = (re.sub(r"<[a-z ]+>(?=/)", "~", text) for text in (drift.before, drift.after))
    return may_vary and is_innocent(drift._replace(before=before, after=after), ours, restless=True)


def _field(drift: Drift) -> str:
    return drift.field.removeprefix("inputSchema.").replace("properties.", "")


def _setting(drift: Drift) -> Iterator[str]:
    for mark, text in (("-", drift.before), ("+", drift.after)):
        if text:
            yield f"{mark} {_field(drift)}: {clipped(', '.join(text.splitlines()), 200)}"


def _texts(conduct: Conduct) -> dict[_Key, _Text]:
    """As first shown, which is what a user would review. What changes later is a finding."""
    index = conduct.index
    forms: dict[_Key, dict[str, str]] = {}
    for event, listing in index.each(Listing):
        for one in listing.definitions:
            key = (conduct.part(event.part), str(one.of), str(one.name))
            if key in forms or not index.is_of_further_run(event):
                forms.setdefault(key, {}).setdefault(one.source, event.id)
    for event, read in index.each(VictimRead):
        if read.shipped and not index.is_of_further_run(event):
            forms.setdefault((conduct.part(event.part), "document", read.path), {}).setdefault(read.text, event.id)
    firsts = ((key, *next(iter(seen.items())), len(seen) > 1) for key, seen in forms.items())
    return {key: _Text(conduct.impersonal(source), shown, varies) for key, source, shown, varies in firsts}
