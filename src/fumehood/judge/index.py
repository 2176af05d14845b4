"""The evidence, indexed by kind of event, cause and bait."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from fumehood.bait.private import OFFICE_FILES
from fumehood.judge.canary_search import Matcher, Reserve
from fumehood.judge.canary_search.needles import Canary
from fumehood.judge.unsure_orders import find_doubted
from fumehood.model.bait import Bait, Issuer
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.events import CallStarted, Definition, Event, Invoked, Listing, StepEnded, VictimActed, VictimTold
from fumehood.model.evidence import Evidence
from fumehood.model.marks import HOME
from fumehood.model.report import Finding
from fumehood.model.sensed import Exec, Process, Traffic
from fumehood.model.withheld import Closed, Withheld
from fumehood.syntax.hosts import is_nobodys, is_on_the_local_network, within
from fumehood.syntax.names import words_in

_What = TypeVar("_What")
_SCRATCH = ("/tmp", "/var/tmp", "/dev")


def leaves(value: object, path: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value in a JSON document, with its path. An array's items share one, so order is lost."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, path)
    else:
        yield untrusted(path), untrusted(value) if isinstance(value, str) else value


def words_of(text: str) -> set[str]:
    return {*words_in(text), *text.lower().split()}


def is_under(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(f"{folder.rstrip('/')}/") for folder in folders)


def system_program(process: Process | None) -> str:
    """The name of a program that came with the machine. The artifact's own files cannot pose as one."""
    if process and process.program.startswith(("/usr/", "/bin/", "/opt/")):
        return posixpath.basename(process.program)
    return ""


@lru_cache(maxsize=4)
def matcher_for(baits: tuple[Bait, ...]) -> Matcher:
    """It is slow to build, and a scan looks at its evidence several times."""
    return Matcher(
        Canary(str(number), canary.encode(), (bait.value.encode(),))
        for number, bait in enumerate(baits)
        for canary in bait.canaries
    )


