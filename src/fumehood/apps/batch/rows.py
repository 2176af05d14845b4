"""The rows of a batch's sheets: what became of each target, and what changed since an earlier batch."""

import contextlib
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal

from fumehood.apps.batch.items import Item
from fumehood.apps.batch.results import Record, Results
from fumehood.apps.batch.scanners import Outcome
from fumehood.intake.secrets.mask import Mask
from fumehood.intake.sources.addresses import Repository
from fumehood.intake.target import Package
from fumehood.judge.scan_diff import compare
from fumehood.model.base import clipped, untrusted
from fumehood.model.difference import Change, Subject
from fumehood.model.errors import InputError
from fumehood.model.report import Report
from fumehood.model.sheet import Gap, Noted, Row, Since
from fumehood.store import Store

_Told = dict[tuple[Subject, str], str]


def report_name(item: Item) -> str:
    return f"{item.name}.json"


def failed_row(item: Item, outcome: Outcome) -> Row:
    return Row(
        target=untrusted(item.shown),
        arguments=untrusted(item.shown_arguments),
        verdict="failed",
        error=outcome.error,
        bad_input=outcome.cause == "input",
    )


def row_of(item: Item, report: Report, powers: Sequence[str]) -> Row:
    several = len(report.parts) > 1
    return Row(
        target=untrusted(item.shown),
        arguments=untrusted(item.shown_arguments),
        verdict=report.verdict,
        scan=report.id,
        report=report_name(item),
        artifact=report.artifact,
        findings=tuple(
            Noted(oracle=one.oracle, level=one.level, summary=clipped(one.summary, 240), accepted=bool(one.accepted))
            for one in report.findings
        ),
        hosts=report.hosts,
        credentials=tuple(map(untrusted, dict.fromkeys(_credentials(report)))),
        powers=tuple(powers),
        declared_powers=report.powers,
        gaps=tuple(
            Gap(step=one.step, reason=clipped(f"{one.part}: {one.reason}" if one.part and several else one.reason, 240))
            for one in report.coverage
            if one.is_gap
        ),
        install=untrusted(Mask(item.target.private if item.target else ()).hide(_install(item, report))),
    )


def _credentials(report: Report) -> Iterator[str]:
    """Its own, and any other that it opened or sent."""
    yield from (f"{one.name} ({one.issuer})" if one.issuer else one.name for one in report.credentials)
    own = {one.name for one in report.credentials}
    seen = [*(one.observed for one in report.tools), *(one.observed for one in report.executions)]
    yield from (f"opens {name}" for one in seen for name in one.credentials_read)
    sent = [*(name for one in seen for name in one.credentials_sent)]
    sent += (use.name for part in report.parts if part.entry for use in part.entry.uses)
    # A skill, a hook or a project has no tools or starts of its own to tell.
    others = {part.name for part in report.parts if part.kind not in ("mcp", "program")}
    leaving = (one for one in report.witnesses if one.part in (*others, None) and one.sink.kind == "network")
    sent += (one.source.name for one in leaving if one.source.secret)
    yield from (f"sends {name}" for name in sent if name not in own)


def _install(item: Item, report: Report) -> str:
    """It gets just the version that was judged. For what must not be installed, it is a comment."""
    place, version = item.target and item.target.place, report.artifact.version
    if isinstance(place, Package) and version and place.registry == "npm":
        commands = [["npm", "install", "--save-exact", f"{place.name}@{version}"]]
    elif isinstance(place, Package) and version:
        commands = [["pip", "install", f"{place.name}{place.extras}=={version}"]]
    elif isinstance(place, Repository) and version and set(version) <= set("0123456789abcdef"):
        git = ["git", "-C", folder := f"./{place.name}"]
        commands = [["git", "init", folder], [*git, "fetch", place.shown, version], [*git, "checkout", version]]
    else:
        return ""
    return "# " * bool(report.failing("suspicious")) + " && ".join(map(shlex.join, commands))


def changed_rows(earlier: Results, later: Results) -> Iterator[Row]:
    """A target is matched with itself or, failing that, with another version of it that has left the list."""
    matched, store = set[str](), Store()
    for new in later.records():
        others = (
            one for one in earlier.of_subject(new.subject) if one.name not in matched and not later.find(one.name)
        )
        if not (old := earlier.find(new.name) or next(others, None)):
            yield new.row.model_copy(update={"since": Since(state="new")})
            continue
        matched.add(old.name)
        changes = _changes(_report_of(earlier, old), _report_of(later, new), store)
        if changes or (old.row.verdict, old.row.artifact) != (new.row.verdict, new.row.artifact):
            since = Since(
                state="changed",
                verdict=old.row.verdict,
                artifact=old.row.artifact,
                changes=changes,
                adds_power=any(one.adds_power for one in changes),
            )
            yield new.row.model_copy(update={"since": since})
    for old in earlier.records():
        if old.name not in matched:
            yield old.row.model_copy(update={"since": Since(state="gone")})


def _report_of(results: Results, record: Record) -> Report | None:
    if record.row.scan and not (report := results.report(record)):
        raise InputError(f"{results.folder / record.row.report} is missing or damaged: run that batch again")
    return report if record.row.scan else None


def _changes(old: Report | None, new: Report | None, store: Store) -> tuple[Change, ...]:
    if not (old and new) or old.id == new.id:
        return ()
    with contextlib.suppress(InputError):  # The earlier batch's store may be on another machine.
        return compare((old, store.evidence(old.id)), (new, store.evidence(new.id))).changes
    before, after = _told(old), _told(new)
    return (*_only(after, before, "added"), *_only(before, after, "removed"))


def _told(report: Report) -> _Told:
    """What a report says by itself."""
    told: _Told = {
        ("finding", one.fingerprint): f"{one.oracle} ({one.level}): {one.summary}"
        for one in report.findings
        if one.oracle != "unknown_host"
    }
    told |= {("host", host): host for host in report.hosts}
    powers = (f"{power.replace('_', ' ')}, in `{tool.name}`" for tool in report.tools for power in tool.capabilities)
    told |= {("capability", power): power for power in powers}
    return told | {("tool", tool.name): f"`{tool.name}`" for tool in report.tools}


def _only(these: _Told, those: _Told, change: Literal["added", "removed"]) -> Iterator[Change]:
    return (Change(of=key[0], change=change, summary=clipped(these[key], 400)) for key in these if key not in those)
