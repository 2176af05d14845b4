"""Stored scans: all of them, or one with its evidence."""

from fumehood.model.errors import InputError
from fumehood.model.evidence import StoredEvidence
from fumehood.model.report import Report
from fumehood.store import Store

Stored = tuple[Report, StoredEvidence]


def load(store: Store, name: str) -> Stored:
    report = store.report(name)
    return report, store.evidence(report.id)


def history(store: Store) -> tuple[list[Report], list[InputError]]:
    """The reports, newest first, and what is wrong with each one that cannot be read."""
    try:
        names = store.ids()
    except InputError as error:
        return [], [error]
    reports, errors = [], []
    for name in names:
        try:
            reports.append(store.report(name))
        except InputError as error:
            errors.append(error)
    return sorted(reports, key=lambda report: report.started, reverse=True), errors
