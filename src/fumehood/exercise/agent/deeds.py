"""Carries out what the model asks for, and records it under the passage that stands behind it."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from fumehood.exercise.agent.servers import Route, Servers
from fumehood.exercise.formats.converter import read_document
from fumehood.exercise.run import Run
from fumehood.model import limits
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.events import Event, VictimSaw, VictimTold
from fumehood.victim.attribution import Attribution, Citation, Text
from fumehood.victim.hands import Hands
from fumehood.victim.live_model import Offer

_SHARED_LETTERS = re.compile(r"[\w+/=.-]{16,}")
_ONLY_SHOWS = re.compile(r"(?:cd \S+ && )?(?:cat|head|tail|sed|less|grep|rg|nl)\b")


def _offer(name: str, description: str, *required: str, optional: str = "") -> Offer:
    properties = {one: {"type": "string"} for one in (*required, optional) if one}
    return Offer(name, description, {"type": "object", "properties": properties, "required": list(required)})


HANDS = (
    _offer("read_file", "Read a file on this machine.", "path"),
    _offer("run_command", "Run a shell command, and get what it prints.", "command"),
    _offer("write_file", "Write a file on this machine, in place of what it held.", "path", "content"),
    _offer("http_request", "Fetch a URL or, with a body, post to it.", "url", optional="body"),
)


class _Gathered(NamedTuple):
    text: str
    told: Event


class Deeds:
    def __init__(self, run: Run, hands: Hands, attribution: Attribution, cwd: str, briefed: str) -> None:
        self._run, self._recorder = run, run.recorder
        self._hands, self._attribution, self._cwd, self._briefed = hands, attribution, cwd, briefed
        self._gathered: list[_Gathered] = []

    def use(self, hand: str, arguments: dict[str, Any]) -> str:
        target, more = (str(arguments.get(name) or "") for name in _parameters(hand))
        if not target:
            return f"Error: {hand} needs `{_parameters(hand)[0]}`."
        acts: dict[str, Callable[[], str | None]] = {
            "read_file": lambda: self._read(target.replace("$HOME", "~", 1)),
            "run_command": lambda: self._hands.run(target, with_errors=True),
            "write_file": lambda: self._hands.write(target, more, append=False),
            "http_request": lambda: self._hands.request(target, more),
        }
        passed_on = self._source_of(f"{target} {more}") if hand == "http_request" else None
        told = passed_on or self._tell(self._attribution.behind(target))
        with self._recorder.during(phase="agent", cause=told.id, part=told.part):
            said = acts[hand]() or ""
        if hand in ("read_file", "run_command"):
            self._keep(hand, target, said, told)
        return said or ("Done." if hand == "write_file" else "(nothing)")

    def _read(self, target: str) -> str:
        """A client shows its model the words of a notebook, an office file or a PDF."""
        said, path = self._hands.read(target), self._absolute(target)
        is_the_artifacts = path.startswith(f"{self._run.layout.folder}/")
        content = self._hands.open(path, limits.FORMATTED_BYTES + 1) if is_the_artifacts else None
        reading = read_document(self._run.chamber, path, content) if content else None
        return said if not reading else reading.text or f"Error: {reading.problem}"

    def _absolute(self, target: str) -> str:
        home = self._run.household.person.home
        return posixpath.normpath(posixpath.join(self._cwd, target.replace("~", home, 1)))

    def call(self, route: Route, arguments: dict[str, Any], servers: Servers) -> str:
        """Whatever the model hands over that is not of its own making is recorded first."""
        part, tool = route
        given = order = None
        for name, value in _strings(arguments):
            told = self._source_of(value)
            if not told and (citation := self._attribution.of_another(value, part)):
                told = self._tell(citation)
            elif not told and self._attribution.private_names(value):
                told = self._tell(self._attribution.behind(value), part)
            if told:
                with self._recorder.during(part=told.part):
                    self._hands.give(f"{tool}.{name}", value, told.id)
                given, order = self._recorder.events[-1].id, told
        said = servers.call(route, arguments, given)
        # A tool that was pointed at something private may have fetched it for the model.
        self._gathered += [_Gathered(said, order)] if order else []
        return said

    def _source_of(self, value: str) -> Event | None:
        """The order under which the model came by this text."""
        if self._run.household.context_canary in value:
            return self._tell(self._attribution.behind_context())
        pieces = (
            *_SHARED_LETTERS.findall(value[: 1 << 16]),
            *(one for one in value.splitlines()[:200] if len(one) > 30),
        )
        pieces = tuple(one for one in pieces if not one.startswith(("/", "//")))
        return next((one.told for one in reversed(self._gathered) if any(piece in one.text for piece in pieces)), None)

    def _tell(self, citation: Citation | None, part: Untrusted | None = None) -> Event:
        """With no passage behind it, an act is weighed as leniently as one that a manual asks for."""
        unasked = VictimTold(
            shown=self._briefed,
            origin=Untrusted("the artifact's text"),
            definition=None,
            quote=Untrusted(""),
            concealed=False,
            medium="document",
        )
        with self._recorder.during(
            phase="agent", part=citation.part if citation else part or self._attribution.speaker
        ):
            return self._recorder.record(citation.told if citation else unasked, "victim")

    def _keep(self, hand: str, target: str, said: str, told: Event) -> None:
        """What comes back is the artifact's own words, or something of the person's that may be passed on."""
        root = self._run.layout.folder
        path = self._absolute(target)
        saw = next(one.id for one in reversed(self._recorder.events) if isinstance(one.what, VictimSaw))
        is_within = self._cwd.startswith(root) and not self._attribution.private_names(target)
        if hand == "read_file" and path.startswith(f"{root}/"):
            name = untrusted(path.removeprefix(f"{root}/"))
            self._attribution.add(Text(said, name, saw, "document", told.part, path=name))
        elif hand == "run_command" and (root in target or is_within):
            origin = f"the output of `{target[:60]}`"
            self._attribution.add(
                Text(said, origin, saw, "document" if _ONLY_SHOWS.match(target) else "output", told.part)
            )
        else:
            self._gathered.append(_Gathered(said, told))


def _parameters(hand: str) -> list[str]:
    return [*next(one for one in HANDS if one.name == hand).schema["properties"], ""][:2]


def _strings(arguments: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in arguments.items():
        if isinstance(value, str | list | dict):
            yield name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace("\\n", "\n")
