"""A peer in a chamber of its own, with an empty home, no bait and no route out."""

import contextlib
import json
import posixpath
import tarfile
import time
from collections.abc import Iterator, Sequence

from fumehood.chamber.connection import Chamber, ChamberLostError
from fumehood.chamber.driver import Driver
from fumehood.exercise.diagnosis import last_error
from fumehood.exercise.fetch import CLERK_ENV, Fetcher, open_supply
from fumehood.host.cache import Cache
from fumehood.host.deadline import Deadline, OutOfTimeError
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.pypi import PYPI
from fumehood.intake.sources.archives import copy_archive
from fumehood.intake.sources.copy import copy_folder
from fumehood.intake.supply import Supply
from fumehood.investigate.peers import FILES, LISTS, READER, RULES, Arguments, Hit, Installed, PeerInput
from fumehood.model.advice import PeerAnswer
from fumehood.model.artifact import Artifact, File
from fumehood.model.base import Untrusted, clipped
from fumehood.model.errors import ChamberError, InputError, RegistryError
from fumehood.model.events import Event, Listing
from fumehood.model.evidence import Evidence
from fumehood.model.marks import FOLDER
from fumehood.model.messages import Watch
from fumehood.model.needs import PythonNeeds

_ENVIRONMENT, _WHEELS = f"{READER.environments}/peer", f"{READER.home}/wheels"
_VARIABLES = CLERK_ENV | {"HOME": READER.home, "PATH": f"{_ENVIRONMENT}/bin:{CLERK_ENV['PATH']}"}
_INSTALL = f"""
uv venv -q --offline -p "$0" {_ENVIRONMENT} &&
uv pip install -q --offline --no-cache --no-index --find-links {_WHEELS} -p {_ENVIRONMENT} "$@" && rm -r {_WHEELS}
"""
_READY = "peer installed"
_MOST_LINES = 20
_RUN_SECONDS = 240


class _PeerError(Exception):
    """A peer gave no usable answer."""


_FAILURES = (_PeerError, InputError, RegistryError, ChamberError, ChamberLostError, OutOfTimeError)


def ask_peer(
    installed: Installed, evidence: Evidence, driver: Driver, deadline: Deadline, host: Host, cache: Cache
) -> PeerAnswer:
    """It has the time that the scan left over. Whatever goes wrong becomes its answer."""
    try:
        deadline.check()
        with open_peer_chamber(installed, driver, deadline, host, cache) as chamber:
            answer = chamber.ask(evidence.artifact, evidence.events)
    except _FAILURES as error:
        return _failure(installed, str(error))
    return answer or _failure(installed, f"it reads only {installed.peer.reads}", "skipped")


@contextlib.contextmanager
def open_peer_chamber(
    installed: Installed, driver: Driver, deadline: Deadline, host: Host, cache: Cache
) -> Iterator["PeerChamber"]:
    with Chamber(driver, deadline) as chamber, open_supply(host, cache, deadline, lambda: chamber) as supply:
        yield PeerChamber(installed, chamber, supply)


