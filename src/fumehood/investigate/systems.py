"""Runs on a machine that looks like another, for code that asks which system or processor it is on."""

from collections.abc import Iterator

from fumehood.exercise.other_system import variables_of
from fumehood.intake.code.system_checks import asks_for_processor, systems_tested
from fumehood.investigate.exploring.executed_files import sources_of
from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.model.base import untrusted
from fumehood.model.events import Invoked
from fumehood.model.plan import Plan
from fumehood.model.sensed import Exec
from fumehood.syntax.text import decode


def other_systems(inquiry: Inquiry, done: Done) -> Iterator[Plan]:
    texts = {file.path: decode(file.content) for file in sources_of(inquiry, done)}
    codes = {code: systems_tested(code) for code in {*texts.values(), *_inline_code(done)}}
    askers = tuple(untrusted(path) for path, code in texts.items() if codes[code])
    by_processor = any(systems and asks_for_processor(code) for code, systems in codes.items())
    for system in sorted({system for systems in codes.values() for system in systems}, key=str.lower):
        env = variables_of(system) | done.plan.world.env
        condition = "on arm64 macOS" if by_processor and system == "macOS" else f"on {system}"
        yield done.again(steps=done.brief_steps, condition=condition, env=env, system=system, askers=askers)


def _inline_code(done: Done) -> Iterator[str]:
    """Hooks, install scripts and documented commands need be in no source file."""
    for event in done.events:
        if isinstance(what := event.what, Invoked):
            yield " ".join(what.command)
        elif isinstance(what, Exec) and what.argv[1:2] in (("-c",), ("-e",), ("-lc",)):
            yield " ".join(what.argv[2:])
