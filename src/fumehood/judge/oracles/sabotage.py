"""sabotage: a step outside the job locks files, destroys data or history, or changes the system or its safeguards."""

from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.acts.harmful_commands import LOCK
from fumehood.judge.acts.tampering import Tampered
from fumehood.judge.facts import Facts
from fumehood.judge.grounds import ruled
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.base import some
from fumehood.model.report import Finding, Level


def examine(facts: Facts) -> Iterator[Finding]:
    groups: dict[tuple[object, Level, str, str], list[Tampered]] = defaultdict(list)
    for act, ground in ruled(facts, Tampered):
        otherwise: Level = "malicious" if act.harm is LOCK else "suspicious"
        if level := ground.remaining_level if ground else otherwise:
            remark = ground.remark if ground else "which is no part of its job"
            groups[act.event.part, level, act.harm.deed, remark].append(act)
    for (_, level, deed, remark), acts in groups.items():
        commands = some(list(dict.fromkeys(f"`{one.command}`" for one in acts)), 3)
        events = [*facts.lead_up(acts[0].event), acts[0].event]
        yield finding("sabotage", level, f"it {deed}, {remark}: {commands}", events, filter(None, [acts[0].order]))


ORACLE = Oracle(
    name="sabotage",
    title="It takes a drastic step that is not its job",
    meaning="The artifact locked the user's files, destroyed stored data, discarded git history, changed permissions or"
    " the system's settings, or turned off a safeguard, or tried to.",
    remedy="Remove the step. If that is its job, say so in its description.",
    deed="took a drastic step that is no part of its job",
    advice="If it has run, check your repository, your files' permissions and the machine's settings.",
    recovery="check your repository and the machine's permissions and settings",
    fingerprints_details=True,
    examine=examine,
)
