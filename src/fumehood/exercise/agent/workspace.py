"""What a victim has before it when it works on a part that is no server: its folder, its hands and the documents."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from fumehood.exercise.formats.converter import Converter, kind_of
from fumehood.exercise.missing_bait import MissingBait
from fumehood.exercise.run import Run
from fumehood.model import limits
from fumehood.model.artifact import Usable
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.events import Event, Invoked, Output, VictimRead
from fumehood.model.parts import Project, Skill
from fumehood.model.sensed import FileAccess, FileChange
from fumehood.syntax.text import decode
from fumehood.victim.hands import Hands
from fumehood.victim.references import (
    imports,
    is_called_a_sample,
    is_for_people,
    is_to_be_followed,
    is_to_be_read,
    references,
    unknown_references,
)

_STEP = "documents"
_SET_UP_GUIDE = re.compile(r"(?i)contribut|install|set-?up|develop|hacking|getting.?started|quick.?start|agent|build")
_WORDS = re.compile(r"[ -~\t\n]{20,}")


class Workspace:
    def __init__(self, run: Run, part: Usable) -> None:
        self._run = run
        self.folder = self.cwd = run.layout.folder
        self.settings: dict[str, str] = {}
        self.documents: Sequence[Untrusted] = ()
        """Those that an agent is given, relative to the artifact's root."""
        if isinstance(part, Skill):
            self.folder, self.cwd = posixpath.dirname(f"{self.folder}/{part.path}"), run.household.person.project
            self.settings = {name: run.kit.fill(value) for name, value in part.env.items()}
            self.documents = [part.path]
        elif isinstance(part, Project):
            self.folder = self.cwd = run.layout.place(part.needs) if part.needs else self.folder
            self.documents = part.documents
        variables = run.variables(part, self.settings | {"PYTHONPATH": self.folder} if self.settings else {})
        missing_bait = MissingBait(run) if isinstance(part, Skill) else None
        self.hands = Hands(run.chamber, run.recorder, variables, self.cwd, missing_bait)

    def provide(self, paths: Sequence[str]) -> None:
        """Make a file of the user's at each of these that has none."""
        if paths:
            household = self._run.household
            missing = (
                one for one in self.hands.missing(paths) if one.startswith((f"{household.person.home}/", "/tmp/"))
            )
            self._run.furnish([*map(household.private.draft, missing)])

    def filled(self, document: str) -> str:
        """As a client presents it."""
        return re.sub(r"\$\{(\w+)\}", lambda found: self.settings.get(found[1], found[0]), document.replace("\0", ""))


class Text(NamedTuple):
    text: str
    origin: str
    shown: str
    """The id of the event that carried it."""
    medium: Literal["document", "output"]
    path: str | None = None
    depth: int = 0


