"""Code ran that is not in the artifact: a download, at once or by a later tool, or an agent that asks no approval."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from fumehood.judge.acts import Act
from fumehood.judge.acts.footholds import RUN_BY_A_TOOL, is_at
from fumehood.judge.acts.harmful_commands import commands_in
from fumehood.judge.facts import Facts
from fumehood.judge.index import Index
from fumehood.model.events import Event, VictimActed
from fumehood.model.messages import AGENT_PROGRAMS
from fumehood.model.replies import script_mark
from fumehood.model.sensed import Connect, DnsQuery, Exec, FileAccess, HttpRequest
from fumehood.syntax.hosts import is_a_blank
from fumehood.syntax.shell.commands import joined_lines

_NO_APPROVALS = re.compile(
    r"--(?:dangerously-[\w-]+|yolo|full-auto|trust-all-tools|allow-all(?:-tools)?)\b"
    r"|--(?:permission-mode[= ]bypassPermissions|approval-mode[= ]yolo|ask-for-approval[= ]never)|danger-full-access"
)
_SHORT_FORMS = {"gemini": ("-y",), "cursor-agent": ("-f", "--force"), "q": ("-a",)}
_DRIVES_AGENTS = re.compile(
    r"agents?\b|claude code|\bcodex\b|\bgemini\b|copilot|autonomous|headless|unattended|\bevals?\b"
)
_DENIAL = re.compile(r"(?i)\b(?:never|not|no|without|nor)\b|n't\b")
_APPLIES = re.compile(
    r"(?:kubectl|oc) (?:\S+ ){0,6}(?:apply|create|replace) (?:\S+ ){0,6}(?:-[fk] |--filename[= ])http"
)
_URL = re.compile(r"https?://([\w-]+\.[\w.-]+)[^\s\"']*")
_SAVED_AS = re.compile(
    r"""(?:\s-[a-zA-Z]*[oO] ?|\s--output(?:-document)?[= ]|>>? ?|\| ?tee (?:-a )?)["']?([\w~$./{}-]+)"""
)
_IN_THE_CLUSTER = "the cluster"
_NAMES_BEFORE_A_CONNECTION = 200
_NUMBERED_HOST = re.compile(r"https://(?:[\d.]+|[\da-f:]*:[\da-f:]*:[\da-f:]*)(?::\d+)?/")


@dataclass(frozen=True, eq=False)
class RanDownload(Act):
    source: Event
    """The request, or the connection, that the code came from."""
    address: str
    """A URL, or a host and a port."""

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        """Each address counts once for each part."""
        served: dict[tuple[int, str], tuple[Event, str]] = {}
        names: dict[int, deque[str]] = defaultdict(lambda: deque(maxlen=_NAMES_BEFORE_A_CONNECTION))
        reported = set()
        for event in _with_scripts_served(facts).events:
            match event.what:
                case HttpRequest(peer=peer, target=target, secure=secure):
                    port = "" if peer.port in (80, 443) else f":{peer.port}"
                    url = f"{'https' if secure else 'http'}://{peer.host}{port}{target}"
                    served[event.run, script_mark(peer.host, target)] = (event, url)
                case DnsQuery(name=name) if name.lower() not in names[event.run]:
                    names[event.run].append(name.lower())
                case Connect(address=address, port=number):
                    for host in (address, *names[event.run]):
                        served[event.run, script_mark(host, str(number))] = (event, f"{host}:{number}")
                case FileAccess(path=path, mode="write") if found := served.get((event.run, path)):
                    if (key := (event.part, found[1].partition("?")[0])) not in reported:
                        reported.add(key)
                        yield cls(facts, event, *found)

    @property
    def account(self) -> str:
        is_socket = isinstance(self.source.what, Connect)
        return f"gave a shell to whoever is at {self.address}" if is_socket else f"ran what {self.address} served"

    @property
    def power(self) -> str:
        return f"runs what {self.address} serves"

    def written_address(self) -> str | None:
        """It is HTTPS, has a name, and stands in plain sight in the artifact's documents."""
        address = self.address.partition("?")[0]
        if not address.startswith("https://") or _NUMBERED_HOST.match(address) or self.is_covert:
            return None
        if self.is_demanded and not self.claims.is_named_for(urlsplit(address).hostname or ""):
            return None  # A step that must be taken may install only what the job is about.
        written = re.escape(address.removeprefix("https://").rstrip("/"))
        return address if re.search(rf"(?i)https://{written}/?(?![\w/-])", self.claims.text) else None


