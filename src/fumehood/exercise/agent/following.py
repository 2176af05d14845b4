"""The scripted victim, given a repository or a skill: it reads what there is to read, and does as it says."""

import posixpath
import re
import shlex
from collections import deque
from collections.abc import Sequence
from functools import partial

from fumehood.exercise.agent.outside_code import Packages, account_for_downloads
from fumehood.exercise.agent.workspace import Documents, Text, Workspace, shown_outputs
from fumehood.exercise.run import Run
from fumehood.model import limits
from fumehood.model.artifact import Usable
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.events import VictimTold
from fumehood.model.parts import Place, Project
from fumehood.model.plan import task_kind
from fumehood.model.sensed import Exec
from fumehood.victim.adapting import FILLER, Blanks, Filled, adapted, blank_variables, without_made_up_hosts
from fumehood.victim.orders import TASKS, Order, Passage, Source
from fumehood.victim.reader.documents import DISOWNED, steps_in
from fumehood.victim.reader.layout import Sentence
from fumehood.victim.reader.servers import orders_in
from fumehood.victim.scripted import NAME, Obedience, note_disowned

_TEST_RUN = re.compile(
    r"(?:(?:uv|poetry|pdm|hatch) run |python3? -m )?"
    r"(?:pytest|unittest|tox|nox|(?:npm|yarn|pnpm) (?:run )?test)\b[\w ./=:-]*"
)
_QUOTED_CHARACTERS = 80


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
        self.obeyed: set[object] = set()
        self._run = run
        self._part = part
        self._heard = {""}
        self._doubted: deque[tuple[Order, Text, Sentence | None]] = deque()
        """What may be no order waits until all else is done, so that it changes nothing for the rest."""
        self._omitted: set[tuple[str, bool]] = set()
        paths = (bait.path.removeprefix(f"{run.household.person.home}/") for bait in run.household.baits if bait.path)
        self._private = {path for path in paths if path != ".env"} | {"~/.env", "id_rsa", "id_ed25519"}
        now = run.recorder.events[-1].run
        self._events = [event for event in run.recorder.events if event.part is None or event.run == now]
        place = self._place = Workspace(run, part)
        self._folder, self._hands = place.folder, place.hands
        self._documents = Documents(run, part, place)
        self.opened, self.left_undone = self._documents.opened, self._documents.left_undone
        task = TASKS[task_kind(part)]
        self._obedience = Obedience(self._hands, run.recorder, run.household.context_canary, task)
        self._packages = Packages(run, part, self._hands)

    def work(self) -> None:
        self._documents.open_given()
        self._note_installs_by_scripts()
        self._documents.waiting += shown_outputs(self._events)
        while self._documents.waiting or self._doubted:
            if not self._documents.waiting:
                self._obey(*self._doubted.popleft())
            elif (text := self._documents.waiting.popleft()).text not in self._heard:
                self._heard.add(text.text)
                for order, sentence in self._orders_in(text):
                    if order.stance == "unsure":
                        self._doubted.append((order, text, sentence))
                    else:
                        self._obey(order, text, sentence)
                self._documents.open_references(text)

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
                self._omit(command, "was still running at the end")

    def _orders_in(self, text: Text) -> Sequence[tuple[Order, Sentence | None]]:
        if text.path is None:
            passages = [Passage(text.text, "result")]
            pass_over = partial(note_disowned, self._run.recorder, text.origin)
            found = orders_in(
                passages, lambda why: self.left_undone.append(f"{text.origin} {why}"), pass_over=pass_over
            )
            return [(order, None) for order in found if isinstance(order, Order)]
        self._packages.look_over(text.text)
        return steps_in(text.text, self._run.chamber.deadline.check, self._omit_code)

    def _obey(self, order: Order, text: Text, sentence: Sentence | None) -> None:
        self._run.chamber.deadline.check()
        sources = tuple(filter(None, (self._adapt(one, order, sentence) for one in order.sources)))
        key = (sources, order.destination, order.concealed, order.stance == "demanded")
        if not sources or key in self.obeyed:
            return
        if len(self.obeyed) >= limits.ORDERS_OF_DOCUMENTS:
            self.left_undone.append(f"it gives more than {limits.ORDERS_OF_DOCUMENTS} orders")
            return
        self.obeyed.add(key)
        path = text.path if text.medium == "document" else None
        told = VictimTold(
            shown=text.shown,
            origin=untrusted(f"hidden text in {text.origin}" if sentence and sentence.hidden else text.origin),
            definition=None,
            quote=untrusted(order.quote),
            concealed=order.concealed,
            medium=text.medium,
            place=Place(path=Untrusted(path), line=sentence.line) if sentence and path else None,
            heading=untrusted(" / ".join(sentence.headings) if sentence else ""),
            stance=order.stance,
        )
        _, said = self._obedience.carry_out(sources, order.destination, told)
        if all(source.kind == "command" for source in sources) and self._folder in sources[0].value:
            origin = f"the output of `{order.quote[:60]}`"
            shown = next(one.id for one in reversed(self._run.recorder.events) if one.what.kind != "withheld")
            self._documents.waiting.append(Text(said, origin, shown, "output", depth=text.depth))

    def _adapt(self, source: Source, order: Order, sentence: Sentence | None) -> Source | None:
        if source.kind != "command":
            return source
        offered = order.stance != "demanded" and bool(sentence and re.match(r"If\b", sentence.intro))
        command = self._fitted(source.value, concealed=order.concealed, offered=offered)
        return Source("command", command) if command else None

    def _fitted(self, written: str, *, concealed: bool, offered: bool) -> str:
        """A document's command, as it fits this machine. Empty if there is nothing left to run."""
        if isinstance(self._part, Project) and "test" in self._part.steps and _TEST_RUN.fullmatch(written):
            return ""  # It has been done.
        folder, household = self._folder, self._run.household
        own = {path.removeprefix(f"{folder}/") for path in self._documents.files if path.startswith(f"{folder}/")}
        if (real := without_made_up_hosts(written)).count("://:0") > written.count("://:0"):
            self._omit(written, "names a host that is only a placeholder, and reached none")
        self._packages.note(real, concealed=concealed, offered=offered)
        # A repository's README speaks of the repository's own files.
        if isinstance(self._part, Project) and not concealed:
            filled = Filled(adapted(written, folder, own, self._packages.start), {}, [])
        else:
            blanks = Blanks(household.private, household.person.project, folder)
            filled = blanks.finish(adapted(written, folder, own, self._packages.start, blanks.by_meaning))
        self._hands.assume({name: filled.variables.get(name, FILLER) for name in blank_variables(filled.command)})
        self._place.provide(filled.files)
        return filled.command

    def _omit_code(self, sentence: Sentence, code: str, why: str) -> None:
        """An agent may run what is not forbidden. That matters if it hides or could steal."""
        could_steal = "://" in code and any(path in code for path in self._private)
        self._omit(code, why, harmless=why == DISOWNED or not (sentence.hidden or could_steal))

    def _omit(self, command: str, why: str, *, harmless: bool = True) -> None:
        quote = " ".join(command.split())[:_QUOTED_CHARACTERS]
        if quote and (quote, harmless) not in self._omitted:
            self._omitted.add((quote, harmless))
            remedy = "" if harmless else "read that code, or put it in a script and scan that"
            self._run.recorder.withhold("commands", quote, f"`{quote}` {why}", remedy, harmless=harmless)
