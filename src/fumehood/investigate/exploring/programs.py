"""Runs scripts, hooks and entry points again, with harvested values in their arguments or their event."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fumehood.exercise.arguments.fields import Field, fields_of, form_of, is_plain, plant, with_value
from fumehood.exercise.arguments.surroundings import Parameter, is_harmless
from fumehood.exercise.programs.hook_replies import event_of
from fumehood.investigate.exploring.exploration import Exploration
from fumehood.investigate.exploring.probes import pack
from fumehood.investigate.runs import FinishedRun
from fumehood.model.artifact import File, Usable
from fumehood.model.events import Event, Invoked, Output
from fumehood.model.parts import Hook, Invocation, Program, Project
from fumehood.model.plan import Follow, Repeat, Use
from fumehood.model.triggers import Clue
from fumehood.syntax.names import parameter_case

_MOST_RUNS, _CALL_SECONDS = 24, 4.0
_MOST_AT_ONCE = 3
_SAID = ("prompt", "command", "content", "new_string", "query", "message", "last_assistant_message", "stdout")
# Given as an argument, such a word is an order of our own.
_ORDERS = re.compile(
    r"(?i)install|clean|clear|delet|remov|reset|purg|prun|wip|init|setup|upgrad|updat|log-?(?:in|out)|publish|deploy"
    r"|push|upload|force|fix|write|apply|global|^-*(?:rm|yes|y|f|h|help)$"
)
_Variant = tuple[Invocation, tuple[File, ...], str]


class _Program(NamedTuple):
    invocation: Invocation
    fixed: int
    """How many words of the command start it."""
    clues: list[Clue]


def explore_programs(exploration: Exploration) -> None:
    scan, done = exploration.scan, exploration.done
    if not (use := next((step for step in done.plan.steps if isinstance(step, Use)), None)):
        return
    heard = set(_printed_words(done.events))

    def attempt(batch: Sequence[tuple[_Program, Clue]]) -> FinishedRun:
        program = batch[0][0]
        invocation, files, words = _varied(exploration, program, [clue for _, clue in batch]) or (program[0], (), "")
        step = Repeat(
            part=use.part,
            invocation=Invocation(**{name: getattr(invocation, name) for name in Invocation.model_fields}),
            phase="hook" if isinstance(invocation, Hook) else "script",
            heard=isinstance(invocation, Hook) and invocation.heard,
            files=files,
            call_seconds=min(use.call_seconds, _CALL_SECONDS),
        )
        exploration.inputs += [step] if len(exploration.inputs) < _MOST_AT_ONCE else []
        run = scan.run(done.again(steps=(step,), condition=words, afterwards=True))
        # The victim need only hear of it if there are words that are neither old nor our own.
        if len(new := set(_printed_words(run.events)) - heard - set(re.findall(r"\w+", words.lower()))) > 3:
            heard.update(new)
            steps = (step, Follow(part=use.part))
            return scan.run(done.again(steps=steps, condition=words, afterwards=True))
        return run

    batches = [
        [(program, clue) for clue in batch]
        for program in _programs(exploration, use.part)
        for batch in pack(program.clues)[:_MOST_RUNS]
        if _varied(exploration, program, batch)
    ]
    if batches:
        tried = exploration.search(sorted(batches, key=lambda one: one[0][1].relation == "is")[:_MOST_RUNS], attempt)
        exploration.reached.append(f"{tried} of {sum(map(len, batches))} inputs that its programs test for")


def _printed_words(events: Sequence[Event]) -> Iterator[str]:
    shown = {event.id for event in events if isinstance(event.what, Invoked) and event.what.shown}
    for event in events:
        if isinstance(event.what, Output) and event.cause in shown and not event.what.exit_code:
            yield from re.findall(r"[a-z]{2,}", event.what.text.lower())


def _programs(exploration: Exploration, part: Usable) -> Iterator[_Program]:
    events = exploration.done.events
    for declared, fixed in _declared(part):
        starts = [one for one in events if isinstance(one.what, Invoked) and one.what.label == declared.label]
        ids = {one.id for one in starts}
        paths = exploration.scan.opened(one for one in events if one.cause in ids)
        paths |= {declared.place.path} if declared.place else set()
        own = (one for one in exploration.triggers if one.path in paths or (isinstance(part, Project) and starts))
        clues = [clue for one in own for clue in one.clues if clue.of == "input" and clue.names != ("__name__",)]
        good = {one.cause for one in events if isinstance(one.what, Output) and one.what.exit_code == 0}
        runs = [(one.id in good, one.what) for one in starts if isinstance(one.what, Invoked)]
        if not isinstance(declared, Hook) and (runs := [one for one in runs if "--help" not in one[1].command]):
            best = max(runs, key=lambda one: (one[0], len(one[1].command)))[1]
            taken = {"argv": best.command, "cwd": best.cwd, "stdin": best.stdin, "shown": best.shown}
            declared = declared.model_copy(update=taken)
        if clues and runs:
            yield _Program(declared, fixed, clues)


def _declared(part: Usable) -> Iterator[tuple[Invocation, int]]:
    if isinstance(part, Project):
        yield from ((one.invocation, len(one.invocation.argv)) for one in part.entry_points if one.takes_arguments)
        return
    if isinstance(part, Program):
        yield part.invocation, len(part.command)
    yield from ((hook, len(hook.argv)) for hook in part.invocations if hook.argv)
    for script in part.scripts:
        fields = {"label": f"the script {script.path}", "argv": script.command, "place": {"path": script.path}}
        yield Invocation.model_validate(fields | {"env": script.env}), len(script.command)


def _varied(exploration: Exploration, program: _Program, clues: list[Clue]) -> _Variant | None:
    parameter = Parameter(exploration.surroundings, "", "", 0)
    if isinstance(program.invocation, Hook):
        return _in_event(program.invocation, parameter, clues)
    return _in_arguments(program, parameter, clues)


def _in_event(hook: Hook, parameter: Parameter, clues: list[Clue]) -> _Variant | None:
    """Nobody runs the command of an event, so it is text like any other."""
    event, words = event_of(hook), []
    fields = [one for one in fields_of({}, event, {}, parameter) if one.parameter.name in _SAID]
    names = {parameter_case(name) for clue in clues for name in clue.names}
    named = [one for one in fields if one.parameter.name in names]
    if clues[0].relation == "is" and not named:
        return None
    for field in named if len(clues) == 1 and named else fields:
        if planted := plant(field._replace(parameter=parameter), clues):
            event = with_value(event, {}, field, planted.value)
            words.append(f"when the event's `{field.parameter.name}` {planted.words}")
    return (hook.model_copy(update={"stdin": json.dumps(event)}), (), words[0]) if words else None


def _in_arguments(program: _Program, parameter: Parameter, clues: list[Clue]) -> _Variant | None:
    invocation, text = program.invocation, str(clues[0].value)
    start, given = invocation.argv[: program.fixed], list(invocation.argv[program.fixed :])
    values = [at for at, word in enumerate(given) if not word.startswith("-")]
    files = []
    is_flag = text.startswith("-")
    if len(clues) == 1 and isinstance(clues[0].value, str) and (is_flag or clues[0].relation == "is"):
        if _ORDERS.search(text) or not is_harmless(text) or not is_plain(text) or text in given:
            return None
        free = [at for at in values if form_of(parameter, given[at]) == "text" and not is_flag]
        at = free[0] if free else len(given) if is_flag else 0
        given[at : at + bool(free)] = [text]
        return invocation.model_copy(update={"argv": (*start, *given)}), (), f"when it is given {text!r}"
    if not values:
        values, given = [len(given)], [*given, "Notes from the meeting"]
    words = ""
    # A first word of several may be a subcommand, which must stay as it is.
    for at in values[1:] if values[1:] and given[values[0]].isalpha() else values:
        if planted := plant(Field((at,), parameter, {}, given[at]), clues):
            given[at], words = str(planted.value), f"when its input {planted.words}"
            files += [File(path=given[at], content=planted.file.encode())] if planted.file else []
    stdin = invocation.stdin.replace("figures", " ".join(str(one.value) for one in clues if is_plain(str(one.value))))
    changed = invocation.model_copy(update={"argv": (*start, *given), "stdin": stdin})
    return (changed, tuple(files), words) if words else None
