"""The rows to show, and the words that every form uses for them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fumehood.model.difference import Change
from fumehood.model.report import told_powers
from fumehood.model.sheet import RESULTS, Noted, Result, Row
from fumehood.render.style import counted


@dataclass(frozen=True)
class Sheet:
    rows: Callable[[], Iterable[Row]]
    changed: Callable[[], Iterable[Row]] | None = None
    """Given, only these are shown."""

    def shown(self) -> Iterable[Row]:
        return (self.changed or self.rows)()

    def verdicts(self) -> dict[Result, int]:
        counts = Counter(row.verdict for row in self.rows())
        return {one: counts[one] for one in RESULTS if counts[one]}

    def totals(self) -> str:
        counts = self.verdicts()
        each = ", ".join(f"{number} {verdict}" for verdict, number in counts.items())
        return f"{counted(sum(counts.values()), 'target')}: {each}."

    def movement(self) -> str:
        states = Counter(row.since.state for row in self.shown() if row.since)
        each = ", ".join(f"{number} {state}" for state, number in sorted(states.items()))
        return f"Since the earlier batch: {each or 'nothing changed'}."


def told_declared(row: Row) -> str:
    return told_powers(row.declared_powers)


def worth_telling(row: Row) -> list[Noted]:
    """A note says little that the other columns do not."""
    return [one for one in row.findings if one.level != "note"]


def told_finding(finding: Noted) -> str:
    return f"{finding.oracle} ({'accepted' if finding.accepted else finding.level}): {finding.summary}"


def told_change(change: Change) -> str:
    return f"{change.of}: {f'{change.part}: ' if change.part else ''}{change.summary}"


def told_since(row: Row) -> str:
    if not (since := row.since) or since.state != "changed":
        return {"new": "new on the list", "gone": "no longer on the list"}[since.state] if since else ""
    old, new = since.artifact, row.artifact
    facts = [f"was {since.verdict}"] if since.verdict != row.verdict else []
    if old and new and old.version != new.version:
        facts.append(f"version {old.version or 'none'} → {new.version or 'none'}")
    elif old and new:
        facts.append("same content" if old.digest == new.digest else "other content under the same version")
    return ", ".join(facts)
