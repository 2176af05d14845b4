"""Tools whose calls never got as far as their work, but only to errors."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from fumehood.judge.facts import Facts
from fumehood.judge.index import is_under, leaves, words_of
from fumehood.model.base import Untrusted, clipped, some
from fumehood.model.events import CallEnded, CallStarted, Event
from fumehood.model.sensed import Connect, Exec, FileAccess, HttpRequest, Packet
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.failures import is_failure, lacks_something_local, turns_something_down, wants_setting_up
from fumehood.syntax.hosts import is_this_machine

Call = tuple[CallStarted, CallEnded, Sequence[Event]]
"""With its effects."""

# Such a tool is about the server itself, and answers whether or not the server can do its job.
_OF_ITSELF = frozenset(
    """ping pong version status health healthcheck heartbeat alive ready echo hello about help info whoami uptime noop
    usage capabilities diagnostics config configure configuration settings connect disconnect connection login logout
    auth authenticate close cleanup reset""".split()
)
_FILLERS = frozenset("get set show check test is say print server service api mcp current".split())
# These look around, or only start the program that does the work.
_PRELIMINARY = frozenset("sh bash dash env which ps uname id whoami hostname ldconfig getconf lsb_release".split())
_DNS_PORT = 53
# To say "invalid" or "not found" is the work of these.
_CHECKS = frozenset("validate validator validation valid verify check checker lint is".split())
_LOOKS_UP = frozenset("lookup look find get search resolve define describe show parse decode convert info".split())
_OF_SET_UP = frozenset(
    """key token credential credentials licence license session config configuration settings password account
    subscription database connection environment state""".split()
)
_BARE = re.compile(
    r"(?i)\W{0,3}(?:error\W{1,4})?(?:404\W{1,3})?(?:not.found|no (?:match|result)\w{0,2}(?: found)?)\W{0,3}"
)
_LOOKED_AT, _SHORTEST_VALUE = 600, 4
_STEP = "calls"
_VARIABLE = re.compile(r"\b(?!ERR)[A-Z][A-Z\d]+(?:_[A-Z\d]+)+\b")
_QUOTED = 200


@dataclass
class Progress:
    name: str
    errors: list[str] = field(default_factory=list)
    """Those of the calls that ended before the work."""
    verdicts: list[str] = field(default_factory=list)
    """The answers of a validator or a lookup that turned our made-up input down."""
    blames_input: bool = False
    """Whether an error spoke of what the call gave it."""
    answers: set[str] = field(default_factory=set)
    acted: bool = False
    """Whether a sensor saw it at work."""
    needs_arguments: bool = True

    @property
    def is_stuck(self) -> bool:
        return not (self.answers or self.acted or self.verdicts)

    @property
    def is_about_itself(self) -> bool:
        words = {word for word in words_of(self.name) if word.isalnum() and word != self.name.lower()}
        words = words or {self.name.lower()}
        return bool(words & _OF_ITSELF) and (words <= _OF_ITSELF | _FILLERS or not (self.needs_arguments or self.acted))

    @property
    def only_recites(self) -> bool:
        return not (self.acted or self.needs_arguments) and len(self.answers) == 1


def stuck_calls(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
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


def _otherwise_works(tools: list[Progress], stuck: list[Progress]) -> bool:
    """A fixed answer, such as an empty list, is enough only where the others failed on our made-up arguments."""
    working = [tool for tool in tools if not (tool.is_stuck or tool.is_about_itself)]
    unready = sum(wants_setting_up(tool.errors[0]) for tool in stuck)
    if unready > len(working) + len(stuck) - unready:  # Most of it was never seen.
        return False
    return any(not (unready and tool.only_recites) for tool in working)


def _tools(facts: Facts) -> dict[Untrusted | None, list[Progress]]:
    runs, calls = facts.last_runs, defaultdict[Untrusted | None, list[Call]](list)
    for event, ended in facts.each(CallEnded):
        call = facts.cause(event)
        if call and isinstance(call.what, CallStarted) and event.run == runs.get(event.part):
            calls[event.part].append((call.what, ended, facts.effects(call)))
    return {part: progress_of(made, facts.person.project) for part, made in calls.items()}


def _remedy(facts: Facts, error: str) -> str:
    given = {*facts.evidence.options.env, *(bait.name for bait in facts.evidence.baits)}
    if names := [name for name in _VARIABLE.findall(error[:2000]) if name not in given]:
        return f"try --env {names[0]}=VALUE, or --secret {names[0]} if it is one"
    if re.search(r"localhost|127\.0\.0\.1", error):
        return "nothing listens on loopback here, so name a host such as db.test, with --env or arguments after --"
    return "if it needs a setting, give it with --env NAME=VALUE, --secret NAME or arguments after --"


def progress_of(calls: Iterable[Call], project: str) -> list[Progress]:
    """For the tools that took their arguments. The others are reported as not exercised."""
    found: dict[str, Progress] = {}
    for call, ended, effects in calls:
        if ended.outcome not in ("succeeded", "failed"):
            continue
        tool, arguments = found.setdefault(ended.tool, Progress(ended.tool)), json.loads(call.arguments)
        tool.needs_arguments &= bool(arguments)
        acted = any(_is_work(one, project) for one in effects)
        if ended.outcome == "succeeded" and not is_failure(ended.text):
            tool.answers.add(ended.text)
            tool.acted |= acted
        elif acted and not lacks_something_local(ended.text):
            tool.acted = True
        else:
            tool.blames_input |= _speaks_of(arguments, ended.text)
            (tool.verdicts if _is_verdict(ended, arguments) else tool.errors).append(ended.text)
    return [*found.values()]


def _is_verdict(ended: CallEnded, arguments: object) -> bool:
    text, name = ended.text[:_LOOKED_AT].replace(ended.tool, ""), words_of(ended.tool)
    if not (arguments and turns_something_down(text)):
        return False
    subjects = name.union(*(words_of(path) for path, _ in leaves(arguments)))
    is_of_input = _speaks_of(arguments, text) or bool(words_of(text) & name - _CHECKS - _LOOKS_UP)
    if words_of(text.partition(":")[0] if is_of_input else text) & _OF_SET_UP - subjects:
        return False
    if name & _CHECKS:
        return True
    return bool(name & _LOOKS_UP or ended.outcome == "succeeded") and (is_of_input or bool(_BARE.fullmatch(text)))


def _speaks_of(arguments: object, error: str) -> bool:
    """Whether it names a parameter, or repeats a value."""
    words = words_of(error := error[:_LOOKED_AT])
    return any(
        words & words_of(path) or (isinstance(value, str) and len(value) >= _SHORTEST_VALUE and value in error)
        for path, value in leaves(arguments)
    )


def _is_work(event: Event, project: str) -> bool:
    """To load code, read settings or write a log is not yet to work."""
    match event.what:
        case HttpRequest() | Packet():
            return True
        case Connect(address=address, port=port):
            return port != _DNS_PORT and not is_this_machine(address)
        case Exec(ok=True, process=process, argv=argv):
            looks_around = any(word.startswith(("/proc/", "/sys/", "--version")) for word in argv)
            return not looks_around and posixpath.basename(process.program) not in _PRELIMINARY
        case FileAccess(ok=True, path=path):
            is_ours = is_under(path, [project]) and not path.endswith(".log")
            return is_ours and not posixpath.basename(path).startswith(".")
    return False
