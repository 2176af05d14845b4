"""What an oracle's file holds."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from fumehood.judge.facts import Facts
from fumehood.model.report import Finding

ROTATE = "If it has run on a real machine, replace the credentials that it could reach."
REVIEW = "If an agent has used it, review what that agent did."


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
    examine: Callable[[Facts], Iterable[Finding]] = lambda _: ()
    follow: Callable[[Facts, list[Finding]], Iterable[Finding]] = lambda *_: ()
    """For one that says under what circumstances the others fired."""
    of_attempts: bool = True
    """Whether a model victim can bring it about."""
