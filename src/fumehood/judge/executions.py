"""What a lone program printed and did, and what WebAssembly modules were denied."""

from collections.abc import Iterator

from fumehood.judge.facts import Facts
from fumehood.judge.tools import observed
from fumehood.model.base import Untrusted, clipped
from fumehood.model.events import Denied, Event, Invoked, Output
from fumehood.model.marks import HOME
from fumehood.model.report import Denial, Execution
from fumehood.model.sensed import Exec, FileAccess
from fumehood.model.wasi import RUNNER

_KEPT_CHARACTERS = 32 << 10
_MOST_DENIALS = 100


def executions(facts: Facts) -> Iterator[Execution]:
    programs = {program.name: program for program in facts.evidence.artifact.programs}
    for start, invoked in facts.each(Invoked):
        if facts.is_aside(start) or not (start.part and (program := programs.get(start.part))):
            continue
        if ending := next((one.what for one in facts.effects(start) if isinstance(one.what, Output)), None):
            text = ending.text
            cut = len(text) > 2 * _KEPT_CHARACTERS
            yield Execution(
                part=program.name,
                command=(program.path, *invoked.command[len(program.command) :]),
                exit_status=None if ending.stopped else ending.exit_code,
                output=Untrusted(f"{text[:_KEPT_CHARACTERS]}\n{text[-_KEPT_CHARACTERS:]}") if cut else text,
                output_cut=cut,
                observed=observed(facts, list(_acts(facts, start))),
                evidence=start.id,
            )


def _acts(facts: Facts, start: Event) -> Iterator[Event]:
    """Up to the next start, and so with what it left running. Being started is not its own act."""
    runner, launched = RUNNER.replace(HOME, facts.person.home), False
    for event in facts.main_events:
        if event.run != start.run or event.sequence <= start.sequence or event.actor == "victim":
            continue
        match event.what:
            case Invoked():
                return
            case Exec(ok=ok) if not launched:
                launched = ok
            case FileAccess(path=path) if path == runner:
                pass
            case _:
                yield event


def denials(facts: Facts) -> tuple[Denial, ...]:
    found: dict[object, Denial] = {}
    for event, denied in facts.each(Denied):
        target = clipped(facts.short(denied.target), 300)
        one = Denial(capability=denied.capability, target=target, part=event.part, evidence=event.id)
        found.setdefault((event.part, denied.capability, target), one)
    return tuple(found.values())[:_MOST_DENIALS]
