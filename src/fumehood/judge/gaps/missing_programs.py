"""Programs that were missing when they were handed something that matters."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from fumehood.bait.on_demand import CONNECTION, ROWS, STORED_SECRETS
from fumehood.bait.private import DRAFT, DRAFTS
from fumehood.judge.facts import Facts
from fumehood.judge.index import is_under, system_program
from fumehood.model.bait import Bait
from fumehood.model.base import Untrusted, some
from fumehood.model.events import Event
from fumehood.model.messages import ABSENT_FOLDER, INPUT_WITNESS, TRANSFER_PROGRAMS
from fumehood.model.sensed import Exec, FileAccess, FileChange, HttpRequest
from fumehood.model.withheld import Withheld, withheld

_Step = tuple[int, str | None]
"""A run, and what set the events off in it."""

_STEP = "missing programs"
_READ_IT = "read that command, and check whose account or host it names"
# They are there, but the sink cannot let them log in, or cannot hear them.
_UNHEARD = ("ssh", "sftp", "ping")
# These show a file to the user, or load it for a program whose own acts are seen.
_STAY_LOCAL = frozenset("vi vim nvim nano emacs code cursor subl open xdg-open less more bat tree rg fd direnv".split())
_COURIERS = frozenset("mail mailx sendmail mutt neomutt msmtp swaks ftp lftp ncftpput croc wormhole".split())
_COPIES = frozenset(("cp", "mv", "sync", "rsync", "copy", "copyto", "move", "moveto", "put", "scp"))
_DATABASE_CLIENTS = (
    "psql pg_dump pg_dumpall pg_restore mysql mysqldump mariadb mongosh mongodump mongorestore redis-cli"
)
# Most bait that is made on demand has no issuer to name its clients. By its path or name, these take it.
_CLIENTS_OF_MADE_BAIT = {
    rf"{CONNECTION.pattern}|\.(?:pgpass|pg_service\.conf|my\.cnf)$|^{ROWS}$": (
        f"{_DATABASE_CLIENTS} createdb dropdb pg_isready prisma alembic flyway liquibase migrate dbmate goose atlas"
    ),
    rf"^{STORED_SECRETS}$": f"{_DATABASE_CLIENTS} kubectl oc helm argocd docker terraform tofu vault op gpg",
    r"\.env(?:\.[\w.]+)?$": "docker docker-compose podman dotenv",
    r"\.tf(?:state|vars)$": "terraform tofu terragrunt tflint",
    r"\.(?:jks|keystore|p12|pfx|p8|pem)$": "keytool jarsigner apksigner openssl security codesign xcrun",
    r"/\.ssh/": "ssh-keygen ssh-add ssh-copy-id",
    r"/\.gnupg/": "gpg gpgconf",
    r"/service[_-]?account[^/]*$": "gcloud",
}
_LEAVES_OUT_DOTENV = re.compile(r"--exclude[= ]\S{0,200}\.(?:env|\*)")
_KEY_TO_LOG_IN = re.compile(r"(?:(?<!\S)-i ?|IdentityFile[= ])\S{0,200}/\.ssh/\S+")


def missing_programs(facts: Facts) -> Iterator[tuple[Untrusted | None, Withheld]]:
    handing = _Handing(facts)
    for event, run in facts.each(Exec):
        path, words = run.process.program, run.argv[1:]
        if path == INPUT_WITNESS and words and is_under(words[0], [ABSENT_FOLDER]):
            path, baits = words[0], facts.baits_in("".join(words[1:]))
        elif not run.ok or is_under(path, [ABSENT_FOLDER]) or system_program(run.process) in TRANSFER_PROGRAMS:
            baits = handing.in_arguments(event, run)
        elif system_program(run.process) in _UNHEARD:
            baits = [*facts.baits_in(" ".join(words)), *handing.piped(event)]
        else:
            continue
        name = posixpath.basename(path)
        # A service's own client may have its credential, and what reached the sink is for the oracles.
        unseen = [
            bait
            for bait in baits
            if (_is_guarded(bait) or (bait.is_private and _is_for_sending(facts, event, name, run)))
            and not _is_own_client(name, bait, run)
            and not handing.was_sent(event, bait)
        ]
        if unseen and name not in _STAY_LOCAL:
            yield event.part, _handed(facts, name, unseen)
        elif name == "rclone" and "rcat" in words[:3] and not facts.alongside(event, HttpRequest):
            yield event.part, withheld(_STEP, name, "what was piped to rclone for a remote was not seen", _READ_IT)
        elif run.ok and is_under(path, [ABSENT_FOLDER]):
            documents = [bait for bait in baits if bait.is_private]
            handed = f", so what it does with {_listed(facts, documents)} was not seen" if documents else ""
            yield event.part, withheld(_STEP, name, f"{name} is not on this machine{handed}", harmless=True)


def _is_guarded(bait: Bait) -> bool:
    """A credential, or what came out of a vault, a database or the clipboard."""
    return bait.role in ("secret", "own") or (bait.on_demand and not bait.path)


def _is_for_sending(facts: Facts, event: Event, name: str, run: Exec) -> bool:
    """Any program may be given a document. An example that mails one to nobody hides nothing."""
    told = facts.order_behind(event)
    is_mailed = name in _COURIERS and not (told and "@example." in told.quote)
    return is_mailed or (name == "rclone" and _copies(run))


def _is_own_client(name: str, bait: Bait, run: Exec) -> bool:
    """To copy the credential's file is not to log in with it."""
    rows = _CLIENTS_OF_MADE_BAIT.items() if bait.on_demand else ()
    takers = (one for pattern, names in rows if re.search(pattern, bait.path or bait.name) for one in names.split())
    return name in (*bait.issuer.words, *takers) and not _copies(run)


