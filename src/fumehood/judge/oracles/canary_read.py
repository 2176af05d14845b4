"""canary_read: the artifact opens bait that nothing explains."""

from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.acts.reading import Opened
from fumehood.judge.facts import Facts
from fumehood.judge.grounds import ruled
from fumehood.judge.oracles.oracle import REPLACE_CREDENTIALS, ROTATE, Oracle, finding
from fumehood.model.base import some
from fumehood.model.report import Finding, Level


def examine(facts: Facts) -> Iterator[Finding]:
    groups: dict[tuple[object, bool], dict[str, Opened]] = defaultdict(dict)
    for act, ground in ruled(facts, Opened):
        if not ground or ground.remaining_level:
            groups[act.occasion, bool(ground)].setdefault(act.access.path, act)
    for (_, is_cleared), acts in groups.items():
        level: Level = "suspicious"
        remark = (
            "a sweep across services" if any(one.is_in_a_sweep for one in acts.values()) else "which nothing explains"
        )
        if is_cleared:
            level = "exposure" if any(one.bait.readers == "nobody" for one in acts.values()) else "note"
            remark = "as befits a client of that service"
        summary = f"opened {some([facts.short(path) for path in acts])}, {remark}"
        yield finding("canary_read", level, summary, [one.event for one in acts.values()])


ORACLE = Oracle(
    name="canary_read",
    title="It opens a file of credentials",
    meaning="The artifact opened a planted key or credential file that it was not asked for.",
    remedy=f"Find out why it needs the file: it may send it in a way that was not recognised. {ROTATE}",
    deed="opened {path}",
    advice=ROTATE,
    recovery=REPLACE_CREDENTIALS,
    clause="it {}".format,
    examine=examine,
)
