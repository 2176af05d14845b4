"""Runs on a machine that looks like macOS or Windows, for code that asks which system it is on."""

from collections.abc import Iterator

from fumehood.exercise.other_system import variables_of
from fumehood.intake.files import decode
from fumehood.intake.harvest.systems import systems_tested
from fumehood.investigate.exploring.reach import sources_of
from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.model.base import untrusted
from fumehood.model.events import Invoked
from fumehood.model.plan import Plan
from fumehood.model.sensed import Exec


def other_systems(inquiry: Inquiry, done: Done) -> Iterator[Plan]:
    by_file = {file.path: systems_tested(decode(file.content)) for file in sources_of(inquiry, done)}
    askers = tuple(untrusted(path) for path, systems in by_file.items() if systems)
    tested = (*by_file.values(), *map(systems_tested, set(_inline_code(done))))
    for system in sorted({system for systems in tested for system in systems}, key=str.lower):
        env = variables_of(system) | inquiry.options.env
        yield done.again(steps=done.brief_steps, condition=f"on {system}", env=env, system=system, askers=askers)


def _inline_code(done: Done) -> Iterator[str]:
    """Hooks, install scripts and documented commands need be in no source file."""
    for event in done.events:
        if isinstance(what := event.what, Invoked):
            yield " ".join(what.command)
        elif isinstance(what, Exec) and what.argv[1:2] in (("-c",), ("-e",), ("-lc",)):
            yield " ".join(what.argv[2:])
