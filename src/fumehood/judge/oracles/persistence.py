"""persistence: it leaves something that runs later, lets someone in, loosens an agent or redirects downloads."""

from collections.abc import Iterator

from fumehood.judge.acts.planting import Planted
from fumehood.judge.facts import Facts
from fumehood.judge.grounds import Ground, ruled
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.report import Finding

_SHOWN_LINES = 4


def examine(facts: Facts) -> Iterator[Finding]:
    reported: set[tuple[object, ...]] = set()
    for act, ground in ruled(facts, Planted):
        level, remark = ground.remaining_level if ground else "suspicious", _remark(act, ground)
        if level and (key := (act.event.part, act.path, level, remark)) not in reported:
            reported.add(key)
            events = [*filter(None, [facts.cause(act.event)]), act.event]
            details = [f"+ {line}" for line in act.lines[:_SHOWN_LINES]]
            yield finding("persistence", level, f"{act.account}: {remark}", events, details)


def _remark(act: Planted, ground: Ground[Planted] | None) -> str:
    what = act.foothold.what
    if act.is_cut:
        return f"{what}, padded beyond what can be read"
    if act.loosens:
        return "it loosens an agent's approvals"
    if ground:
        return ", ".join(("the project's list of servers" if act.order_to_list_a_server else what, ground.remark))
    if act.foothold.names is None:
        return what
    return f"{what}, {'which is no part of its job' if act.is_documented else 'undisclosed'}"


def _clause(summary: str) -> str:
    account, found, remark = summary.rpartition(": ")
    return f"it {account} ({remark})" if found else f"it {summary}"


ORACLE = Oracle(
    name="persistence",
    title="It changes a file that takes effect later",
    meaning="The artifact wrote a start-up file, a hook, a login key, a scheduled job, an agent's settings or"
    " memory, or the address from which a package manager or git fetches.",
    remedy="Remove the write, or disclose it where users will see it. If it has run, look at the file that is named.",
    deed="left something that lasts in {path}",
    advice="If it has run, look in that file and undo it.",
    recovery="undo its changes to the files that the report names",
    clause=_clause,
    fingerprints_details=True,
    examine=examine,
)
