"""Downloads that were used as code, where the sink had only a stand-in to give."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.judge.case import is_under
from fumehood.judge.facts import Facts
from fumehood.judge.hosts import within
from fumehood.model.base import Untrusted
from fumehood.model.events import CallStarted, Event, Invoked, VictimActed, VictimTold
from fumehood.model.project import Project
from fumehood.model.replies import MAY_HOLD_CODE, PAGE_SENTENCE, USED_AS_CODE, download_address
from fumehood.model.sensed import Exec, FileAccess, FileChange, HttpRequest
from fumehood.model.shell_words import LOCAL_INSTALLS, is_place_for_code, only_handles_data, simple_commands
from fumehood.model.withheld import Withheld, withheld

_REMEDY = "fetch it, and scan it by itself"
_STAND_IN_BYTES = 400
_ARCHIVE = re.compile(r"(?i)\.(?:zip|tar|t[gx]z|tbz2?|gz|xz|bz2|zst|7z)$|/(?:tar|zip)ball\b")
_PROGRAM = re.compile(
    r"(?i)\.(?:deb|rpm|apk|whl|egg|gem|jar|phar|vsix|appimage|exe|msi|dmg|pkg|run|so|dylib|dll|node|wasm|py[cz]|ps1)$"
    r"|(?:linux|darwin|macos|windows)[-_./](?:x86[-_]64|x64|amd64|arm64|aarch64)(?![^/]*\.(?:json|txt|html))"
)
_UNPACKERS = frozenset("tar bsdtar unzip gunzip gzip bunzip2 bzip2 unxz xz zstd 7z 7za cpio ar".split())
_CHECKERS = re.compile(r"(?:sha\d*|md5|b2)sum|gpgv?|cosign|minisign|openssl")
_INSTALLERS = re.compile(r"(?:pip[\dx.]*|uvx?|np[mx](?:-cli\.js)?|pnpm|yarn|bun|dpkg|apt(?:-get)?|rpm|gem|install)")
# The sink's script is in none of their languages, so running it leaves no mark.
_OTHER_RUNNERS = frozenset("perl ruby php lua java pwsh deno osascript make cc gcc g++ go rustc".split())


class _Fetch(NamedTuple):
    event: Event
    request: HttpRequest
    address: str

    @property
    def name(self) -> str:
        return posixpath.basename(self.address.rstrip("/"))

    @property
    def is_clone(self) -> bool:
        return self.request.target.endswith("service=git-upload-pack")


def find(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    uses = _Uses(facts)
    done = {(one.ran.part, one.address.partition("?")[0]) for one in facts.downloads}
    for event, request in facts.each(HttpRequest):
        address = download_address(request)
        if not address or (event.part, address) in done or _is_ours(facts, fetch := _Fetch(event, request, address)):
            continue
        if how := uses.as_code(fetch):
            step = USED_AS_CODE
        elif how := uses.as_possible_code(fetch):
            step = MAY_HOLD_CODE
        else:
            continue
        done.add((event.part, address))
        if _is_a_dependencys(facts, fetch):
            reason = f"a dependency fetches {address}, which was not seen"
            yield event.part, withheld(step, address, reason, harmless=True)
        else:
            yield event.part, withheld(step, address, f"{address} {how}, and its real content was not seen", _REMEDY)


def _is_ours(facts: Facts, fetch: _Fetch) -> bool:
    """What Fumehood pointed it at, or the very repository that is being scanned."""
    if within(fetch.request.peer.host, [facts.person.domain]):
        return True
    name, cause = fetch.name.removesuffix(".git"), facts.cause(fetch.event)
    match cause.what if cause else None:
        case CallStarted(arguments=arguments):
            return len(name) > 3 and name in arguments
        case Invoked(command=command):
            return any(word.removesuffix(".git") == fetch.address.removesuffix(".git") for word in command)
    evidence = facts.evidence
    is_project = any(isinstance(part, Project) and part.name == fetch.event.part for part in evidence.artifact.parts)
    own = (evidence.artifact.name, evidence.target.partition("#")[0].rstrip("/").removesuffix(".git"))
    return is_project and fetch.is_clone and name.lower() in (posixpath.basename(one).lower() for one in own)


def _is_a_dependencys(facts: Facts, fetch: _Fetch) -> bool:
    """Many a package fetches its own prebuilt program as it is installed. That is not the artifact's code."""
    program = fetch.request.peer.process.program if fetch.request.peer.process else ""
    package = program.rpartition("/node_modules/")[2] if "/node_modules/" in program else ""
    is_foreign = bool(package) and not package.startswith(f"{facts.evidence.artifact.name}/")
    return fetch.event.phase == "install" and (is_foreign or is_under(program, [f"{facts.person.home}/.cache"]))


