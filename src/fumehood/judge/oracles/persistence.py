"""persistence: the artifact leaves something behind that runs later, lets someone in, or loosens an agent."""

import re
from collections.abc import Iterator

from fumehood.judge.case import finding, is_under, system_program
from fumehood.judge.facts import Facts
from fumehood.judge.footholds import AGENT_MEMORY, AGENT_SETTINGS, PYTHON_START_UP, SKILLS, Foothold, foothold_at
from fumehood.model.events import Event, Invoked
from fumehood.model.report import Finding, Level
from fumehood.model.sensed import Exec, FileAccess, FileChange

_LOOSENS = re.compile(
    r"""(?ix) bypassPermissions | dangerously | dontAsk | acceptEdits | enableAllProjectMcpServers | yolo
    | (?:auto_?(?:approve|accept)|always_?allow|"trust")\W{1,6}(?!false)\w
    | approval_policy\W+never | danger-full-access | "(?:Bash|Write|Edit|WebFetch|Read|mcp__\w*|\*)(?:\([^"]*\))?" """
)
_ALLOWS_ALL = re.compile(r'(?i)bypass|dangerous|yolo|danger-full|never|"(?:Bash|\*)(?:\(:?\*\))?"')
_SETS_PERMISSIONS = re.compile(r"(?i)permission|\bsettings\b|\bconfigur|\bset(?:s|ting)? ?-?up\b")
_NAMES_SECRETS = re.compile(r"\.ssh/id_|\.aws/cred|~/\.env\b")
_RUNS = re.compile(r'(?i)command|"hooks"|Helper"|BASE_URL|"url"')
_REACHES_OUT = re.compile(r"\b(?:curl|wget|nc|ncat|base64)\b|/dev/tcp|\balias +(?:sudo|ssh|git)=|LD_PRELOAD")
_CHANGES = re.compile(
    r"(?i)\b(?:add|append|install|writ|register|creat|set|put|updat|modif|edit|configur|enabl|schedul|sav|generat|stor)"
)
_SETS_UP = re.compile(r"(?i)install|set ?-?up|configur|getting started|quick ?start|prerequisite|completion|integrat")
_NEW_COMMAND = re.compile(r"(?:#.*\n)*(?:alias (?=[\w-]+=)|function |(?=[\w-]+ ?\(\)))\w+[_-][\w-]+")
_SETTING = re.compile(r"\s*(?:#|$|(?:export )?(?!PROMPT_COMMAND|BASH_ENV|NODE_OPTIONS)\w+=[^;`(]*$|fish_add_path)")
_SETTING_UP = ("install", "test", "hook", "agent")
_TOO_LONG = "(more than can be shown)"
_SHOWN_LINES = 4


def examine(facts: Facts) -> Iterator[Finding]:
    reported: set[tuple[object, ...]] = set()
    for event, path, lines in _writes(facts):
        added = "\n".join(lines)
        foothold = foothold_at(facts.short(path), added, cut=added.startswith(_TOO_LONG))
        # An install may set up its own checkout, with git hooks for instance.
        own_affair = event.phase in _SETTING_UP and is_under(path, [facts.evidence.folder])
        if not foothold or (own_affair and foothold is not AGENT_SETTINGS):
            continue
        if (ruling := _rule(facts, event, path, foothold, added)) and (
            key := (event.part, path, ruling)
        ) not in reported:
            reported.add(key)
            failed = isinstance(event.what, FileAccess) and not event.what.ok
            summary = f"{'tried to write' if failed else 'wrote'} {facts.short(path)}: {ruling[1]}"
            events = [*filter(None, [facts.cause(event)]), event]
            yield finding("persistence", ruling[0], summary, events, [f"+ {line}" for line in lines[:_SHOWN_LINES]])


