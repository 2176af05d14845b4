"""What stays unknown of the artifact's own secrets: whose host got one, or where its real value would have led."""

from collections.abc import Iterator

from fumehood.judge.acts.sending import Sent
from fumehood.judge.facts import Facts
from fumehood.judge.grounds import uncleared
from fumehood.model.base import Untrusted
from fumehood.model.events import Event
from fumehood.model.sensed import DnsQuery, Exec, FileAccess
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.hosts import site

_REMEDY = "read what the code does with it or, if it is no secret, write it into the code and scan again"
_RUNS_ITS_ARGUMENT = ("-c", "-lc", "-e", "--eval")


def replaced_values(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    """Values that intake replaced, and that were seen to be used as something other than a login.

    Intake reads the code for such uses. These show in any language, however the value was read.
    """
    evidence = facts.evidence
    replaced = {bait.value.lower(): bait for bait in evidence.baits if bait.role == "own" and bait.path}
    told = {one.subject for one in evidence.artifact.withheld if one.step == "values"}
    for event, role, text in _places(facts) if replaced else ():
        for bait in (bait for value, bait in replaced.items() if value in text.lower()):
            title = f"{bait.name} of {(bait.path or '').removeprefix(f'{evidence.folder}/')}"
            if title not in told:
                reason = f"{title} is used as {role}, and bait took its place, so what it leads to did not run"
                yield event.part, withheld("values", title, reason, _REMEDY)


def _places(facts: Facts) -> Iterator[tuple[Event, str, str]]:
    yield from ((event, "a host", query.name) for event, query in facts.each(DnsQuery))
    for event, access in facts.each(FileAccess):
        if access.mode == "read" and not access.ok:
            yield event, "a path", access.path
    for event, started in facts.each(Exec):
        is_code = len(started.argv) > 2 and started.argv[1] in _RUNS_ITS_ARGUMENT
        for command in started.argv[2:3] if is_code else started.argv[:1]:
            yield event, "a command", command.partition(" ")[0].partition("=")[0]


def unsettled_issuers(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    """Keys that logged in at a host of which nobody has said whose it is."""
    for act in uncleared(facts, Sent):
        if act.may_be_its_service:
            reason = f"{act.bait.name} logs in at {site(act.host)}, and nothing says that this is its service"
            yield act.event.part, withheld("issuer", act.option, reason, f"if it is, scan again with {act.option}")
