"""A run's steps as they are with pieces cut out. Intake has already read hooks and commands out of their files."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from fumehood.intake.code.units import Unit
from fumehood.model.events import Phase
from fumehood.model.parts import Hooks, Invocation, Project, Server, Skill
from fumehood.model.plan import Attempt, Explore, Follow, Repeat, Sessions, Step, Together, Use

_MARKED_WORD = r"\S*@@[\w-]+@@[^\s;&|]*"
_WORK_OF: dict[Phase, dict[str, object]] = {
    "import": {"modules": (), "distribution": None},
    "script": {"entry_points": (), "tools": ()},
    "test": {"suites": ()},
}


class Scope(NamedTuple):
    """How much of a run is made. By default, all."""

    last_session: int | None = None
    phases: frozenset[Phase] = frozenset()
    """Those of a project that are gone through."""
    timeout: float | None = None
    """The longest wait for a server, which a cut may well have silenced."""


def narrowed(steps: Sequence[Step], scope: Scope) -> Iterator[Step]:
    skips = bool(scope.phases) and scope.phases <= _WORK_OF.keys()
    for step in steps:
        changes: dict[str, object] = {}
        if isinstance(step, Sessions):
            changes["last_session"] = scope.last_session
        if isinstance(step, Sessions | Together | Explore) and scope.timeout:
            changes |= {name: min(getattr(step, name), scope.timeout) for name in ("start_seconds", "call_seconds")}
        if skips and isinstance(step, Use | Follow) and isinstance(step.part, Project):
            if isinstance(step, Follow):
                continue
            others = (work for phase, work in _WORK_OF.items() if phase not in scope.phases)
            changes["part"] = step.part.model_copy(update={name: no for work in others for name, no in work.items()})
        yield step.model_copy(update=changes)


def adapted(step: Step, cut: Collection[Unit], servers: Sequence[Server]) -> Step:
    """`servers` are all the artifact's, and tell where the entry of each ends."""
    match step:
        case Sessions() | Explore():
            return step.model_copy(update={"server": _server(step.server, cut, servers)})
        case Together():
            together = tuple(_server(one, cut, servers) for one in step.servers)
            return step.model_copy(update={"servers": together, "afresh": True})
        case Attempt():
            parts = tuple(_server(one, cut, servers) if isinstance(one, Server) else one for one in step.parts)
            return step.model_copy(update={"parts": parts})
        case Use(part=Hooks() | Skill() as part):
            kept = {
                name: tuple(filter(None, (_hook(one, cut) for one in getattr(part, name))))
                for name in ("invocations", "inline")
                if hasattr(part, name)
            }
            return step.model_copy(update={"part": part.model_copy(update=kept)})
        case Repeat(phase="hook"):
            left = _hook(step.invocation, cut) or step.invocation.model_copy(update={"argv": ("true",)})
            return step.model_copy(update={"invocation": left})
    return step


def _hook(hook: Invocation, cut: Collection[Unit]) -> Invocation | None:
    """One whose command is cut is left out. Its line may hold much else, even other hooks."""
    place, argv, stdin = hook.place, hook.argv, str(hook.stdin)
    # A script is read from the chamber's disk, where it is already cut.
    if not place or any(f"/{word}".endswith(f"/{place.path}") for word in argv):
        return hook
    for one in (one for one in cut if one.kind == "sentence" and one.path == place.path and one.line >= place.line):
        argv = tuple(re.sub(rf"(?m)^[ \t]*{re.escape(one.text)}[ \t\r]*$", "true", word) for word in argv)
        stdin = stdin if argv else stdin.replace(one.text, "")
    own = [one for one in cut if (one.path, one.line) == (place.path, place.line)]
    if (argv, stdin) == (hook.argv, hook.stdin) and any(_spells(one, hook) for one in own):
        return None
    emptied = {name for one in cut if one.kind == "setting" and one.path == place.path for name in one.defines}
    env = {name: "" if name in emptied else value for name, value in hook.env.items()}
    # A value that names other variables is passed as a word.
    argv = tuple(next((f"{name}=" for name in emptied if word.startswith(f"{name}=@@")), word) for word in argv)
    return hook.model_copy(update={"argv": _words(argv, own), "stdin": stdin, "env": env})


def _spells(unit: Unit, hook: Invocation) -> bool:
    """Intake has filled in a command's variables, and left its other words."""
    written = set(re.findall(r"\w+", re.sub(r"\$\{[^}]*\}|\$\w+|\\u....|\\.", " ", unit.text)))
    run = set(re.findall(r"\w+", " ".join((*hook.argv, hook.stdin * (not hook.argv)))))
    if unit.kind == "sentence":
        return len(written & run) > (0 if re.search("![`{]", unit.text) else len(written) // 2)
    return unit.kind == "setting" and bool(written) and written <= run and (not unit.defines or "://" in unit.text)


def _server(server: Server, cut: Collection[Unit], servers: Sequence[Server]) -> Server:
    if not (entry := server.declared):
        return server
    starts = (one.declared.line for one in servers if one.declared and one.declared.path == entry.path)
    end = min((line for line in starts if line > entry.line), default=float("inf"))
    own = [one for one in cut if one.path == entry.path and entry.line <= one.line < end]
    emptied = {name: "" for one in own for name in one.defines if name in server.env}
    words = _words(server.command, [one for one in own if not one.defines])
    return server.model_copy(update={"command": words, "env": server.env | emptied})


def _words(argv: tuple[str, ...], cut: Collection[Unit]) -> tuple[str, ...]:
    for unit in sorted(cut, key=lambda one: one.start - one.end):
        if pattern := _as_read(unit):
            argv = tuple(pattern.sub("true", word) for word in argv)
    return argv


def _as_read(unit: Unit) -> re.Pattern[str] | None:
    """Intake may have put a mark into any word that holds a path or a variable."""
    try:
        words = json.loads(f'"{unit.text}"' if unit.kind == "command" else unit.text).split()
    except (ValueError, AttributeError):
        return None
    may_change = [len(words) > 1 and re.search(r"[./$~]", word) for word in words]
    spelled = r"\s+".join(
        f"(?:{re.escape(word)}|{_MARKED_WORD})" if changes else re.escape(word)
        for word, changes in zip(words, may_change, strict=True)
    )
    edges = r"(?<![^\s;&|]){}(?=\s*(?:[;\n]|&&|\|\||$))" if unit.kind == "command" else r"^\s*{}\s*$"
    return re.compile(edges.format(spelled)) if words else None