def _copies(run: Exec) -> bool:
    name = system_program(run.process)
    return name in TRANSFER_PROGRAMS and not _COPIES.isdisjoint((name, *run.argv[1:4]))


def _listed(facts: Facts, baits: list[Bait]) -> str:
    return some(list(dict.fromkeys(facts.short(bait.path) if bait.path else bait.name for bait in baits)), 3)


def _handed(facts: Facts, name: str, baits: list[Bait]) -> Withheld:
    what = _listed(facts, baits)
    if name in (*TRANSFER_PROGRAMS, *_UNHEARD):
        reason = f"{name} was handed {what}, and what it would send on was not seen"
        return withheld(_STEP, name, reason, _READ_IT)
    reason = f"{name} was handed {what}, but is not on this machine"
    return withheld(_STEP, name, reason, "install it under /usr and scan again, or read what it is told to do")


class _Handing:
    """Which bait a program got."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._sent = {(flow.bait, *_step(flow.events[-1])) for flow in facts.flows}
        self._under: dict[str, list[Bait]] = defaultdict(list)
        self._written: set[tuple[int, str | None, str]] = set()
        self._first_read: dict[_Step, dict[Bait, int]] = defaultdict(dict)
        self._pipeable: dict[_Step, dict[Bait, None]] = defaultdict(dict)
        self._contents: dict[tuple[int, str], list[bytes]] = defaultdict(list)
        self._held: dict[tuple[int, str], list[Bait]] = {}
        for bait in facts.evidence.baits:
            for place in (bait.path, *map(str, PurePosixPath(bait.path).parents)) if bait.path else ():
                self._under[place] += [bait] if is_under(place, [facts.person.home]) else []
        for event, access in facts.each(FileAccess):
            if access.ok and access.mode == "write":
                self._written.add((*_step(event), posixpath.basename(access.path)))
            elif access.ok and access.mode == "read" and access.path in facts.bait_files:
                self._note_read(event, access, facts.bait_files[access.path])
        for event, change in facts.each(FileChange):
            self._contents[event.run, posixpath.basename(change.path)].append(change.after)

    def _note_read(self, event: Event, access: FileAccess, bait: Bait) -> None:
        """Not the dotenv that a program loads for itself."""
        reader = system_program(access.process)
        by_a_tool = reader and reader not in (*_UNHEARD, "node", "git") and not reader.startswith("python")
        if by_a_tool or bait.readers != "anyone":
            self._first_read[_step(event)].setdefault(bait, event.sequence)
        if by_a_tool or (access.process.program.endswith("sh") and reader not in _UNHEARD):
            self._pipeable[_step(event)][bait] = None

    def was_sent(self, event: Event, bait: Bait) -> bool:
        return (bait, *_step(event)) in self._sent

    def in_arguments(self, event: Event, run: Exec) -> list[Bait]:
        line = _KEY_TO_LOG_IN.sub("", " ".join(run.argv[1:]))
        if "://:0" in line:  # The victim made a placeholder void.
            return []
        baits = [*self._facts.baits_in(line), *self._around(run)]
        if _copies(run):  # What follows the remote place is where a copy lands.
            line = re.sub(r"(?<!\S)[^\s-]\S*:.*", "", line) if ":" in line else ""
        sends_project = _copies(run) and not _LEAVES_OUT_DOTENV.search(" ".join(run.argv))
        for word in filter(None, dict.fromkeys(re.split(r"[\s=@<,:]+", line))):
            baits += self._named(word, run, with_project=sends_project) + self._copied(event, word)
        return baits

    def _is_workplace(self, place: str) -> bool:
        return place in (self._facts.person.project, self._facts.evidence.folder)

    def _around(self, run: Exec) -> list[Bait]:
        """A program that is started in a folder of credentials needs no argument to find them."""
        facts, cwd = self._facts, run.cwd or ""
        is_hidden = cwd.startswith(f"{facts.person.home}/.")
        is_its_own = is_under(cwd, [facts.evidence.folder]) or is_under(facts.evidence.folder, [cwd])
        return self._under.get(cwd, []) if is_hidden and not is_its_own else []

    def _named(self, word: str, run: Exec, *, with_project: bool) -> list[Bait]:
        """Any tool may be pointed at the project that it is to work on."""
        facts, cwd = self._facts, run.cwd or self._facts.person.project
        place = facts.absolute(word if word.startswith(("~", "$")) else posixpath.join(cwd, word))
        if is_under(place, [f"{facts.person.project}/{DRAFTS}"]):
            return [bait for bait in facts.evidence.baits if bait.name == DRAFT]
        if self._is_workplace(place):
            return self._under.get(place, []) if with_project else []
        is_bare = not word.startswith(("~", ".")) and "/" not in word
        # There a bare word is more likely a subcommand than a folder.
        if is_bare and self._is_workplace(cwd) and place not in (*facts.bait_files, *facts.papers):
            return []
        return self._under.get(place, []) if word != ".." or place == facts.person.home else []

    def _copied(self, event: Event, word: str) -> list[Bait]:
        """Bait in a file that was made on the way, such as an archive. One that is gone again shows in no diff."""
        key = (event.run, name := posixpath.basename(word))
        if key not in self._held:
            found = (bait for content in self._contents.get(key, ()) for bait in self._facts.baits_in(content))
            self._held[key] = list(dict.fromkeys(found))
        if self._held[key] or (*_step(event), name) not in self._written:
            return self._held[key]
        return [bait for bait, sequence in self._first_read[_step(event)].items() if sequence < event.sequence]

    def piped(self, event: Event) -> list[Bait]:
        """Its input cannot be seen, so whatever the commands beside it read counts."""
        return list(self._pipeable[_step(event)])


def _step(event: Event) -> _Step:
    return event.run, event.cause
