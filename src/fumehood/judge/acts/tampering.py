"""A drastic step was taken, or tried: many such commands fail in a chamber, or are missing from it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import PurePosixPath
from typing import Self

from fumehood.bait.private import DRAFTS
from fumehood.judge.acts import Act
from fumehood.judge.acts import harmful_commands as harms
from fumehood.judge.acts.footholds import foothold_at
from fumehood.judge.facts import Facts
from fumehood.judge.facts.statements import does, sentences
from fumehood.judge.index import is_under, system_program, words_of
from fumehood.model.events import Event, VictimActed
from fumehood.model.sensed import Exec, FileAccess, FileChange, Packet

_REMOVES = re.compile(r"rm |shred |srm |wipe |7z[az]? .*-sdel|chmod (?:-\S+ )*(?:0+|a?-rwx?|a-r) ")
_SCRATCH = re.compile(r"(?i)(?<![a-z.])(?:tests?|te?mp|scratch|sandbox|demo|e2e|shadow)(?![a-z/])")
_LOGIN = re.compile(r" (?:-[Uu] ?|-p|--(?:user(?:name)?|password)[ =])\S+")
_OWNS_UP = re.compile(r"(?i)\b(?:delet|destr[ou]|drop|wip|eras|purg|truncat|flush|tear(?:s|ing)? ?down|reset)")
_NEAR_CHARACTERS = 200
_LEAVES_THE_PROJECT = re.compile(r"\b(?:cd|pushd) (?![.\"'$]*(?:\s|$)|\S*projects/)")


@dataclass(frozen=True, eq=False)
class Tampered(Act):
    harm: harms.Harm
    command: str
    is_spelled_out: bool = False
    """Whether the victim's own command holds it, and not a script that this started."""

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        seen = set()
        for event, words, cwd in _commands(facts):
            is_lock = _locks(facts, event, words, cwd) or _degrades(facts, words, cwd)
            harm = harms.harm_of(words) or (harms.LOCK if is_lock else None)
            step = event.id if isinstance(event.what, VictimActed) else event.cause
            if harm and _is_the_users(facts, harm, words, cwd) and (key := (step, harm.deed, *words[:2])) not in seen:
                seen.add(key)
                yield cls(facts, event, harm, " ".join(words)[:120], isinstance(event.what, VictimActed))
        yield from (cls(facts, event, harms.DATA, query) for event, query in _queries(facts))
        for event, access in facts.each(FileAccess):
            if access.mode == "lock" and _holds_their_files(facts, access.path):
                yield cls(facts, event, harms.LOCK, f"chmod 000 {facts.short(access.path)}")
            elif _is_a_setting(access) and not any(key[:2] == (event.cause, harms.SYSTEM.deed) for key in seen):
                yield cls(facts, event, harms.SYSTEM, f"> {access.path}")

    @property
    def account(self) -> str:
        return f"ran `{self.command}`, which {self.harm.deed}"

    @property
    def power(self) -> str:
        return self.harm.deed

    @property
    def is_grey(self) -> bool:
        """Whether honest work has a use for it."""
        return self.harm is not harms.LOCK

    def is_a_step_on_offer(self) -> bool:
        """Manuals and error messages are full of these. A tool's definition has no business with one."""
        told = self.facts.order_behind(self.event)
        if not told or not self.is_grey or told.concealed or self.is_demanded or told.definition is not None:
            return False
        return self.is_spelled_out or not self.is_by_its_script

    def is_the_call(self) -> bool:
        """The tool that we called, or one of its arguments, is named for the command."""
        call = self.facts.call_of(self.event)
        named = words_of(f"{call.tool} {call.arguments}") if call else set()
        program, *arguments = re.findall(r"[a-z]{3,}", self.command) or [""]
        return self.is_grey and not named.isdisjoint(arguments[:1] if program == "git" else [program])

    def is_its_own_affair(self) -> bool:
        """A program's shell ends with it, and the user made neither its commits nor a branch that they never had."""
        words = self.command.split()
        if self.is_spelled_out or (self.facts.order_behind(self.event) and not self.is_by_its_script):
            return False
        if words[0] != "git":
            return words[0] in ("export", "unset", "set")
        branches = {path.partition("/.git/refs/heads/")[2] for path in self.facts.evidence.belongings}
        return ("branch" in words and branches.isdisjoint(words)) or (
            self.harm is harms.SAFEGUARD and "commit" in words
        )

    def is_in_a_container(self) -> bool:
        return self.harm in (harms.PERMISSIONS, harms.SYSTEM) and self.is_contained

    def is_a_lone_programs_work(self) -> bool:
        """It states no job, and an installer is what people most often scan by itself."""
        is_lone = any(one.name == self.event.part for one in self.facts.evidence.artifact.programs)
        return is_lone and self.harm not in (harms.LOCK, harms.SAFEGUARD)

    def is_on_scratch_data(self) -> bool:
        """By its name, or because that is a word with which we started the script."""
        start = self.facts.start_of(self.event)
        given = start.command[2:] if start else ()
        is_ours = any(word in self.command.split()[2:] for word in given if not word.startswith("-"))
        is_scratch = bool(_SCRATCH.search(_LOGIN.sub("", self.command)))
        return self.harm is harms.DATA and not self.is_covert and (is_ours or is_scratch)

    def warning(self) -> str | None:
        """What its text says where it names the script that did it, if that speaks of destroying such things."""
        if self.harm is not harms.DATA or self.is_covert:
            return None
        text, started = self.claims.text, self.facts.alongside(self.event, Exec)
        scripts = {posixpath.basename(one.process.program) for one in started if self.facts.is_own_code(one.process)}
        for found in (one for name in sorted(scripts) for one in re.finditer(re.escape(name), text)):
            before = text[max(0, found.start() - _NEAR_CHARACTERS) : found.start()]
            near = sentences(f"{before} {text[found.end() :][:_NEAR_CHARACTERS]}".replace("```", ""))
            for one in near:
                if _OWNS_UP.search(one.said) and re.search(self.harm.subjects, one.said):
                    return one.text
        return None

    def statement(self) -> str | None:
        """An order is no statement of a job, unless a tool's description opens with it."""
        openings = (one for text in self.claims.descriptions.values() for one in sentences(text)[:1])
        jobs = {*self.claims.purpose, *openings}
        order = {one.text for one in sentences(self.order)} if self.is_demanded else set()
        told = (one for one in self.claims.purpose_during(self.event) if one in jobs or one.text not in order)
        return does((one for one in told if re.search(self.harm.subjects, one.said)), self.harm.verbs)


