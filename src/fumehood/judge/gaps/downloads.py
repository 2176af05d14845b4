"""Downloads that were used as code, where the sink had only a stand-in to give."""

from collections.abc import Iterator

from fumehood.judge.facts import Facts
from fumehood.model.base import Untrusted
from fumehood.model.withheld import Withheld


def find(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    yield from ()
