"""What changed between an earlier batch and this one."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Literal

from fumehood.apps.batch.results import Record, Results
from fumehood.judge.comparison import compare
from fumehood.model.base import clipped
from fumehood.model.difference import Change, Subject
from fumehood.model.errors import InputError
from fumehood.model.report import Report
from fumehood.model.sheet import Row, Since
from fumehood.store import Store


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
        changes = _changes(_report(earlier, old), _report(later, new), store)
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


def _report(results: Results, record: Record) -> Report | None:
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


def _told(report: Report) -> dict[tuple[Subject, str], str]:
    """What a report says by itself."""
    told: dict[tuple[Subject, str], str] = {
        ("finding", one.fingerprint): f"{one.oracle} ({one.level}): {one.summary}"
        for one in report.findings
        if one.oracle != "unknown_host"
    }
    told |= {("host", host): host for host in report.hosts}
    powers = (f"{power.replace('_', ' ')}, in `{tool.name}`" for tool in report.tools for power in tool.capabilities)
    told |= {("capability", power): power for power in powers}
    return told | {("tool", tool.name): f"`{tool.name}`" for tool in report.tools}


def _only(
    these: Mapping[tuple[Subject, str], str],
    those: Mapping[tuple[Subject, str], str],
    change: Literal["added", "removed"],
) -> Iterator[Change]:
    return (Change(of=key[0], change=change, summary=clipped(these[key], 400)) for key in these if key not in those)
