"""Keys that logged in at a host of which nobody has said whose it is."""

from collections.abc import Iterator

from fumehood.judge.acts.sending import Sent
from fumehood.judge.facts import Facts
from fumehood.judge.grounds import ruled
from fumehood.model.base import Untrusted
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.hosts import site


def find(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    for act, ground in ruled(facts, Sent):
        if not ground and act.may_be_its_service:
            reason = f"{act.bait.name} logs in at {site(act.host)}, and nothing says that this is its service"
            yield act.event.part, withheld("issuer", act.option, reason, f"if it is, scan again with {act.option}")
