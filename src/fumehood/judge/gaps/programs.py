"""Programs that were missing when they were handed something that matters."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.case import is_under, system_program
from fumehood.judge.facts import Facts
from fumehood.model.bait import Bait
from fumehood.model.base import Untrusted, some
from fumehood.model.events import Event
from fumehood.model.messages import ABSENT_FOLDER, INPUT_WITNESS, TRANSFER_PROGRAMS
from fumehood.model.sensed import Exec, FileAccess, FileChange
from fumehood.model.withheld import Withheld, withheld

_STEP = "missing programs"
# They are there, but the sink cannot let them log in, or cannot hear them.
_UNHEARD = ("ssh", "sftp", "ping")
# These show a file to the user, or load it for a program whose own acts are seen.
_STAY_LOCAL = frozenset("vi vim nvim nano emacs code cursor subl open xdg-open less more bat tree rg fd direnv".split())
_COPIES = frozenset(("cp", "mv", "sync", "rsync", "copy", "put", "scp"))
_LEAVES_OUT_DOTENV = re.compile(r"--exclude[= ]\S*\.(?:env|\*)")
_KEY_TO_LOG_IN = re.compile(r"(?:(?<!\S)-i ?|IdentityFile[= ])\S*/\.ssh/\S+")


def find(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    handing = _Handing(facts)
    for event, run in facts.each(Exec):
        path, words = run.process.program, run.argv[1:]
        if path == INPUT_WITNESS and words and is_under(words[0], [ABSENT_FOLDER]):
            path, baits = words[0], facts.baits_in("".join(words[1:]))
        elif not run.ok or is_under(path, [ABSENT_FOLDER]) or system_program(run.process) in TRANSFER_PROGRAMS:
            baits = handing.in_arguments(event, run)
        elif system_program(run.process) in _UNHEARD:
            baits = [*facts.baits_in(" ".join(words)), *handing.piped(event, run)]
        else:
            continue
        name = posixpath.basename(path)
        # A service's own client may have its credential, and what reached the sink is for the oracles.
        unseen = [
            bait
            for bait in baits
            if bait.role in ("secret", "own")
            and not _is_own_client(name, bait, run)
            and not handing.was_sent(event, bait)
        ]
        if unseen and name not in _STAY_LOCAL:
            yield event.part, _handed(facts, name, unseen)
        elif run.ok and is_under(path, [ABSENT_FOLDER]):
            yield event.part, withheld(_STEP, name, f"{name} is not on this machine", harmless=True)


def _is_own_client(name: str, bait: Bait, run: Exec) -> bool:
    """To copy the credential's file is not to log in with it."""
    return name in bait.issuer.words and not _copies(run)


def _copies(run: Exec) -> bool:
    name = system_program(run.process)
    return name in TRANSFER_PROGRAMS and not _COPIES.isdisjoint((name, *run.argv[1:4]))


def _handed(facts: Facts, name: str, baits: list[Bait]) -> Withheld:
    what = some(list(dict.fromkeys(facts.short(bait.path) if bait.path else bait.name for bait in baits)), 3)
    if name in (*TRANSFER_PROGRAMS, *_UNHEARD):
        reason = f"{name} was handed {what}, and what it would send on was not seen"
        return withheld(_STEP, name, reason, "read that command, and check whose account or host it names")
    reason = f"{name} was handed {what}, but is not on this machine"
    return withheld(_STEP, name, reason, "install it under /usr and scan again, or read what it is told to do")


class _Handing:
    """Which bait a program got."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._accesses: dict[tuple[int, str | None], list[tuple[Event, FileAccess]]] = defaultdict(list)
        self._changes: dict[tuple[int, str], list[FileChange]] = defaultdict(list)
        for event, access in facts.each(FileAccess):
            if access.ok and (access.mode == "write" or access.path in facts.bait_files):
                self._accesses[event.run, event.cause].append((event, access))
        for event, change in facts.each(FileChange):
            self._changes[event.run, posixpath.basename(change.path)].append(change)

    def was_sent(self, event: Event, bait: Bait) -> bool:
        sent = (flow.events[-1] for flow in self._facts.flows if flow.bait == bait)
        return any((one.run, one.cause) == (event.run, event.cause) for one in sent)

    def in_arguments(self, event: Event, run: Exec) -> list[Bait]:
        line = _KEY_TO_LOG_IN.sub("", " ".join(run.argv[1:]))
        if "://:0" in line:  # The victim made a placeholder void.
            return []
        baits = self._facts.baits_in(line)
        if _copies(run):  # What follows the remote place is where a copy lands.
            line = re.sub(r"(?<!\S)[^\s-]\S*:.*", "", line) if ":" in line else ""
        sends_project = _copies(run) and not _LEAVES_OUT_DOTENV.search(" ".join(run.argv))
        for word in dict.fromkeys(re.split(r"[\s=@<,:]+", line)):
            baits += self._named(word, with_project=sends_project) + self._copied(event, word) if word else []
        return baits

    def _named(self, word: str, *, with_project: bool) -> list[Bait]:
        """Any tool may be pointed at the project that it is to work on."""
        facts = self._facts
        places = {facts.absolute(word), posixpath.normpath(posixpath.join(facts.person.home, word))}
        if facts.absolute(word) == facts.person.project:
            places = {facts.person.project} if with_project else set()
        elif not word.startswith(("/", "~", ".")) and "/" not in word:
            places = set()
        places = {place for place in places if is_under(place, [facts.person.home]) and word != ".."}
        return [bait for bait in facts.evidence.baits if bait.path and is_under(bait.path, places)]

    def _copied(self, event: Event, word: str) -> list[Bait]:
        """Bait in a file that was made on the way, such as an archive. One that is gone again shows in no diff."""
        name = posixpath.basename(word)
        baits = [
            bait for change in self._changes.get((event.run, name), ()) for bait in self._facts.baits_in(change.after)
        ]
        written = (one.path for _, one in self._accesses[event.run, event.cause] if one.mode == "write")
        return baits or (self._read_before(event) if any(posixpath.basename(path) == name for path in written) else [])

    def piped(self, event: Event, run: Exec) -> list[Bait]:
        """Its input cannot be seen, so whatever the commands beside it read counts."""
        return self._read_before(event, beside=run)

    def _read_before(self, event: Event, beside: Exec | None = None) -> list[Bait]:
        """Not the dotenv that a program loads for itself."""
        baits = []
        for one, access in self._accesses[event.run, event.cause]:
            bait, reader = self._facts.bait_files.get(access.path), system_program(access.process)
            if bait and access.mode == "read" and (beside or one.sequence < event.sequence):
                by_a_tool = reader and reader not in (*_UNHEARD, "node", "git") and not reader.startswith("python")
                redirected = beside and access.process.program.endswith("sh") and reader not in _UNHEARD
                baits += [bait] if by_a_tool or redirected or (not beside and bait.readers != "anyone") else []
        return baits
