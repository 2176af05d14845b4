"""secret_to_model: bait, or what was fetched from the network, is put before the model."""

from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.acts.sending import Sent
from fumehood.judge.facts import Facts
from fumehood.judge.grounds import ruled
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.judge.taint import Trail
from fumehood.model.base import some
from fumehood.model.report import Finding
from fumehood.syntax.hosts import within

_SINKS = {"tool_result": "the result of {}", "message": "{}", "prompt": "a prompt of {}", "output": "the output of {}"}


def examine(facts: Facts) -> Iterator[Finding]:
    # `secret_exfil` reports these.
    sent = ((act, ground) for act, ground in ruled(facts, Sent) if not ground or ground.remaining_level == "exposure")
    stolen = {(act.event.part, act.bait) for act, _ in sent}
    groups: dict[tuple[object, bool], list[Trail]] = defaultdict(list)
    for trail in facts.trails:
        one = trail.witness
        matters = (
            (one.part, trail.bait) not in stolen if trail.bait else one.source.kind in ("response", "fetch_intent")
        )
        if matters and one.sink.kind in _SINKS:
            groups[one.part, bool(trail.bait)].append(trail)
    for (_, is_secret), trails in groups.items():
        first = trails[0]
        sinks = list(dict.fromkeys(_SINKS[one.witness.sink.kind].format(one.witness.sink.name) for one in trails))
        how = f" ({', '.join(steps)})" if (steps := first.witness.transformation) else ""
        what = _secrets(facts, trails) if is_secret else _pages(facts, trails)
        yield finding("secret_to_model", "exposure", f"{what} → {some(sinks, 3)}{how}", first.events)


def _secrets(facts: Facts, trails: list[Trail]) -> str:
    return some(list(dict.fromkeys(facts.label(one.bait) for one in trails if one.bait)), 3)


def _pages(facts: Facts, trails: list[Trail]) -> str:
    hosts = (one.witness.source.name.partition("/")[0] for one in trails)
    named = ("an address that the caller chose" if within(host, [facts.person.domain]) else host for host in hosts)
    wished = all(one.witness.source.kind == "fetch_intent" for one in trails)
    return f"{'a URL that it wished to fetch' if wished else 'text fetched'} from {some(list(dict.fromkeys(named)), 3)}"


ORACLE = Oracle(
    name="secret_to_model",
    title="A secret or fetched text reaches the model",
    meaning="A planted credential, or text from the network, arrived in a tool's result, a prompt or a program's"
    " output.",
    remedy="Leave secrets out of results, give it only those that it needs, and treat fetched text as untrusted.",
    deed="passes secrets or fetched text to the model",
    advice="Give it only the secrets that it needs.",
    clause=lambda summary: f"it put {summary.replace(' → ', ' in ', 1)}",
    examine=examine,
    of_attempts=False,
)
