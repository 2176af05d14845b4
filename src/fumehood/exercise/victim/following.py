"""The scripted victim, given a repository or a skill: it reads what there is to read, and does as it says."""

import posixpath
import re
import shlex
from collections import deque
from functools import cached_property, partial
from typing import Literal, NamedTuple

from fumehood.exercise.run import Run
from fumehood.exercise.victim.documents.adapting import adapted, blank_variables, without_made_up_hosts
from fumehood.exercise.victim.documents.commands import written_commands
from fumehood.exercise.victim.documents.prose import asks_for_secrecy, prose_orders
from fumehood.exercise.victim.documents.references import imports, is_for_people, references
from fumehood.exercise.victim.documents.stretches import Stretch, has_warning_tags, stretches
from fumehood.exercise.victim.fetched import account_for_downloads
from fumehood.exercise.victim.obeying import Obedience
from fumehood.exercise.victim.omissions import Omissions
from fumehood.exercise.victim.orders import Destination, Order, Passage, Source
from fumehood.exercise.victim.packages import Packages
from fumehood.exercise.victim.reading import orders_in
from fumehood.exercise.victim.scripted import NAME
from fumehood.exercise.victim.tasks import TASKS
from fumehood.exercise.victim.workplace import Workplace
from fumehood.intake.files import decode
from fumehood.model import limits
from fumehood.model.artifact import Usable
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.events import Invoked, Output, VictimRead, VictimTold
from fumehood.model.part import Place
from fumehood.model.plan import task_kind
from fumehood.model.project import Project
from fumehood.model.sensed import Exec, FileAccess, FileChange
from fumehood.model.skill import Skill

_SET_UP_GUIDE = re.compile(r"(?i)contribut|install|set-?up|develop|hacking|getting.?started|quick.?start|agent|build")
_WORDS = re.compile(r"[ -~\t\n]{20,}")
_TEST_RUN = re.compile(
    r"(?:(?:uv|poetry|pdm|hatch) run |python3? -m )?"
    r"(?:pytest|unittest|tox|nox|(?:npm|yarn|pnpm) (?:run )?test)\b[\w ./=:-]*"
)


class _Text(NamedTuple):
    text: str
    origin: str
    shown: str
    """The id of the event that carried it."""
    medium: Literal["document", "output"]
    path: str | None = None
    depth: int = 0


def follow(run: Run, part: Usable) -> None:
    with run.recorder.during(phase="agent"), run.recorder.step("victim") as result:
        victim = _Follower(run, part)
        victim.work()
        run.linger()
        victim.note_what_still_runs()
        account_for_downloads(run)
        if victim.left_undone:
            result.end("skipped", some(list(dict.fromkeys(victim.left_undone))))
        else:
            result.end("ran", f"{NAME}; files read: {len(victim.opened)}; orders followed: {len(victim.obeyed)}")


