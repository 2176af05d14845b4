"""All the stored scans."""

from fumehood.model.errors import InputError
from fumehood.model.report import Report
from fumehood.store import Store


def history(store: Store) -> tuple[list[Report], list[InputError]]:
    """The reports, newest first, and what is wrong with each one that cannot be read."""
    reports, errors = [], []
    for name in store.ids():
        try:
            reports.append(store.report(name))
        except InputError as error:
            errors.append(error)
    return sorted(reports, key=lambda report: report.started, reverse=True), errors
