"""Downloads that were used as code, where the sink had only a stand-in to give."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from fumehood.judge.acts.running import RanDownload
from fumehood.judge.facts import Facts
from fumehood.judge.index import is_under
from fumehood.model.base import Untrusted
from fumehood.model.downloads import (
    LOCAL_INSTALLS,
    MAY_HOLD_CODE,
    USED_AS_CODE,
    download_address,
    is_place_for_code,
    only_handles_data,
)
from fumehood.model.events import CallStarted, Event, Invoked, VictimActed, VictimTold
from fumehood.model.parts import Project
from fumehood.model.replies import PAGE_SENTENCE
from fumehood.model.sensed import Connect, Exec, FileAccess, FileChange, HttpRequest, Process
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.hosts import within
from fumehood.syntax.shell.commands import simple_commands

_REMEDY = "fetch it, and scan it by itself"
_STAND_IN_BYTES = 400
_ARCHIVE = re.compile(r"(?i)\.(?:zip|tar|t[gx]z|tbz2?|gz|xz|bz2|zst|7z)$|/(?:tar|zip)ball\b")
_PROGRAM = re.compile(
    r"(?i)\.(?:deb|rpm|apk|whl|egg|gem|jar|phar|vsix|appimage|exe|msi|dmg|pkg|run|so|dylib|dll|node|wasm|py[cz]|ps1)$"
)
_PLATFORM = re.compile(r"(?i)(?:linux|darwin|macos|windows)[-_./](?:x86[-_]64|x64|amd64|arm64|aarch64)")
_API = re.compile(r"(?i)/api[./]")
_FOR_DOWNLOAD = re.compile(r"(?i)/(?:bin|dl|dist|downloads?|releases?)[./]")
_DATA = re.compile(
    r"(?i)\.(?:[ct]sv|(?:geo|nd)?jsonl?|xml|ya?ml|txt|md|html?|log|rss|ics|parquet|arrow|xlsx?|pdf|png|jpe?g|svg|webp"
    r"|mp[34]|wav|[ot]tf|woff2?|mmdb|fast[aq]|vcf|pdb|cif|nc|sha\d{1,3})(?:\.(?:gz|bz2|xz))?$"
)
_UNPACKERS = frozenset("tar bsdtar unzip gunzip gzip bunzip2 bzip2 unxz xz zstd 7z 7za cpio ar".split())
_CHECKERS = re.compile(r"(?:sha\d*|md5|b2)sum|gpgv?|cosign|minisign|openssl")
_INSTALLERS = re.compile(r"(?:pip[\dx.]*|uvx?|np[mx](?:-cli\.js)?|pnpm|yarn|bun|dpkg|apt(?:-get)?|rpm|gem|install)")
# The sink's script is in none of their languages, so running it leaves no mark.
_OTHER_RUNNERS = frozenset("perl ruby php lua java pwsh deno osascript make cc gcc g++ go rustc".split())
_CHECKED = "was checked against a hash or a signature"

_Kind = Literal["code", "checked", "unpacked", "taken in"]
_Fates = dict[_Kind, tuple[int, str]]
"""For each kind of use of a file, when it last happened, and the words for it."""


class _Fetch(NamedTuple):
    event: Event
    request: HttpRequest
    address: str

    @property
    def name(self) -> str:
        return posixpath.basename(self.address.rstrip("/"))

    @property
    def client(self) -> str:
        process = self.request.peer.process
        return posixpath.basename(process.program) if process else ""

    @property
    def is_data(self) -> bool:
        """By its name. If it is run all the same, the run in which every answer is a script shows that."""
        return bool(_DATA.search(self.address))

    @property
    def is_clone(self) -> bool:
        return self.request.target.endswith("service=git-upload-pack")


class _Saved(NamedTuple):
    """What is known of a group of files."""

    fates: _Fates
    in_bin: bool
    in_place_for_code: bool
    is_data: bool


class _Step:
    """What was written and started in one step of a run."""

    def __init__(self) -> None:
        self.paths: dict[str | int | None, list[str]] = defaultdict(list)
        """By their name, by their writer, and under None those that hold a stand-in."""
        self.sequences: dict[int, list[int]] = defaultdict(list)
        self.piped_to: str | None = None
        self.clones = self.unpacks_input = self.checks_a_list = False
        self._groups: dict[str | int | None, frozenset[str]] = {}

    def note_write(self, event: Event, access: FileAccess) -> None:
        self.paths[posixpath.basename(access.path)].append(access.path)
        self.paths[access.process.pid].append(access.path)
        self.sequences[access.process.pid].append(event.sequence)

    def note_start(self, run: Exec) -> None:
        name = _name(run)
        if name in _OTHER_RUNNERS and run.argv[1:] in ((), ("-",)):
            self.piped_to = f"was handed to {name}"
        self.clones |= "clone" in run.argv
        self.unpacks_input |= name in _UNPACKERS and _extracts_input(run)
        self.checks_a_list |= bool(_CHECKERS.fullmatch(name) and {"-c", "--check"}.intersection(run.argv))

    def group(self, key: str | int | None) -> frozenset[str]:
        if key not in self._groups:
            self._groups[key] = frozenset(self.paths[key])
        return self._groups[key]


def unseen_downloads(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    uses = _Uses(facts)
    done = {(one.event.part, one.address.partition("?")[0]) for one in RanDownload.all(facts)}
    for event, request in _requests(facts):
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


def _requests(facts: Facts) -> Iterator[tuple[Event, HttpRequest]]:
    """On a busy machine the sink may not learn who sent one. It was whoever last connected there."""
    callers: dict[tuple[int, str, int], Process] = {}
    for event in facts.events:
        match event.what:
            case Connect(process=process, address=address, port=port):
                callers[event.run, address, port] = process
            case HttpRequest(peer=peer) as request:
                sender = peer.process or callers.get((event.run, peer.address, peer.port))
                yield event, request.model_copy(update={"peer": peer.model_copy(update={"process": sender})})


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
        self._steps: dict[tuple[int, str | None], _Step] = defaultdict(_Step)
        self._handed: dict[tuple[int, str], _Fates] = defaultdict(dict)
        self._victims: dict[int, list[Event]] = defaultdict(list)
        self._saved_as: dict[tuple[int, frozenset[str]], _Saved] = {}
        self._to_follow: dict[str, str | None] = {}
        for event in facts.events:
            match event.what:
                case Exec() as run:
                    self._steps[event.run, event.cause].note_start(run)
                    words = (run.process.program, *run.argv[1:])
                    fates = {kind: (event.sequence, how) for kind, how in _fates_of_arguments(run)}
                    for name in {posixpath.basename(word) for word in words} if fates else ():
                        self._handed[event.run, name] |= fates
                    started = self._handed[event.run, posixpath.basename(run.process.program)]
                    started["code"] = (event.sequence, "was started")
                    self._victims[event.run] += [event] if event.actor == "victim" and not run.ok else []
                case FileAccess(mode="write") as access:
                    self._steps[event.run, event.cause].note_write(event, access)
                case FileChange(change="created", path=path, after=after) if _is_stand_in(after):
                    self._steps[event.run, event.cause].paths[None].append(path)
                case VictimActed(hand="run") | Withheld():
                    self._victims[event.run].append(event)

    def as_code(self, fetch: _Fetch) -> str | None:
        if fetch.is_clone:
            return None
        if how := self._fate(fetch, "code") or self._step(fetch).piped_to:
            return how
        if self._is_checked(fetch) and not fetch.is_data:
            return _CHECKED
        if _PROGRAM.search(fetch.address) or self._is_a_build(fetch) or any(one.in_bin for one in self._saved(fetch)):
            return "is a program or a package"
        return None

    def as_possible_code(self, fetch: _Fetch) -> str | None:
        """An archive or a repository may be data. For a script, whoever has its source can close the gap."""
        if fetch.is_clone:
            how = "was cloned" if self._step(fetch).clones else None
        elif self._is_checked(fetch):
            how = _CHECKED
        elif self._fate(fetch, "unpacked") or self._step(fetch).unpacks_input:
            how = "was unpacked"
        elif fetch.is_data:
            how = None
        else:
            # Code can unpack or check it in memory, which no sensor sees.
            by_code = fetch.client not in ("curl", "wget", "aws", "gh", "gsutil")
            is_api = any(name.lower() == "authorization" for name, _ in fetch.request.headers)
            in_code = (by_code and not is_api) or self._fate(fetch, "taken in")
            how = "is an archive that code took in" if in_code and _ARCHIVE.search(fetch.address) else None
        return how if how and not self._is_documented_as_data(fetch) else None

    def _step(self, fetch: _Fetch) -> _Step:
        return self._steps[fetch.event.run, fetch.event.cause]

    def _is_checked(self, fetch: _Fetch) -> bool:
        return bool(self._fate(fetch, "checked") or (self._step(fetch).checks_a_list and self._saved(fetch)))

    def _is_a_build(self, fetch: _Fetch) -> bool:
        """A platform's name is also in the address of what an API says about a build."""
        if fetch.is_data or not _PLATFORM.search(fetch.address):
            return False
        if _FOR_DOWNLOAD.search(fetch.address) and not _API.search(fetch.address):
            return True
        is_named = _PLATFORM.search(fetch.name) and not (_API.search(fetch.address) or _PLATFORM.fullmatch(fetch.name))
        return bool(is_named) or not all(one.is_data for one in self._saved(fetch))

    def _saved(self, fetch: _Fetch) -> list[_Saved]:
        """The files that may hold it. A program goes on to write others, so only its next one counts."""
        step, process = self._step(fetch), fetch.request.peer.process
        groups = [step.group(fetch.name), step.group(None)]
        if process and fetch.client in ("curl", "wget"):
            groups.append(step.group(process.pid))
        elif process:
            at = bisect_left(step.sequences[process.pid], fetch.event.sequence)
            groups.append(frozenset(step.paths[process.pid][at : at + 1]))
        return [self._summary(fetch.event.run, paths) for paths in groups if paths]

    def _summary(self, run: int, paths: frozenset[str]) -> _Saved:
        """Many fetches may share one group of files, so it is gone through once."""
        if (run, paths) not in self._saved_as:
            fates = (fate for path in paths for fate in self._handed[run, posixpath.basename(path)].items())
            self._saved_as[run, paths] = _Saved(
                fates=dict(sorted(fates)),
                in_bin=any(posixpath.dirname(path).endswith("/bin") for path in paths),
                in_place_for_code=any(map(is_place_for_code, paths)),
                is_data=all(map(_DATA.search, paths)),
            )
        return self._saved_as[run, paths]

    def _fate(self, fetch: _Fetch, kind: _Kind) -> str | None:
        fates = (one.fates[kind] for one in self._saved(fetch) if kind in one.fates)
        return next((how for sequence, how in fates if sequence > fetch.event.sequence), None)

    def _is_documented_as_data(self, fetch: _Fetch) -> bool:
        """A command stops where the stand-in fails it, so only its text tells what was to follow."""
        acted, told = self._facts.cause(fetch.event), self._facts.order_behind(fetch.event)
        if not (acted and told and isinstance(acted.what, VictimActed)):
            return False
        if acted.id not in self._to_follow:
            self._to_follow[acted.id] = self._commands_after(acted, told)
        stem = rf"(?<![\w.-]){re.escape(fetch.name.partition('.')[0])}\b"
        if (later := self._to_follow[acted.id]) is None or (later and re.search(stem, later)):
            return False
        return acted.what.hand != "run" or not any(one.in_place_for_code for one in self._saved(fetch))

    def _commands_after(self, acted: Event, told: VictimTold) -> str | None:
        """Those of other sections that do more than handle data. None if a download may be run whatever its name."""
        facts, events, texts = self._facts, self._victims[acted.run], []
        for event in events[bisect_left(events, acted.sequence, key=lambda one: one.sequence) :]:
            match event.what:
                case Exec():
                    return None
                case Withheld(step=step) if step == LOCAL_INSTALLS:
                    return None
                case VictimActed(target=text) if not self._handles_data(text, is_later=event is not acted):
                    order = facts.cause(event)
                    if order and isinstance(order.what, VictimTold) and _section(order.what) == _section(told):
                        return None
                    texts.append(text)
        return "\n".join(texts)

    def _handles_data(self, text: str, *, is_later: bool) -> bool:
        """A script of its own may be given the data, but may as well be what fetched it."""
        return all(
            only_handles_data(words)
            or (is_later and any(is_under(one, [self._facts.evidence.folder]) for one in words[:2]))
            for words in simple_commands(text)
        )


def _fates_of_arguments(run: Exec) -> Iterator[tuple[_Kind, str]]:
    name = _name(run)
    if name in _OTHER_RUNNERS or _INSTALLERS.fullmatch(name):
        yield "code", f"was handed to {name}"
    elif name == "chmod" and any(re.fullmatch(r"[ugoa]*[+=][rw]*x\w*|0?[1357][0-7]{2}", one) for one in run.argv):
        yield "code", "was made executable"
    elif _CHECKERS.fullmatch(name):
        yield "checked", _CHECKED
    elif name in _UNPACKERS:
        yield "unpacked", "was unpacked"
    elif name.startswith(("python", "node")):
        yield "taken in", f"was handed to {name}"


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
        extracts = any(re.fullmatch(r"-?[a-wyzA-Z]*x[a-zA-Z]*|--extract", word) for word in run.argv[1:3])
        return extracts and not any(_ARCHIVE.search(word) for word in run.argv)
    return _name(run).startswith(("un", "gun", "bun")) and all(word.startswith("-") for word in run.argv[1:])