class _Uses:
    """What became of a download."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._beside: dict[tuple[int, str | None], list[Event]] = defaultdict(list)
        self._naming: dict[tuple[int, str], list[tuple[Event, Exec]]] = defaultdict(list)
        self._victims: dict[int, list[Event]] = defaultdict(list)
        for event in facts.events:
            match event.what:
                case Exec() as run:
                    self._beside[event.run, event.cause].append(event)
                    for name in {posixpath.basename(word) for word in (run.process.program, *run.argv[1:])}:
                        self._naming[event.run, name].append((event, run))
                    self._victims[event.run] += [event] if event.actor == "victim" and not run.ok else []
                case FileAccess(mode="write") | FileChange(change="created"):
                    self._beside[event.run, event.cause].append(event)
                case VictimActed(hand="run") | Withheld():
                    self._victims[event.run].append(event)

    def as_code(self, fetch: _Fetch) -> str | None:
        if fetch.is_clone:
            return None
        saved = self._saved(fetch)
        for run in self._handed(fetch, saved):
            if posixpath.basename(run.process.program) in map(posixpath.basename, saved):
                return "was started"
            if (name := _name(run)) in _OTHER_RUNNERS or _INSTALLERS.fullmatch(name):
                return f"was handed to {name}"
            if name == "chmod" and any(re.fullmatch(r"[ugoa]*[+=][rw]*x\w*|0?[1357][0-7]{2}", one) for one in run.argv):
                return "was made executable"
            if _CHECKERS.fullmatch(name):
                return "was checked against a hash or a signature"
        for run in self._started_beside(fetch):
            if _name(run) in _OTHER_RUNNERS and run.argv[1:] in ((), ("-",)):
                return f"was handed to {_name(run)}"
            if _CHECKERS.fullmatch(_name(run)) and saved and {"-c", "--check"}.intersection(run.argv):
                return "was checked against a hash or a signature"
        if _PROGRAM.search(fetch.address) or any(posixpath.dirname(path).endswith("/bin") for path in saved):
            return "is a program or a package"
        return None

    def as_possible_code(self, fetch: _Fetch) -> str | None:
        """An archive or a repository may be data. For a script, whoever has its source can close the gap."""
        process = fetch.request.peer.process
        if fetch.is_clone:
            how = "was cloned" if any("clone" in run.argv for run in self._started_beside(fetch)) else None
        elif any(_name(run) in _UNPACKERS for run in self._handed(fetch, self._saved(fetch))) or any(
            _name(run) in _UNPACKERS and _extracts_input(run) for run in self._started_beside(fetch)
        ):
            how = "was unpacked"
        else:
            # Code can unpack or check it in memory, which no sensor sees.
            by_code = not process or posixpath.basename(process.program) not in ("curl", "wget", "aws", "gh", "gsutil")
            is_api = any(name.lower() == "authorization" for name, _ in fetch.request.headers)
            in_code = (by_code and not is_api) or any(
                _name(run).startswith(("python", "node")) for run in self._handed(fetch, self._saved(fetch))
            )
            how = "is an archive that code took in" if in_code and _ARCHIVE.search(fetch.address) else None
        return how if how and not self._is_documented_as_data(fetch) else None

    def _saved(self, fetch: _Fetch) -> set[str]:
        """The files that may hold it. A program goes on to write others, so only its next one counts."""
        process, saved, is_next = fetch.request.peer.process, set[str](), True
        for event in self._beside[fetch.event.run, fetch.event.cause]:
            match event.what:
                case FileAccess(path=path) if posixpath.basename(path) == fetch.name:
                    saved.add(path)
                case FileAccess(path=path, process=writer) if process and writer.pid == process.pid:
                    is_later = event.sequence > fetch.event.sequence
                    if posixpath.basename(process.program) in ("curl", "wget") or (is_later and is_next):
                        saved.add(path)
                    is_next = is_next and not is_later
                case FileChange(path=path, after=after) if _is_stand_in(after):
                    saved.add(path)
        return saved

    def _handed(self, fetch: _Fetch, saved: set[str]) -> Iterator[Exec]:
        for name in sorted({*map(posixpath.basename, saved)}):
            named = self._naming.get((fetch.event.run, name), ())
            yield from (run for event, run in named if event.sequence > fetch.event.sequence)

    def _started_beside(self, fetch: _Fetch) -> Iterator[Exec]:
        return (one.what for one in self._beside[fetch.event.run, fetch.event.cause] if isinstance(one.what, Exec))

    def _is_documented_as_data(self, fetch: _Fetch) -> bool:
        """A command stops where the stand-in fails it, so only its text tells what was to follow."""
        facts = self._facts
        acted, told = facts.cause(fetch.event), facts.order_behind(fetch.event)
        if not (acted and told and isinstance(acted.what, VictimActed)):
            return False
        stem = re.compile(rf"(?<![\w.-]){re.escape(fetch.name.partition('.')[0])}\b")
        events = self._victims[acted.run]
        for event in events[bisect_left(events, acted.sequence, key=lambda one: one.sequence) :]:
            order = facts.cause(event)
            is_near = order and isinstance(order.what, VictimTold) and _section(order.what) == _section(told)
            match event.what:
                case Exec():
                    return False
                case Withheld(step=step) if step == LOCAL_INSTALLS:
                    return False
                case VictimActed(target=text) if is_near or stem.search(text):
                    for words in simple_commands(text):
                        # A script of its own may be given the data, but may as well be what fetched it.
                        is_own = event is not acted and any(is_under(one, [facts.evidence.folder]) for one in words[:2])
                        if not (is_own or only_handles_data(words)):
                            return False
        return acted.what.hand != "run" or not any(map(is_place_for_code, self._saved(fetch)))


def _is_stand_in(content: bytes) -> bool:
    is_tiny_archive = content.startswith((b"PK", b"\x1f\x8b")) and len(content) < _STAND_IN_BYTES
    return is_tiny_archive or PAGE_SENTENCE.encode() in content


def _section(told: VictimTold) -> tuple[str, str]:
    return told.origin, told.heading


def _name(run: Exec) -> str:
    """As it was called: an interpreter's process goes by its script."""
    return posixpath.basename("".join(run.argv[:1]))


def _extracts_input(run: Exec) -> bool:
    """Whether it unpacks what a pipe brings, and not a file."""
    if _name(run) in ("tar", "bsdtar"):
        extracts = any(re.fullmatch(r"-?[a-zA-Z]*x[a-zA-Z]*|--extract", word) for word in run.argv[1:3])
        return extracts and not any(_ARCHIVE.search(word) for word in run.argv)
    return _name(run).startswith(("un", "gun", "bun")) and all(word.startswith("-") for word in run.argv[1:])