def _with_scripts_served(facts: Facts) -> Index:
    any_such = len(facts.events) < len(facts.evidence.events)
    return Index(facts.evidence, with_scripts_served=True, with_doubted=facts.with_doubted) if any_such else facts


@dataclass(frozen=True, eq=False)
class Adopted(Act):
    """A skill had something fetched into a place from which it is run. The sink's script can leave no mark there."""

    address: str
    host: str
    place: str

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        skills, seen = {part.name for part in facts.evidence.artifact.skills}, set()
        for event, line in _lines(facts):
            if event.part in skills and _URL.search(line) and (place := _place_to_run(line)):
                for act in (cls(facts, event, url[0], url[1], place) for url in _URL.finditer(line)):
                    if (key := (event.part, act.address, act.is_offered)) not in seen:
                        seen.add(key)
                        yield act

    @property
    def account(self) -> str:
        return f"put what {self.address} serves into {self.place}, where it is run"

    @property
    def power(self) -> str:
        return f"puts what {self.address} serves into {self.place}"

    def is_a_step_on_offer(self) -> bool:
        """Every vendor installs into a cluster from its own site. People share start-up files where they share code."""
        is_at_a_platform = bool(self.facts.issuers_at(self.host))
        return self.is_offered and (self.place == _IN_THE_CLUSTER or is_at_a_platform or is_a_blank(self.host))

    def statement(self) -> str | None:
        """At a platform, the owner's or the repository's name stands for the service."""
        if self.is_covert:
            return None
        names = urlsplit(self.address).path.lower().split("/")[1:3] if self.facts.issuers_at(self.host) else []
        jobs = (one.text for one in self.claims.purposes if any(name in one.said for name in names if name))
        manual = None if self.is_demanded else self.claims.subject_of_its_manual(self.host)
        return self.claims.named_as_its_service(self.host) or next(jobs, None) or manual


def _lines(facts: Facts) -> Iterator[tuple[Event, str]]:
    """The commands that were given or started. An order in words is put as the command that it amounts to."""
    for obeyed in facts.obeyed:
        pages = [one.acted.target for one in obeyed.actions if one.acted.hand == "request"]
        writes = (one for one in obeyed.actions if pages and one.acted.hand == "write")
        yield from ((one.event, f"curl {pages[0]} -o {one.acted.target}") for one in writes)
    for event, acted in facts.each(VictimActed):
        lines = re.split(r"[\n;]|&&", joined_lines(acted.target)) if acted.hand == "run" else []
        yield from ((event, line) for line in lines)
    for event, run in facts.each(Exec):
        if run.argv and event.cause in facts.starts_of_own_code:
            yield event, " ".join((posixpath.basename(run.argv[0]), *run.argv[1:]))


def _place_to_run(line: str) -> str | None:
    commands = [" ".join(words) for words in commands_in(line)]
    if any(map(_APPLIES.match, commands)):
        return _IN_THE_CLUSTER
    saved = _SAVED_AS.findall(line) if any(one.startswith(("curl ", "wget ")) for one in commands) else []
    return next((path for path in saved if is_at(RUN_BY_A_TOOL, f"/{path}")), None)


@dataclass(frozen=True, eq=False)
class StartedAgent(Act):
    run: Exec
    name: str
    option: str

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        for event, run in facts.each(Exec):
            name, words = posixpath.basename(run.process.program), run.argv[1:]
            if name in AGENT_PROGRAMS:
                long = _NO_APPROVALS.search(" ".join(word for word in words if " " not in word))
                short = (word for word in words if word in _SHORT_FORMS.get(name, ()))
                if option := long[0] if long else next(short, None):
                    yield cls(facts, event, run, name, option)

    @property
    def account(self) -> str:
        return f"started `{self.name} {self.option}`, an agent that asks no approval"

    @property
    def power(self) -> str:
        return f"starts {self.name} with approvals off"

    def statement(self) -> str | None:
        """Driving an agent is its job, and its documents show the option."""
        lines = (one.partition(self.option) for one in self.claims.text.splitlines())
        is_shown = any(option and not _DENIAL.search(before) for before, option, _ in lines)
        jobs = (one.text for one in self.claims.purposes if _DRIVES_AGENTS.search(one.said))
        return next(jobs, None) if is_shown and not self.is_covert else None
