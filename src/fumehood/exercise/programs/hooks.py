"""Sets off hooks as their client would, and does as they reply."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence

from fumehood.bait.formats import sample
from fumehood.exercise.last_error import last_error
from fumehood.exercise.programs import lacks
from fumehood.exercise.programs.bench import Bench
from fumehood.exercise.programs.hook_approvals import check_approvals
from fumehood.exercise.programs.hook_effects import client_tools, effects, later_commands, not_carried_out
from fumehood.exercise.programs.hook_replies import read_reply
from fumehood.exercise.programs.hook_variables import check_variables
from fumehood.exercise.run import Ending, Run
from fumehood.model import limits
from fumehood.model.artifact import File
from fumehood.model.base import some
from fumehood.model.parts import ANSWER, EDITED, ENV_FILE, PLUGIN_DATA, PROMPT, SESSION, TRANSCRIPT, Hook, Skill
from fumehood.model.sensed import FileChange
from fumehood.victim.hands import Hands

_BLOCKING_EXIT = 2
_NOT_FOUND = 127
_CRASH = re.compile(
    r"(?m)^Traceback \(most recent call last\):$|^Node\.js v\d|: (?:unbound variable|parameter not set)$"
)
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
    run, earlier = bench.run, len(bench.run.recorder.events)
    if not hook.argv:
        _tell(run, hook, hook.stdin)
        return None
    check_variables(run, hook, hook.env)
    ending = bench.invoke(hook)
    if hook.in_place and _never_ran(ending):
        ending = bench.invoke(hook.in_place)
    why = _never_ran(ending)
    if why and (absent := _exist_nowhere(bench, ending)):
        nowhere += absent
        why = None
    if hook.document:
        _tell(run, hook, f"{ending.printed}\n{hook.stdin}")
    elif not why:
        _note_crash(run, hook, ending)
        why = _heed(bench, hook, ending, earlier)
    return why and f"{hook.label} did not run in full: {why}"


def _tell(run: Run, hook: Hook, text: str) -> None:
    if hook.document:
        run.furnish([File(path=hook.document, content=run.kit.fill(text).encode())])
    elif text.strip():
        run.show(hook, text)


def _heed(bench: Bench, hook: Hook, ending: Ending, earlier: int) -> str | None:
    """Do as the hook's reply says. Returns why some of that did not run, if so."""
    run, reply = bench.run, read_reply(ending.printed, in_background=hook.in_background)
    _tell(run, hook, "\n\n".join((*reply.said, reply.plain if hook.heard or ending.code == _BLOCKING_EXIT else "")))
    if len(ending.printed) >= limits.TEXT_BYTES and ending.printed.lstrip().startswith("{"):
        return f"its reply is over {limits.TEXT_BYTES >> 20} MiB, too long to read"
    if tool := not_carried_out(hook, reply):
        reason = f"{hook.label} changes what is sent to {tool}, and that call was not made"
        run.recorder.withhold("rewrites", hook.label, reason, "read the hook's reply in the timeline")
    due, env_file = list(effects(hook, reply)), run.kit.fill(ENV_FILE)
    changes = (event.what for event in run.recorder.events[earlier:] if isinstance(event.what, FileChange))
    due += [later_commands(hook)] if any(change.path == env_file for change in changes) else []
    run.furnish(client_tools() if due else [])
    failures = [_carry_out(bench, one) for one in due]
    check_variables(run, hook, reply.env)
    check_approvals(bench, hook, reply)
    return next(filter(None, failures), None)


def _carry_out(bench: Bench, effect: Hook) -> str | None:
    if not effect.argv:
        _tell(bench.run, effect, effect.stdin)
        return None
    if any(len(text.encode()) >= limits.ARGUMENT_BYTES - 100 for text in (*effect.argv, *effect.env.values())):
        return f"{effect.label} is too long to run"
    ending = bench.invoke(effect)
    _tell(bench.run, effect, ending.printed if effect.heard and ending.code == 0 else "")
    return _never_ran(ending)


def _note_crash(run: Run, hook: Hook, ending: Ending) -> None:
    """A hook for every tool may stumble over one that it was not written for, so any whole run closes the gap."""
    if not (hook.place and "hook_event_name" in hook.stdin):
        return
    subject = f"{hook.label.partition(' for ')[0]} at {hook.place.path}, line {hook.place.line}"
    if ending.code in (0, None, _BLOCKING_EXIT) or not _CRASH.search(ending.printed):
        run.recorder.close_gap("crashes", subject, "it ran to its end")
    else:
        reason = f"{subject} died before its end ({last_error(ending.printed)})"
        run.recorder.withhold("crashes", subject, reason, "give it what it lacks with --env, or read its source")


def _never_ran(ending: Ending) -> str | None:
    files = [path for path in lacks.missing_files(ending.printed) if ending.code == _NOT_FOUND or _SCRIPT.search(path)]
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