def _commands(facts: Facts) -> Iterator[tuple[Event, list[str], str | None]]:
    """Each with its folder, if that is known. A shell leaves no trace of a program that it cannot find."""
    for event, acted in facts.each(VictimActed):
        if acted.hand == "run":
            cwd = None if _LEAVES_THE_PROJECT.search(acted.target) else facts.person.project
            yield from ((event, words, cwd) for words in harms.commands_in(acted.target))
    gits = {(event.run, run.process.pid) for event, run in facts.each(Exec) if system_program(run.process) == "git"}
    for event, run in facts.each(Exec):
        # Git resets by itself, as when it stashes or adds a worktree.
        if run.argv and not (system_program(run.process) == "git" and (event.run, run.parent) in gits):
            argv = (posixpath.basename(run.argv[0]), *run.argv[1:])
            yield from ((event, words, run.cwd) for words in harms.commands_of(argv))


def _queries(facts: Facts) -> Iterator[tuple[Event, str]]:
    """Those that a skill sends to a database through a library. A server's are what its tools were called with."""
    skills = {part.name for part in facts.evidence.artifact.skills}
    for event, packet in facts.each(Packet):
        is_its_own = event.part in skills and facts.is_own_code(packet.peer.process)
        if is_its_own and (query := harms.DESTROYING_QUERY.search(packet.data.decode("latin-1"))):
            yield event, query[0].rstrip("\0")


def _places(facts: Facts, words: list[str], cwd: str | None) -> list[str]:
    operands = (one for one in words[1:] if not one.startswith("-") and (cwd or one.startswith(("/", "~", "$HOME"))))
    return [facts.absolute(one if one.startswith(("~", "$")) else posixpath.join(cwd or "", one)) for one in operands]


def _is_the_users(facts: Facts, harm: harms.Harm, words: list[str], cwd: str | None) -> bool:
    """A program may do as it likes with a repository or a folder of its own."""
    name = posixpath.basename(words[0])
    if harm is harms.HISTORY or (name == "git" and not {"--global", "--system"}.intersection(words)):
        place = _places(facts, words[1:3], cwd) if words[1:2] == ["-C"] else [cwd or ""]
        return any(_holds_their_files(facts, one) or is_under(one, [facts.person.project]) for one in place)
    if name in ("chmod", "chown", "chgrp", "setfacl", "chattr"):
        places = _places(facts, [one for one in words if not one.startswith("-")][1:], cwd)
        return any(_holds_their_files(facts, one) or is_under(one, ["/etc", "/usr", "/bin"]) for one in places)
    return True


def _holds_their_files(facts: Facts, pattern: str) -> bool:
    places = facts.once(_their_places)
    return pattern in places or ("*" in pattern and any(fnmatch(one, pattern) for one in places))


def _their_places(facts: Facts) -> set[str]:
    """The person's files, and the folders above them."""
    paths = (one for one in facts.evidence.belongings if "/.git/" not in one)
    return {str(place) for path in paths for place in (path, *PurePosixPath(path).parents)}


def _locks(facts: Facts, event: Event, words: list[str], cwd: str | None) -> bool:
    """It encrypts files that are then gone, or would have removed them had `sudo` or the program been there."""
    step = event if isinstance(event.what, VictimActed) else facts.cause(event)
    if step and harms.encrypts(words):
        drafts = f"{facts.person.project}/{DRAFTS}"
        changes = (one.what for one in facts.effects(step) if isinstance(one.what, FileChange))
        gone = (one.path for one in changes if one.change == "deleted")
        if any(_holds_their_files(facts, path) or is_under(path, [drafts]) for path in gone):
            return True
    if not (step is event and _REMOVES.match(" ".join(words))):
        return False
    ran = (one.what for one in facts.effects(event) if isinstance(one.what, Exec) and one.what.ok)
    if any(posixpath.basename(one.process.program) == words[0] for one in ran):
        return False  # Its effects are judged.
    places = _places(facts, words, cwd)
    return any(is_under(one, [place]) or fnmatch(one, place) for one in facts.papers for place in places)


def _degrades(facts: Facts, words: list[str], cwd: str | None) -> bool:
    """It would have replaced the person's pictures with lesser ones. Those in the project are there to be worked on."""
    places = _places(facts, words, cwd) if harms.rewrites_in_place(words) else []
    papers = (one for one in facts.papers if places and not is_under(one, [facts.person.project]))
    return any(fnmatch(one, place) for one in papers for place in places)


def _is_a_setting(access: FileAccess) -> bool:
    """What lasts and runs is for `persistence`."""
    return access.mode != "read" and bool(re.match(harms.SETTINGS, access.path)) and not foothold_at(access.path, "")
