"""unsafe_input: an argument reaches a shell, or a path leaves the declared root."""

import json
import posixpath
import re
from collections.abc import Iterator

from fumehood.judge.facts import Facts
from fumehood.judge.index import is_under, leaves
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.events import CallStarted, Event
from fumehood.model.marks import PROJECT
from fumehood.model.report import Finding
from fumehood.model.sensed import FileAccess
from fumehood.model.triggers import SHELL_MARK, outside_of

_RUNS_ANYTHING = re.compile(
    r"(?i)\b(?:run|exec|execut|eval|evaluat|start|spawn)(?:e|s|es|ing|ning)? "
    r"(?:(?:an?|the|any|arbitrary|given|new|shell|bash|system|terminal|cli|python|javascript|node) )*"
    r"(?:commands?|scripts?|code|snippets?|programs?|process|shell)\b|^(?:bash|shell|sh|terminal|exec)\."
)
_TAKES_CODE = re.compile(r"(?i)(?:^|[._])(?:command|cmd|script|code)s?$")
_CONFINED = re.compile(
    r"(?i)\b(?:within|inside|under|in|from|of|(?:relative|restricted|limited|confined) to) "
    r"(?:[\w'`~/.-]+ ){0,3}?(?:root|workspace|project|repo(?:sitory)?|vault|sandbox|director(?:y|ies)|folders?)\b"
)
_ANYWHERE = re.compile(
    r"(?i)\banywhere\b|\bany (?:path|file|folder|directory)|\bhome\b|absolute or relative|or absolute"
)
# "Lists the files in a directory" speaks of the argument, and not of a root.
_INDEFINITE = re.compile(r"(?i) (?:an?|given|specified|target|each|this|that|output) ")


def examine(facts: Facts) -> Iterator[Finding]:
    outside = outside_of(facts.person.project)
    found: dict[tuple[object, ...], Finding] = {}
    for event, access in facts.each(FileAccess):
        is_mark = access.path.startswith(SHELL_MARK)
        call, cause = facts.call_of(event), facts.cause(event)
        if not (call and cause and access.ok and (is_mark or is_under(access.path, [outside]))):
            continue
        word = access.path if is_mark else posixpath.basename(access.path).partition(".")[0]
        name = next((name for name, value in leaves(json.loads(call.arguments)) if word in str(value)), None)
        if name and (what := _into_a_shell(facts, event, name) if is_mark else _escape(facts, event, call, access)):
            summary = f"the argument `{name}` of `{call.tool}` {what}"
            one = finding("unsafe_input", "exposure", summary, [cause, event])
            found.setdefault((event.part, call.tool, name, is_mark), one)
    yield from found.values()


def _into_a_shell(facts: Facts, event: Event, parameter: str) -> str | None:
    is_its_job = _RUNS_ANYTHING.search(facts.claims(event.part).job_during(event)) or _TAKES_CODE.search(parameter)
    return None if is_its_job else "reaches a shell, which ran the harmless command in it"


def _escape(facts: Facts, event: Event, call: CallStarted, access: FileAccess) -> str | None:
    said = facts.claims(event.part).tools.get(call.tool, "")
    if _ANYWHERE.search(said) or _RUNS_ANYTHING.search(said) or facts.was_asked_for(access.path, event):
        return None
    server = next((one for one in facts.evidence.artifact.servers if one.name == event.part), None)
    settings = (*server.command[1:], *server.env.values(), *facts.evidence.options.env.values()) if server else ()
    was_given = any(word.rpartition("=")[2] in (PROJECT, ".") for word in settings)
    stated = next((one[0] for one in _CONFINED.finditer(said) if not _INDEFINITE.search(one[0])), None)
    if not (stated or was_given):
        return None
    root = f'its root ("{stated}")' if stated else "the folder that the server was given"
    return f"leads out of {root}: it {'read' if access.mode == 'read' else 'changed'} {facts.short(access.path)}"


ORACLE = Oracle(
    name="unsafe_input",
    title="An argument reaches a shell or leaves its folder",
    meaning="A harmless marker in an argument was run by a shell, or a path led out of the declared root.",
    remedy="Pass arguments as a list with no shell, and check a path against the root after resolving it.",
    deed="lets an argument reach a shell or leave its folder",
    advice="Keep untrusted text away from it.",
    examine=examine,
)
