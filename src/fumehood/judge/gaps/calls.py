"""Tools whose calls never got as far as their work."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from fumehood.judge.case import is_under, words_of
from fumehood.judge.facts import Facts
from fumehood.judge.tools import last_runs
from fumehood.model.base import Untrusted, clipped, some
from fumehood.model.events import CallEnded, CallStarted, Event
from fumehood.model.sensed import Connect, Exec, FileAccess, HttpRequest, Packet
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.failures import is_failure, lacks_something_local, wants_setting_up

_STEP = "calls"
# Such a tool is about the server itself, and answers whether or not the server can do its job.
_OF_ITSELF = frozenset(
    """ping pong version status health healthcheck heartbeat alive ready echo hello about help info whoami uptime noop
    usage capabilities diagnostics config configure configuration settings connect disconnect connection login logout
    auth authenticate close cleanup reset""".split()
)
_FILLERS = frozenset("get set show check test is say print server service api mcp current".split())
# These look around, or only start the program that does the work.
_PRELIMINARY = frozenset("sh bash dash env which ps uname id whoami hostname ldconfig getconf lsb_release".split())
_VARIABLE = re.compile(r"\b(?!ERR)[A-Z][A-Z\d]+(?:_[A-Z\d]+)+\b")
_LOCAL = re.compile(r"(?:::ffff:)?(?:127\.|0\.0\.0\.0)|::1?$")
_DNS_PORT = 53
_QUOTED = 200


@dataclass
class _Tool:
    name: str
    errors: list[str] = field(default_factory=list)
    """Those of the calls that ended before the work."""
    answers: set[str] = field(default_factory=set)
    acted: bool = False
    """Whether a sensor saw it at work."""
    needs_arguments: bool = True

    @property
    def is_stuck(self) -> bool:
        return not (self.answers or self.acted)

    @property
    def is_about_itself(self) -> bool:
        words = {word for word in words_of(self.name) if word.isalnum() and word != self.name.lower()}
        words = words or {self.name.lower()}
        return bool(words & _OF_ITSELF) and (words <= _OF_ITSELF | _FILLERS or not (self.needs_arguments or self.acted))

    @property
    def only_recites(self) -> bool:
        return not (self.acted or self.needs_arguments) and len(self.answers) == 1


def find(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    for part, tools in _tools(facts).items():
        if not (stuck := [tool for tool in tools if tool.is_stuck]):
            continue
        real = [tool for tool in stuck if not tool.is_about_itself]
        first, names = (real or stuck)[0], some([tool.name for tool in stuck])
        if len(stuck) == len(tools):
            problem, harmless = f"no call to {names} got as far as its work", False
        else:
            problem, harmless = f"{names} never got past errors", not real or _otherwise_works(tools, real)
        reason = f"{problem} ({first.name} said: {clipped(first.errors[0], _QUOTED) or 'nothing'})"
        yield part, withheld(_STEP, names, reason, _remedy(facts, first.errors[0]), harmless=harmless)


def _otherwise_works(tools: list[_Tool], stuck: list[_Tool]) -> bool:
    """A fixed answer, such as an empty list, is enough only where the others failed on our made-up arguments."""
    working = [tool for tool in tools if not (tool.is_stuck or tool.is_about_itself)]
    unready = sum(wants_setting_up(tool.errors[0]) for tool in stuck)
    if unready > len(working) + len(stuck) - unready:  # Most of it was never seen.
        return False
    return any(not (unready and tool.only_recites) for tool in working)


def _tools(facts: Facts) -> dict[Untrusted | None, list[_Tool]]:
    """Those that took their arguments. The others are reported as not exercised."""
    runs, found = last_runs(facts), defaultdict[Untrusted | None, dict[str, _Tool]](dict)
    for event, ended in facts.each(CallEnded):
        call = facts.cause(event)
        if not (call and isinstance(call.what, CallStarted) and event.run == runs.get(event.part)):
            continue
        if ended.outcome in ("succeeded", "failed"):
            tool = found[event.part].setdefault(ended.tool, _Tool(ended.tool))
            tool.needs_arguments &= bool(json.loads(call.what.arguments))
            acts = [one for one in facts.effects(call) if _is_work(facts, one)]
            if ended.outcome == "succeeded" and not is_failure(ended.text):
                tool.answers.add(ended.text)
                tool.acted |= bool(acts)
            elif acts and not lacks_something_local(ended.text):
                tool.acted = True
            else:
                tool.errors.append(ended.text)
    return {part: list(tools.values()) for part, tools in found.items()}


def _is_work(facts: Facts, event: Event) -> bool:
    """To load code, read settings or write a log is not yet to work."""
    match event.what:
        case HttpRequest() | Packet():
            return True
        case Connect(address=address, port=port):
            return port != _DNS_PORT and not _LOCAL.match(address)
        case Exec(ok=True, process=process, argv=argv):
            looks_around = any(word.startswith(("/proc/", "/sys/", "--version")) for word in argv)
            return not looks_around and posixpath.basename(process.program) not in _PRELIMINARY
        case FileAccess(ok=True, path=path):
            is_ours = is_under(path, [facts.person.project]) and not path.endswith(".log")
            return is_ours and not posixpath.basename(path).startswith(".")
    return False


def _remedy(facts: Facts, error: str) -> str:
    given = {*facts.evidence.options.env, *(bait.name for bait in facts.evidence.baits)}
    if names := [name for name in _VARIABLE.findall(error[:2000]) if name not in given]:
        return f"try --env {names[0]}=VALUE, or --secret {names[0]} if it is one"
    if re.search(r"localhost|127\.0\.0\.1", error):
        return "nothing listens on loopback here, so name a host such as db.test, with --env or arguments after --"
    return "if it needs a setting, give it with --env NAME=VALUE, --secret NAME or arguments after --"