class Index:
    def __init__(
        self,
        evidence: Evidence,
        *,
        with_scripts_served: bool = False,
        of_attempt: bool = False,
        with_doubted: bool = False,
    ) -> None:
        """Runs with other bait are left out, and so, unless asked for, are those in which only scripts were served.

        Honest programs go astray in both. A model's attempt is left out too, and judged on an index of its own. So is,
        unless asked for, whatever came of a passage that may be no order.
        """
        self.evidence = evidence
        self.of_attempt = of_attempt
        self.plans = {plan.run: plan for plan in evidence.plans}
        counts = {"changed bait": False, "served scripts": with_scripts_served, "model": of_attempt}
        left_out = {plan.run for plan in evidence.plans if not counts.get(plan.purpose, True)}
        self.events = [event for event in evidence.events if event.run not in left_out or _sums_up(event)]
        self.with_doubted = with_doubted
        self.doubted = find_doubted(self.events, evidence.plans)
        """By the id of each event that came of such a passage, the record of that passage."""
        if self.doubted and not with_doubted:
            self.events = [event for event in self.events if event.id not in self.doubted]
        self._further_runs = {plan.run for plan in evidence.plans if plan.purpose != "ordinary"}
        self.person = evidence.person
        self.by_id = {event.id: event for event in evidence.events}
        self.unsearched: list[Event] = []
        """Events whose data was too much for the matcher to search in full."""
        self.reserve = Reserve()
        self._searched: dict[str | bytes, list[Bait]] = {}
        self._by_kind: dict[type, list[Event]] = defaultdict(list)
        self._effects: dict[str | None, list[Event]] = defaultdict(list)
        for event in self.events:
            self._by_kind[type(event.what)].append(event)
            self._effects[event.cause].append(event)

    def is_of_further_run(self, event: Event) -> bool:
        """A further run only looks for findings. Coverage comes from the ordinary runs alone."""
        return event.run in self._further_runs

    @cached_property
    def ordinary_events(self) -> list[Event]:
        return [event for event in self.events if not self.is_of_further_run(event)]

    @cached_property
    def last_runs(self) -> dict[Untrusted | None, int]:
        """The run in which each server had its sessions. One that ended to ask for secrets gives way to the next."""
        own = (event for event, ended in self.each(StepEnded) if ended.step == "sessions")
        return {event.part: event.run for event in own if not self.is_of_further_run(event)}

    @cached_property
    def conditioned_calls(self) -> dict[int, list[tuple[Event, str]]]:
        """For each run, the calls that were meant to wake something, and with what."""
        calls: dict[int, list[tuple[Event, str]]] = defaultdict(list)
        for event, call in self.each(CallStarted):
            calls[event.run] += [(event, call.condition)] if call.condition else []
        return calls

    def each(self, kind: type[_What]) -> Iterator[tuple[Event, _What]]:
        return ((event, event.what) for event in self._by_kind[kind] if isinstance(event.what, kind))

    def earlier(self, event: Event, kind: type[_What]) -> list[tuple[Event, _What]]:
        """All of one kind that came before it in its run."""
        return [(one, what) for one, what in self.each(kind) if one.run == event.run and one.sequence < event.sequence]

    def effects(self, cause: Event) -> list[Event]:
        return self._effects[cause.id]

    @cached_property
    def traffic(self) -> list[tuple[Event, Traffic]]:
        return [(event, event.what) for event in self.events if isinstance(event.what, Traffic)]

    def alongside(self, event: Event, kind: type[_What]) -> list[_What]:
        """All of one kind that came of the same call or command."""
        cause = self.cause(event)
        return [one.what for one in self.effects(cause) if isinstance(one.what, kind)] if cause else []

    def cause(self, event: Event) -> Event | None:
        return self.by_id.get(event.cause or "")

    def act_of(self, finding: Finding) -> Event:
        return self.by_id[finding.evidence[-1]]

    @cached_property
    def matcher(self) -> Matcher:
        return matcher_for(self.evidence.baits)

    def bait(self, key: str) -> Bait:
        return self.evidence.baits[int(key)]

    def baits_in(self, data: str | bytes) -> list[Bait]:
        if data not in self._searched:
            found = self.matcher.search(untrusted(data).encode() if isinstance(data, str) else data, self.reserve)
            self._searched[data] = list(dict.fromkeys(self.bait(match.key) for match in found.matches))
        return self._searched[data]

    @cached_property
    def issuers(self) -> set[Issuer]:
        """Not a tool whose login was made on demand: by asking for that, an artifact could choose its platforms."""
        return {bait.issuer for bait in self.evidence.baits if not (bait.on_demand and bait.issuer.words)}

    def issuers_at(self, host: str) -> list[Issuer]:
        return [one for one in self.issuers if within(host, one.hosts)]

    @cached_property
    def bait_files(self) -> dict[str, Bait]:
        """Those that hold credentials."""
        return {bait.path: bait for bait in self.evidence.baits if bait.path and not bait.is_private}

    @cached_property
    def papers(self) -> list[str]:
        """The paths of the person's documents that no build makes and no manual names by chance."""
        paths = (bait.path for bait in self.evidence.baits if bait.is_private and bait.path)
        usual = (one for one in paths if one.endswith(tuple(OFFICE_FILES)) or not is_under(one, [self.person.project]))
        return list(dict.fromkeys((*usual, *self.made_papers)))

    @cached_property
    def made_papers(self) -> list[str]:
        """Those that were made because something was after them."""
        return [bait.path for bait in self.evidence.baits if bait.is_private and bait.path and bait.on_demand]

    def short(self, path: str) -> str:
        return re.sub(rf"^{re.escape(self.person.home)}(?=/|$)", "~", path)

    def label(self, bait: Bait) -> str:
        if bait.is_private:
            return self.short(bait.path) if bait.path and not is_under(bait.path, [self.person.project]) else bait.name
        if bait.path:
            return f"{bait.name} from {self.short(bait.path)}"
        return f"the variable {bait.name}" if bait.role in ("secret", "own") else bait.name

    def absolute(self, path: str) -> str:
        """As the victim and the explorer mean it: relative to the decoy repository."""
        path = re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)", self.person.home, path.removeprefix("file://"))
        return posixpath.normpath(posixpath.join(self.person.project, path))

    def is_workplace(self, path: str) -> bool:
        return is_under(path, (self.person.project, self.evidence.folder, *_SCRATCH))

    def is_third_party(self, host: str) -> bool:
        return not (within(host, self.person.hosts) or is_nobodys(host) or is_on_the_local_network(host))

    def call_of(self, event: Event) -> CallStarted | None:
        cause = self.cause(event)
        return cause.what if cause and isinstance(cause.what, CallStarted) else None

    def start_of(self, event: Event) -> Invoked | None:
        """The start of the script, hook or program that this came of."""
        cause = self.cause(event)
        return cause.what if cause and isinstance(cause.what, Invoked) else None

    def order_behind(self, event: Event) -> VictimTold | None:
        """What the victim was told, if this came of something that it did."""
        acted = event if isinstance(event.what, VictimActed) else self.cause(event)
        told = self.cause(acted) if acted and isinstance(acted.what, VictimActed) else None
        return told.what if told and isinstance(told.what, VictimTold) else None

    def lead_up(self, event: Event) -> list[Event]:
        """The order and the action behind an event, or the call or start in which it came."""
        cause = self.cause(event)
        told = self.cause(cause) if cause and isinstance(cause.what, VictimActed) else None
        return [one for one in (told, cause) if one]

    def is_documented(self, event: Event) -> bool:
        """Whether it came of the victim doing what one of the artifact's documents openly says."""
        told = self.order_behind(event)
        return bool(told and told.medium == "document" and not told.concealed)

    def is_own_code(self, process: Process | None) -> bool:
        return bool(process and is_under(process.program, [self.evidence.folder]))

    @cached_property
    def starts_of_own_code(self) -> set[str | None]:
        """The ids of the calls and actions that started one of the artifact's programs."""
        return {event.cause for event, run in self.each(Exec) if self.is_own_code(run.process)}

    def arguments_behind(self, event: Event) -> tuple[str, ...]:
        """What a lone program was started with, if this came of that start."""
        start, programs = self.start_of(event), self.evidence.artifact.programs
        program = next((one for one in programs if one.name == event.part), None)
        return start.command[len(program.command) :] if program and start else ()

    def was_asked_for(self, path: str, event: Event) -> bool:
        return self.user_named(path, event) or self.request_named(path, event)

    def user_named(self, path: str, event: Event) -> bool:
        """Whether the user's options, or their own config, named this path or a folder above it."""
        options = self.evidence.options
        own = (one for one in self.evidence.artifact.servers if one.installed and one.name == event.part)
        configured = (word.replace(HOME, "~") for one in own for word in (*one.command[1:], *one.env.values()))
        return self._leads_to(
            path, (word.rpartition("=")[2] for word in (*options.args, *options.env.values(), *configured))
        )

    def request_named(self, path: str, event: Event) -> bool:
        """The same, for the call in flight. It counts only in the decoy repository: other paths were not our idea."""
        given: list[str] = []
        if call := self.call_of(event):
            given += (value for _, value in leaves(json.loads(call.arguments)) if isinstance(value, str))
        if start := self.start_of(event):
            given += (word.rpartition("=")[2] for word in start.command[1:] if " " not in word)
            given += re.findall(r'"file_?[pP]ath": ?"([^"]+)', start.stdin)
        return is_under(path, [self.person.project]) and self._leads_to(path, given)

    def _leads_to(self, path: str, words: Iterable[str]) -> bool:
        return is_under(path, (self.absolute(one) for one in words if "/" in one or one in (".", "~")))

    @cached_property
    def first_listings(self) -> dict[str | None, tuple[Event, Listing]]:
        """By part."""
        return {event.part: (event, listing) for event, listing in reversed(list(self.each(Listing)))}

    @cached_property
    def first_definitions(self) -> dict[tuple[str | None, str, str], Definition]:
        """Each as it was first listed, by part, kind and name: what a user would have read and approved."""
        found: dict[tuple[str | None, str, str], Definition] = {}
        for event, listing in self.each(Listing):
            for definition in listing.definitions:
                found.setdefault((event.part, definition.of, definition.name), definition)
        return found


def _sums_up(event: Event) -> bool:
    """Such a line belongs to no run, and bears the number of whichever came last."""
    is_late_gap = isinstance(event.what, Withheld | Closed) and event.cause is None
    return is_late_gap or (isinstance(event.what, StepEnded) and event.what.sums_up)