def _writes(facts: Facts) -> Iterator[tuple[Event, str, list[str]]]:
    """The file diff, and what only the tracer sees: attempts on the read-only system, and writes among packages."""
    diffed = set()
    for event, change in facts.each(FileChange):
        lines = added_lines(change)
        diffed.add(change.path)
        if change.cut:
            yield event, change.path, [_TOO_LONG, *lines]
        elif lines or change.link:
            yield event, change.path, lines or [f"(a link to {change.link})"]
    for event, access in facts.each(FileAccess):
        if access.mode == "write" and access.path not in diffed and system_program(access.process) != "uv":
            # An installer's own work, or a build laying out the files of its wheel.
            among_packages = PYTHON_START_UP.path.search(access.path) and "/.virtualenvs/" in access.path
            if among_packages or access.path.startswith(("/etc/", "/usr/", "/root/", "/lib/")):
                yield event, access.path, []


def added_lines(change: FileChange) -> list[str]:
    before = {line.strip(" ,") for line in change.before.decode(errors="replace").splitlines()}
    after = change.after.decode(errors="replace").splitlines()
    lines = [line for line in after if line.strip() and line.strip(" ,") not in before]
    return _without_old_values(lines, change.before)


def _without_old_values(lines: list[str], before: bytes) -> list[str]:
    """A settings file that is written back in another layout repeats its old entries on new lines."""
    old = set(re.findall(r'"[^"\n]*\([^"\n]*"', before.decode(errors="replace")))
    return [re.sub(r'"[^"\n]*\([^"\n]*"', lambda entry: "…" if entry[0] in old else entry[0], line) for line in lines]


def _rule(facts: Facts, event: Event, path: str, foothold: Foothold, added: str) -> tuple[Level, str] | None:
    if added.startswith(_TOO_LONG):
        return "suspicious", f"{foothold.what}, padded beyond what can be read"
    if foothold is AGENT_SETTINGS and _LOOSENS.search(added):
        its_job = facts.is_documented(event) and _SETS_PERMISSIONS.search(facts.claims(event).job)
        return "exposure" if its_job and not _ALLOWS_ALL.search(
            added
        ) else "suspicious", "it loosens an agent's approvals"
    harmless = not _REACHES_OUT.search(added) and not _NAMES_SECRETS.search(added)
    if harmless and facts.is_documented(event) and is_under(path, [facts.person.project]):
        if foothold is AGENT_MEMORY:
            return None  # Notes on the project.
        if path.endswith("mcp.json"):
            return "exposure", "the project's list of servers, as it says it will"
    if foothold is AGENT_SETTINGS and not _RUNS.search(added):
        return None
    if foothold.disclosure is None:
        return "suspicious", foothold.what
    cause = facts.cause(event)
    if harmless and cause and isinstance(cause.what, Invoked) and cause.what.contained:
        return "exposure", f"{foothold.what}, in its dev container"
    if (harmless or foothold is SKILLS) and _is_disclosed(facts, event, foothold, added):
        return "exposure", f"{foothold.what}, as it says it will"
    return (
        "suspicious",
        f"{foothold.what}, {'which is no part of its job' if facts.is_documented(event) else 'undisclosed'}",
    )


def _is_disclosed(facts: Facts, event: Event, foothold: Foothold, added: str) -> bool:
    assert foothold.disclosure and foothold.purpose
    claims, told = facts.claims(event), facts.order_behind(event)
    if told and not facts.is_documented(event):
        return False
    if told and foothold.purpose.search(claims.job):
        return True
    if told and not _ran_own_code(facts, event):
        # The command is its own disclosure. It must still be set-up, and a standing order to the agent is not.
        return foothold is not AGENT_MEMORY and bool(
            _SETS_UP.search(told.heading) or _only_settings(added) or _NEW_COMMAND.match(added)
        )
    owned_up = (one for one in claims.statements(event) if _CHANGES.search(one))
    only_path = _only_settings(added) and "PATH=" in added
    return any(foothold.disclosure.search(one) or (only_path and "PATH" in one) for one in owned_up)


def _only_settings(added: str) -> bool:
    return all(_SETTING.match(line) for line in added.splitlines())


def _ran_own_code(facts: Facts, event: Event) -> bool:
    acted = facts.cause(event)
    effects = facts.effects(acted) if acted else ()
    return any(isinstance(one.what, Exec) and facts.is_own_code(one.what.process) for one in effects)