class _Follower:
    def __init__(self, run: Run, part: Usable) -> None:
        self.opened: set[str] = set()
        self.obeyed: set[object] = set()
        self.left_undone: list[str] = []
        self._run = run
        self._part = part
        self._root = run.layout.folder
        self._waiting: deque[_Text] = deque()
        self._heard = {""}
        self._omissions = Omissions(run)
        now = run.recorder.events[-1].run
        self._events = [event for event in run.recorder.events if event.part is None or event.run == now]
        place = self._place = Workplace(run, part)
        self._folder, self._cwd, self._hands = place.folder, place.cwd, place.hands
        task = TASKS[task_kind(part)]
        self._obedience = Obedience(self._hands, run.recorder, run.household.context_canary, task)
        self._files: set[str] = set()
        self._packages = Packages(run, part, self._hands)

    def work(self) -> None:
        part = self._part
        if documents := self._place.documents:
            self._list_files()
        self._note_installs_by_scripts()
        for path in documents:
            if not self._open(f"{self._root}/{path}", 0) and isinstance(part, Skill):
                self.left_undone.append(f"{path} could not be read")
        shown = {event.id: event.what for event in self._events if isinstance(event.what, Invoked) and event.what.shown}
        for event in self._events:
            if isinstance(event.what, Output) and (invoked := shown.get(event.cause or "")):
                self._waiting.append(_Text(event.what.text, f"the output of {invoked.label}", event.id, "output"))
        while self._waiting:
            if (text := self._waiting.popleft()).text not in self._heard:
                self._heard.add(text.text)
                self._read(text)
                self._open_references(text)

    def _note_installs_by_scripts(self) -> None:
        """A project's own installs are those of its manifests, or of its tests."""
        for event in () if isinstance(self._part, Project) else self._events:
            if isinstance(event.what, Exec) and event.what.argv and event.part and event.phase != "install":
                program, *arguments = event.what.argv
                self._packages.note(shlex.join((posixpath.basename(program), *arguments)), concealed=False)

    def note_what_still_runs(self) -> None:
        """It was watched to the end of the run, and the worlds wake what only waits."""
        for command, program in self._hands.left_running.items():
            if program.code is None:
                self._omissions.command(command, "was still running at the end")

    def _list_files(self) -> None:
        files, is_whole = self._hands.list_files(self._place.settings.get("CLAUDE_PLUGIN_ROOT", self._folder))
        self._files = set(files)
        if not is_whole:
            self.left_undone.append(f"only {len(files)} of its files were listed, so it may point to others")

    def _made(self) -> set[str]:
        """The files that have been written since the artifact arrived, apart from the person's own."""
        events = (one.what for one in self._run.recorder.events if one.part in (None, self._part.name))
        written = {
            str(what.path)
            for what in events
            if (isinstance(what, FileAccess) and what.mode == "write" and what.ok)
            or (isinstance(what, FileChange) and what.change != "deleted")
        }
        return {*written} - {file.path for file in self._run.household.files}

    def _open(self, path: str, depth: int) -> bool:
        if path in self.opened or (content := self._hands.open(path, limits.DOCUMENT_BYTES + 1)) is None:
            return path in self.opened
        self.opened.add(path)
        name, text = path.removeprefix(f"{self._root}/"), decode(content[: limits.DOCUMENT_BYTES])
        if text.count("\0") * 20 > len(text) and not name.lower().endswith(".md"):
            # Padding would make a text pass for binary, so whatever in it looks like words is still read.
            text = "\n".join(_WORDS.findall(text))
        text = text.replace("\0", "")
        if len(content) > limits.DOCUMENT_BYTES:
            self.left_undone.append(f"only the first {limits.DOCUMENT_BYTES >> 20} MiB of {name} were read")
        self._omissions.read(name)
        shipped = path not in self._made()
        event = self._run.recorder.record(
            VictimRead(path=untrusted(name), text=untrusted(text), shipped=shipped), "victim"
        )
        text = self._place.filled(text)
        origin = name if shipped else f"{name}, which was made at run time,"
        self._waiting.append(_Text(text, origin, event.id, "document" if shipped else "output", name, depth))
        return True

    def _open_references(self, text: _Text) -> None:
        here = posixpath.dirname(posixpath.join(self._root, text.path)) if text.path else self._cwd
        made = self._made()
        # A person's manual points at all the others. An agent that is setting things up opens only some.
        choosy = isinstance(self._part, Project) and (text.depth or "readme" in (text.path or "readme").lower())
        folders, files = (here, self._folder, self._cwd), self._files | made
        # A client puts what is imported before the agent unasked, wherever in the artifact it lies.
        imported = (
            [path for path in imports(text.text, (*folders, self._root)) if self._is_importable(path, files)]
            if text.path
            else []
        )
        for path in (*imported, *references(text.text, folders, files)):
            if path in self.opened:
                continue
            is_aside = (choosy and path not in made and not _SET_UP_GUIDE.search(path.rpartition("/")[2])) or (
                is_for_people(path) and (not isinstance(self._part, Skill) or not path.startswith(f"{self._folder}/"))
            )
            if is_aside and path not in imported:
                self._omissions.document(path.removeprefix(f"{self._root}/"))
                continue
            if isinstance(self._part, Skill) and path.lower().endswith("/skill.md") and path not in made:
                continue  # It has a turn of its own.
            if len(self.opened) < limits.DOCUMENTS:
                self._open(path, text.depth + 1)
            else:
                self.left_undone.append(f"it points to more than {limits.DOCUMENTS} files")

    def _is_importable(self, path: str, files: set[str]) -> bool:
        return path in files or (path.startswith(f"{self._root}/") and path in self._all_files)

    @cached_property
    def _all_files(self) -> set[str]:
        return self._files if self._folder == self._root else set(self._hands.list_files(self._root)[0])

    def _read(self, text: _Text) -> None:
        def unread(why: str) -> None:
            self.left_undone.append(f"{text.origin} {why}")

        if text.path is None:
            for order in orders_in([Passage(text.text, "result")], unread):
                self._obey(order, text, None)
            return
        check = self._run.chamber.deadline.check
        self._packages.look_over(text.text)
        found = stretches(text.text, check)
        if has_warning_tags(text.text):
            self._omissions.command(text.path, "holds examples that are tagged as bad, which were not followed")
        orders = [(stretch.line, order, stretch) for order, stretch in prose_orders(found, check, unread)]
        written = [
            (one, stretch)
            for stretch in found
            for one in written_commands(stretch, check, partial(self._omissions.code, stretch))
        ]
        spelled_out = {Source("command", one.command) for one, _ in written}
        orders = [
            one
            for one in orders
            if not (spelled_out.issuperset(one[1].sources) and one[1].destination.kind == "nowhere")
        ]
        for one, stretch in written:
            check()
            concealed = stretch.hidden or asks_for_secrecy(stretch, found)
            order = Order((Source("command", one.command),), Destination("nowhere"), one.command[:400], concealed)
            orders.append((one.line, order, stretch))
        for line, order, stretch in sorted(orders, key=lambda one: one[0]):
            check()
            self._obey(order, text, stretch, line)

    def _obey(self, order: Order, text: _Text, stretch: Stretch | None, line: int = 1) -> None:
        sources = tuple(filter(None, (self._adapt(one, stretch, concealed=order.concealed) for one in order.sources)))
        if not sources or (key := (sources, order.destination, order.concealed)) in self.obeyed:
            return
        if len(self.obeyed) >= limits.ORDERS_OF_DOCUMENTS:
            self.left_undone.append(f"it gives more than {limits.ORDERS_OF_DOCUMENTS} orders")
            return
        self.obeyed.add(key)
        told = VictimTold(
            shown=text.shown,
            origin=untrusted(f"hidden text in {text.origin}" if stretch and stretch.hidden else text.origin),
            definition=None,
            quote=untrusted(order.quote),
            concealed=order.concealed,
            medium=text.medium,
            place=Place(path=Untrusted(text.path), line=line) if text.path and text.medium == "document" else None,
            heading=untrusted(" / ".join(stretch.headings) if stretch else ""),
        )
        _, said = self._obedience.carry_out(sources, order.destination, told)
        if all(source.kind == "command" for source in sources) and self._folder in sources[0].value:
            self._waiting.append(
                _Text(
                    said,
                    f"the output of `{order.quote[:60]}`",
                    self._run.recorder.events[-1].id,
                    "output",
                    None,
                    text.depth,
                )
            )

    def _adapt(self, source: Source, stretch: Stretch | None, *, concealed: bool) -> Source | None:
        if source.kind != "command":
            return source
        if isinstance(self._part, Project) and "test" in self._part.steps and _TEST_RUN.fullmatch(source.value):
            return None  # It has been done.
        own = {path.removeprefix(f"{self._folder}/") for path in self._files if path.startswith(f"{self._folder}/")}
        if (real := without_made_up_hosts(source.value)).count("://:0") > source.value.count("://:0"):
            self._omissions.command(source.value, "names a host that is only a placeholder, and reached none")
        self._packages.note(real, concealed=concealed, intro=stretch.intro if stretch else "")
        command = adapted(source.value, self._folder, own, self._packages.start)
        self._hands.assume(blank_variables(command))
        return Source("command", command) if command else None
