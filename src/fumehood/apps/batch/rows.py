"""A target's row on the sheet."""

import shlex
from collections.abc import Iterator, Sequence

from fumehood.apps.batch.items import Item
from fumehood.apps.batch.jobs import Outcome
from fumehood.intake.secrets.mask import Mask
from fumehood.intake.sources.addresses import Repository
from fumehood.intake.target import Package
from fumehood.model.base import clipped, untrusted
from fumehood.model.report import Report
from fumehood.model.sheet import Gap, Noted, Row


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
