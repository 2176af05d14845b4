"""What an oracle's file holds."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from fumehood.judge.facts import Facts
from fumehood.model.base import clipped, untrusted
from fumehood.model.events import Event
from fumehood.model.report import Finding, Level

ROTATE = "If it has run on a real machine, replace the credentials that it could reach."
REVIEW = "If an agent has used it, review what that agent did."
REPLACE_CREDENTIALS = "replace the credentials that it could reach"
REVIEW_THE_AGENT = "review what your agent did"

_MAX_CITED = 8
# A route is a method, a host and a path. A remark may follow it.
_ROUTE = re.compile(r"^(?:a wish to )?[A-Z]+ (?P<host>[^\s/]+)(?:/\S*?(?=[,;]? |$))?")


def finding(oracle: str, level: Level, summary: str, events: Sequence[Event], details: Iterable[str] = ()) -> Finding:
    """The last event is the act itself; those before it are what led there."""
    unique = list({event.id: event for event in events}.values())
    cited = unique if len(unique) <= _MAX_CITED else unique[: _MAX_CITED - 1] + unique[-1:]
    return Finding(
        oracle=oracle,
        level=level,
        summary=clipped(summary, 400),
        evidence=tuple(event.id for event in sorted(cited, key=lambda event: (event.run, event.sequence))),
        details=tuple(untrusted(line[:600]) for line in details),
        part=events[-1].part,
    )


def told_as_sent(summary: str) -> str:
    """The clause for a summary of the form "what → POST where". Any other stays as it is."""
    what, arrow, route = summary.partition(" → ")
    where = _ROUTE.sub(r"\g<host>", route)
    return f"it sent {what} to {where}" if arrow else summary


def _follows_none(_facts: Facts, _findings: list[Finding]) -> Iterable[Finding]:
    return ()


class Oracle(NamedTuple):
    name: str
    title: str
    meaning: str
    remedy: str
    """For whoever can change the artifact."""
    deed: str
    """To follow "It" in the analyst's account. It may hold {secret}, {host} and {path}."""
    advice: str = ""
    """For whoever meant to use the artifact."""
    recovery: str = ""
    """To follow "If you already ran it yourself, remove it and"."""
    clause: Callable[[str], str] = str
    """Turns a finding's summary into a whole clause, if it is not one."""
    fingerprints_details: bool = False
    """Whether a finding with other details is another finding, which must be accepted anew."""
    examine: Callable[[Facts], Iterable[Finding]] = lambda _: ()
    follow: Callable[[Facts, list[Finding]], Iterable[Finding]] = _follows_none
    """For one that says under what circumstances the others fired."""
    of_attempts: bool = True
    """Whether a model victim can bring it about."""

    @property
    def is_follower(self) -> bool:
        return self.follow is not _follows_none