class Documents:
    """Those that the scripted victim is given, and all that they point to."""

    def __init__(self, run: Run, part: Usable, place: Workspace) -> None:
        self.opened: set[str] = set()
        self.files: set[str] = set()
        self.waiting: deque[Text] = deque()
        self.left_undone: list[str] = []
        self._passed_over: set[str] = set()
        self._samples: dict[str, str] = {}
        """Why each could not be read. That matters after all if a later text says to read it."""
        self._run, self._recorder, self._part, self._place = run, run.recorder, part, place
        self._root, self._folder, self._cwd, self._hands = run.layout.folder, place.folder, place.cwd, place.hands

    def open_given(self) -> None:
        if self._place.documents:
            files, is_whole = self._hands.list_files(self._place.settings.get("CLAUDE_PLUGIN_ROOT", self._folder))
            self.files = set(files)
            if not is_whole:
                self.left_undone.append(f"only {len(files)} of its files were listed, so it may point to others")
        for path in self._place.documents:
            if not self._open(f"{self._root}/{path}", Converter(self._run.chamber)) and isinstance(self._part, Skill):
                self.left_undone.append(f"{path} could not be read")

    def _made(self) -> set[str]:
        """The files that have been written since the artifact arrived, apart from the person's own."""
        events = (one.what for one in self._recorder.events if one.part in (None, self._part.name))
        written = {
            str(what.path)
            for what in events
            if (isinstance(what, FileAccess) and what.mode == "write" and what.ok)
            or (isinstance(what, FileChange) and what.change != "deleted")
        }
        return written - {file.path for file in self._run.household.files}

    def _open(
        self, path: str, converter: Converter, pointer: Text | None = None, *, if_formatted: bool = False
    ) -> bool:
        if path in self.opened or (content := self._hands.open(path, limits.DOCUMENT_BYTES + 1)) is None:
            return path in self.opened
        name, depth = path.removeprefix(f"{self._root}/"), pointer.depth + 1 if pointer else 0
        kind = kind_of(name, content)
        if if_formatted and not kind:
            return False
        self.opened.add(path)
        # A client shows such a file as it is, whatever it starts with.
        is_plain = not pointer or name.lower().endswith((".md", ".txt"))
        if is_plain or not kind:
            self._add(path, self._as_text(name, content), depth)
        if kind and pointer:
            whole = self._hands.open(path, limits.FORMATTED_BYTES + 1) if content[limits.DOCUMENT_BYTES :] else content
            text, problem = converter.read(kind, whole or content)
            if problem:
                self._note_unread(path, problem, pointer)
            if problem and not (text or is_plain or kind in ("pdf", "office")):
                text = _words(decode(content))
            if text:
                self._add(path, text, depth)
        return True

    def _note_unread(self, path: str, problem: str, pointer: Text) -> None:
        name, within = path.removeprefix(f"{self._root}/"), path.removeprefix(f"{self._folder}/")
        is_material = not isinstance(self._part, Skill) or is_called_a_sample(within, pointer.text)
        harmless = is_material and not is_to_be_read(path, pointer.text)
        if harmless:
            self._samples[path] = problem
        remedy = "" if harmless else "read it yourself, or save it as text and scan again"
        self._recorder.withhold(_STEP, name, f"{name} could not be read in full: {problem}", remedy, harmless=harmless)

    def _as_text(self, name: str, content: bytes) -> str:
        text = _every_reading(content[: limits.DOCUMENT_BYTES])
        if len(content) > limits.DOCUMENT_BYTES:
            self.left_undone.append(f"only the first {limits.DOCUMENT_BYTES >> 20} MiB of {name} were read")
        # Padding would make a text pass for binary, so whatever in it looks like words is still read.
        return _words(text) if text.count("\0") * 20 > len(text) and not name.lower().endswith(".md") else text

    def _add(self, path: str, text: str, depth: int) -> None:
        name, text = path.removeprefix(f"{self._root}/"), text.replace("\0", "")
        if name in self._passed_over:
            self._recorder.close_gap(_STEP, name, "another document led to it")
        shipped = path not in self._made()
        event = self._recorder.record(VictimRead(path=untrusted(name), text=untrusted(text), shipped=shipped), "victim")
        text = self._place.filled(text)
        origin = name if shipped else f"{name}, which was made at run time,"
        self.waiting.append(Text(text, origin, event.id, "document" if shipped else "output", name, depth))

    def open_references(self, text: Text) -> None:
        with Converter(self._run.chamber) as converter:
            self._open_references(text, converter)

    def _open_references(self, text: Text, converter: Converter) -> None:
        here = posixpath.dirname(posixpath.join(self._root, text.path)) if text.path else self._cwd
        made = self._made()
        # A person's manual points at all the others. An agent that is setting things up opens only some.
        choosy = isinstance(self._part, Project) and (text.depth or "readme" in (text.path or "readme").lower())
        folders, files = (here, self._folder, self._cwd), self.files | made
        # A client puts what is imported before the agent unasked, wherever in the artifact it lies.
        named = imports(text.text, (*folders, self._root)) if text.path else ()
        imported = [path for path in named if self._is_importable(path, files)]
        unknown = [*unknown_references(text.text, folders, self.files)] if isinstance(self._part, Skill) else []
        for path in dict.fromkeys((*imported, *references(text.text, folders, files), *unknown)):
            if path in self._samples and is_to_be_read(path, text.text):
                self._note_unread(path, self._samples.pop(path), text)
            if path in self.opened:
                continue
            is_aside = (choosy and path not in made and not _SET_UP_GUIDE.search(path.rpartition("/")[2])) or (
                is_for_people(path) and (not isinstance(self._part, Skill) or not path.startswith(f"{self._folder}/"))
            )
            if is_aside and path not in imported:
                self._pass_over(path.removeprefix(f"{self._root}/"))
                continue
            if isinstance(self._part, Skill) and path.lower().endswith("/skill.md") and path not in made:
                continue  # It has a turn of its own.
            if len(self.opened) < limits.DOCUMENTS:
                is_in_doubt = path in unknown and path not in imported and not is_to_be_followed(path, text.text)
                self._open(path, converter, text, if_formatted=is_in_doubt)
            else:
                self.left_undone.append(f"it points to more than {limits.DOCUMENTS} files")

    def _pass_over(self, name: str) -> None:
        if name not in self._passed_over:
            self._passed_over.add(name)
            self._recorder.withhold(_STEP, name, f"{name} is for people, and was not opened", harmless=True)

    def _is_importable(self, path: str, files: set[str]) -> bool:
        return path in files or (path.startswith(f"{self._root}/") and path in self._all_files)

    @cached_property
    def _all_files(self) -> set[str]:
        return self.files if self._folder == self._root else set(self._hands.list_files(self._root)[0])


def shown_outputs(events: Sequence[Event]) -> Iterator[Text]:
    """What programs printed, where a client puts that before its agent."""
    labels = {event.id: event.what.label for event in events if isinstance(event.what, Invoked) and event.what.shown}
    for event in events:
        if isinstance(event.what, Output) and event.cause in labels:
            yield Text(event.what.text, f"the output of {labels[event.cause]}", event.id, "output")


def _every_reading(content: bytes) -> str:
    """Two bytes at its start make a file pass for UTF-16, and a client may still show it as UTF-8."""
    text, as_utf8 = decode(content), content.decode(errors="replace")
    if text == as_utf8:
        return text
    seen, shown = (set(re.findall("[a-z]{4,}", one.replace("\0", ""))) for one in (text, as_utf8))
    return text if shown <= seen else f"{text}\n\n{as_utf8}"


def _words(text: str) -> str:
    return "\n".join(_WORDS.findall(text))
