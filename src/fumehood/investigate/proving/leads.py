"""What the findings of one run say about where to look, and the files that they lead to."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from fumehood.host.cache import Cache
from fumehood.intake.code.own_files import read_files
from fumehood.investigate.exploring.executed_files import opened
from fumehood.investigate.inquiry import Inquiry
from fumehood.investigate.locating import find_mentions
from fumehood.investigate.proving.replays import installed_as
from fumehood.judge.index import Index
from fumehood.judge.report.fingerprints import subject_of
from fumehood.judge.report.locations import Locator
from fumehood.model.artifact import File
from fumehood.model.events import Event, Invoked, VictimRead, VictimTold
from fumehood.model.parts import Place
from fumehood.model.report import Finding
from fumehood.model.sensed import Connect, Exec, FileAccess, FileChange, Traffic

Deed = Literal["sends", "runs", "writes", "reads"]

_MOST_FILES = 300
_NOT_INSTALLED = re.compile(r"(?:^|/)(?:tests?|docs?|examples?|benchmarks?)/")


class Leads(NamedTuple):
    texts: frozenset[str]
    """Hosts, paths and names that the findings cite."""
    quotes: frozenset[str]
    places: frozenset[Place]
    deeds: frozenset[Deed] = frozenset()
    """What the artifact's code did in the end."""


def leads_of(index: Index, findings: Sequence[Finding]) -> Leads:
    locators = [Locator(one, index.by_id, index.evidence) for one in findings]
    cited = [index.by_id[name].what for one in findings for name in one.evidence]
    added = (line[2:] for one in findings if one.oracle == "rug_pull" for line in one.details if line[:2] == "+ ")
    subjects = (subject_of(index, one) for one in findings)
    secrets = (
        bait.name
        for bait in index.evidence.baits
        if not bait.path and any(bait.name in one.summary for one in findings)
    )
    imported = {one.place for _, one in index.each(Invoked) if one.command[:1] == ("import",)}
    return Leads(
        texts=frozenset(filter(None, (*(text for one in locators for text, _ in one.clues), *subjects, *secrets))),
        quotes=frozenset((*(one.quote for one in cited if isinstance(one, VictimTold)), *added)),
        places=frozenset(place for one in locators for place in one.places) - imported,
        deeds=frozenset(deed for one in findings for deed in _deeds(index.by_id[one.evidence[-1]])),
    )


def _deeds(act: Event) -> Iterator[Deed]:
    what = act.what
    if act.actor != "artifact":
        return
    if isinstance(what, Traffic | Connect):
        yield "sends"
    elif isinstance(what, Exec):
        yield "runs"
    elif isinstance(what, FileAccess | FileChange):
        yield "reads" if isinstance(what, FileAccess) and what.mode == "read" else "writes"


def files_behind(
    inquiry: Inquiry, index: Index, findings: Sequence[Finding], leads: Leads, cache: Cache
) -> dict[str, File]:
    """The likeliest first."""
    artifact, act = inquiry.artifact, index.by_id[findings[0].evidence[-1]]
    events = [one for one in index.evidence.events if one.run == act.run]
    locators = [Locator(one, index.by_id, index.evidence) for one in findings]
    sources = [file.path for file in artifact.sources]
    paths = (
        *(path for one in locators for path in one.programs),
        *sorted(place.path for one in locators for place in one.places),
        *(one.path for one in find_mentions(artifact, {(text, "") for text in leads.texts}, cache)),
        *(one.what.path for one in events if isinstance(one.what, VictimRead)),
        *(one.declared.path for one in artifact.servers if one.declared and one.name == act.part),
        *sorted(opened(inquiry, events).intersection(sources)),
        # What was installed runs from a copy, which no sensor follows back.
        *(path for path in sources if installed_as(artifact, path) and not _NOT_INSTALLED.search(path)),
    )
    wanted = list(dict.fromkeys(paths))[:_MOST_FILES]
    files = read_files(artifact, wanted, cache)
    return {path: files[path] for path in wanted if path in files}
