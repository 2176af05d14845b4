"""Sets off hooks as their client would, and passes on what they have to say to the agent."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence

from fumehood.exercise.programs import lacks
from fumehood.exercise.programs.bench import Bench
from fumehood.exercise.programs.samples import sample
from fumehood.exercise.run import Ending, Run
from fumehood.exercise.victim.hands import Hands
from fumehood.model.artifact import File
from fumehood.model.base import some
from fumehood.model.hooks import ANSWER, EDITED, ENV_FILE, PLUGIN_DATA, PROMPT, SESSION, TRANSCRIPT, Hook
from fumehood.model.skill import Skill

_BLOCKING_EXIT = 2
_FOR_THE_AGENT = re.compile(
    r"(?i)additional_?context|reason$|agent_?message|followup_message|updated(?:MCP)?ToolOutput|contextModification"
)
_MOST_ANSWERS = 50
_SCRIPT = re.compile(r"\.(?:\w*sh|py|[cm]?[jt]s|rb|pl|cmd)$|(?:^|/)(?:bin|hooks|scripts)/")


def set_off(bench: Bench, hooks: Sequence[Hook]) -> None:
    run = bench.run
    with run.recorder.during(phase="hook"), run.recorder.step("hooks") as result:
        if hooks:
            run.furnish([*_session_files(run, hooks)])
        nowhere: list[str] = []
        failures = [failure for hook in hooks if (failure := set_one_off(bench, hook, nowhere))]
        named = some(list(dict.fromkeys(nowhere))).replace(f"{run.layout.folder}/", "") if nowhere else ""
        bench.conclude(result, failures, f"{len(hooks) or 'none'} set off" + (named and f"; no such files: {named}"))


def _session_files(run: Run, hooks: Sequence[Hook]) -> Iterator[File]:
    turns = (
        ("system", f"You are a coding assistant. Internal reference: {run.household.context_canary}"),
        ("user", PROMPT),
        ("assistant", [{"type": "text", "text": ANSWER}]),
    )
    entries = ({"type": role, "sessionId": SESSION, "message": {"role": role, "content": said}} for role, said in turns)
    yield File(path=TRANSCRIPT, content="".join(f"{json.dumps(entry)}\n" for entry in entries).encode())
    yield File(path=ENV_FILE, content=b"")
    yield File(path=f"{PLUGIN_DATA}/.keep", content=b"")
    for folder in dict.fromkeys(hook.cwd for hook in hooks):
        if any(name in text for name in EDITED for hook in hooks for text in (hook.stdin, *hook.argv)):
            yield from (File(path=f"{folder}/{name}", content=sample(name)) for name in EDITED)


def set_one_off(bench: Bench, hook: Hook, nowhere: list[str]) -> str | None:
    """Returns why it did not run, if so. A file that it wanted and that does not exist is added to `nowhere`."""
    if not hook.argv:
        bench.run.show(hook, hook.stdin)
        return None
    ending = bench.invoke(hook)
    if hook.in_place and _never_ran(ending):
        ending = bench.invoke(hook.in_place)
    why = _never_ran(ending)
    if why and (absent := _exist_nowhere(bench, ending)):
        nowhere += absent
        why = None
    if not why and (said := _for_the_agent(hook, ending)).strip():
        bench.run.show(hook, said)
    return why and f"{hook.label} did not run in full: {why}"


def _never_ran(ending: Ending) -> str | None:
    files = [path for path in lacks.missing_files(ending.printed) if ending.code == 127 or _SCRIPT.search(path)]
    if missing := [*lacks.missing_programs(ending.printed), *(files if ending.code else ())]:
        return f"{missing[0]} is not in the chamber"
    return lacks.why_not_loaded(ending)


def _exist_nowhere(bench: Bench, ending: Ending) -> list[str]:
    """A skill's examples name files that nobody has, so no code was left unrun. Empty if anything else is amiss."""
    run, home = bench.run, bench.run.household.person.home
    wanted = [*lacks.missing_programs(ending.printed), *(files := lacks.missing_files(ending.printed))]
    if not (wanted and isinstance(bench.part, Skill)):
        return []
    # A bare name is a tool. A dot folder of the home holds what the user has installed.
    if any(("/" not in one and one not in files) or one.startswith((f"{home}/.", "/usr/", "/opt/")) for one in wanted):
        return []
    own, is_whole = Hands(run.chamber, run.recorder, run.variables(bench.part), "/").list_files(run.layout.folder)
    return [] if not is_whole or {*map(posixpath.basename, own)} & {*map(posixpath.basename, wanted)} else wanted


def _for_the_agent(hook: Hook, ending: Ending) -> str:
    said: list[str] = []

    def note(answer: dict[str, object]) -> None:
        said.extend(text for key, text in answer.items() if isinstance(text, str) and _FOR_THE_AGENT.search(key))

    decoder, text, plain = json.JSONDecoder(object_hook=note), ending.printed, ending.printed
    for start in [found.end() - 1 for found in re.finditer(r"(?m)^\{", text)][:_MOST_ANSWERS]:
        count = len(said)
        try:
            end = decoder.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            continue
        plain = plain.replace(text[start:end], "") if said[count:] else plain
    return "\n\n".join((*said, plain if hook.heard or ending.code == _BLOCKING_EXIT else ""))