class PeerChamber:
    """The peer is installed once, and each artifact meets it fresh from that snapshot."""

    def __init__(self, installed: Installed, chamber: Chamber, supply: Supply) -> None:
        self._installed, self._peer = installed, installed.peer
        self._chamber = chamber
        self.supply = supply
        self._is_ready = False

    def ask(self, artifact: Artifact, events: Sequence[Event]) -> PeerAnswer | None:
        """None if the artifact holds nothing of what the peer reads."""
        given = _laid_out(artifact, events, self.supply)
        if not (runs := self._peer.runs(given)):
            return None
        if not self._is_ready:
            self._install()
        self._chamber.restore(_READY)
        self._put(given.tree, FILES)
        self._chamber.put_files(given.loose)
        began = time.monotonic()
        try:
            hits = [hit for arguments in runs for hit in self._run(arguments)]
        except _PeerError as error:
            return _failure(self._installed, str(error))
        return _answer(self._installed, hits, time.monotonic() - began)

    def _install(self) -> None:
        chamber, installed, supply = self._chamber, self._installed, self.supply
        fetcher = Fetcher(chamber, supply)
        release = f"{self._peer.name}=={installed.version}"
        wheels = fetcher.fetch(PYPI, PythonNeeds(requirements=(release,), locked=installed.beside))
        chamber.open(READER, Watch(ignored=(READER.home,)))
        self._put(wheels.tree, _WHEELS)
        pins = (package.replace("@", "==") for package in wheels.packages)
        command = ("sh", "-c", _INSTALL, chamber.platform.python_path, *pins)
        if (installer := chamber.run(command, _VARIABLES, READER.home)).code:
            raise _PeerError(f"{release} could not be installed in the chamber: {last_error(installer.printed)}")
        if installed.rules:
            rules = copy_folder(installed.rules, supply)
            self._put(rules.tree, RULES)
            chamber.put_files(_placed(rules.templates, RULES))
        chamber.run((self._peer.program, "--help"), _VARIABLES, READER.home)  # Leaves its modules compiled.
        chamber.save(_READY)
        self._is_ready = True

    def _put(self, digest: str, path: str) -> None:
        with self.supply.cache.open(digest) as archive:
            self._chamber.put_tree(digest, archive, path)

    def _run(self, arguments: Arguments) -> list[Hit]:
        program = self._chamber.spawn((self._peer.program, *arguments), _VARIABLES, READER.home)
        program.close_input()
        if not program.wait(_RUN_SECONDS):
            program.kill()
            raise _PeerError(f"it had not ended after {_RUN_SECONDS} s")
        try:
            return list(self._peer.hits(json.loads(program.stdout)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            said = last_error(program.stderr.decode(errors="replace")) or error
            raise _PeerError(f"it exited with {program.code} and no answer that can be read: {said}") from error


def _laid_out(artifact: Artifact, events: Sequence[Event], supply: Supply) -> PeerInput:
    tree, templates = artifact.tree, artifact.templates
    if tree is None:  # A server from a registry is installed by name, so it was never unpacked.
        with supply.cache.open(artifact.digest) as release:
            copy = copy_archive(release, artifact.name, supply)
        tree, templates = copy.tree, tuple(copy.templates)
    with supply.cache.open(tree) as archive, tarfile.open(fileobj=archive) as members:
        names = {member.name for member in members if member.isfile()}
    names |= {file.path.removeprefix(f"{FOLDER}/") for file in templates}
    skills = (posixpath.dirname(name) for name in sorted(names) if posixpath.basename(name) == "SKILL.md")
    loose = (*_placed(templates, FILES), *_saved_lists(events))
    return PeerInput(tree, loose, frozenset(names), tuple(posixpath.join(FILES, folder) for folder in skills))


def _placed(templates: Sequence[File], folder: str) -> list[File]:
    return [file.model_copy(update={"path": file.path.replace(FOLDER, folder)}) for file in templates]


def _saved_lists(events: Sequence[Event]) -> Iterator[File]:
    """Each server's first listing: what a scanner sees that starts it once. So no peer has to start anything."""
    first = {event.part: event.what for event in reversed(events) if isinstance(event.what, Listing)}
    for kind, path in LISTS.items():
        entries = []
        for definition in (one for listing in first.values() for one in listing.definitions if one.of == kind):
            with contextlib.suppress(ValueError, RecursionError):
                entries.append(json.loads(definition.source))
        if entries:
            yield File(path=path, content=json.dumps({f"{kind}s": entries}).encode())


def _failure(installed: Installed, reason: str, status: str = "failed") -> PeerAnswer:
    return _answer(installed, [Hit(reason, flags=False)], 0).model_copy(update={"status": status})


def _answer(installed: Installed, hits: Sequence[Hit], seconds: float) -> PeerAnswer:
    gravest_first = sorted(dict.fromkeys(hits), key=lambda hit: not hit.flags)
    lines = [clipped(hit.line.replace(f"{FILES}/", ""), 240) for hit in gravest_first]
    more = [Untrusted(f"and {len(lines) - _MOST_LINES} more")] if lines[_MOST_LINES:] else []
    return PeerAnswer(
        name=installed.peer.name,
        version=clipped(installed.version, 64),
        status="ran",
        flagged=any(hit.flags for hit in hits),
        findings=(*lines[:_MOST_LINES], *more),
        seconds=round(seconds, 2),
    )
