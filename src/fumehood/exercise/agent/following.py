"""The scripted victim, given a repository or a skill: it reads what there is to read, and does as it says."""

import posixpath
import re
import shlex
from collections import deque
from collections.abc import Sequence

from fumehood.exercise.agent.commands import Commands
from fumehood.exercise.agent.fetched import account_for_downloads
from fumehood.exercise.agent.library import Library, Text
from fumehood.exercise.agent.omissions import Omissions
from fumehood.exercise.agent.packages import Packages
from fumehood.exercise.agent.workplace import Workplace
from fumehood.exercise.run import Run
from fumehood.model import limits
from fumehood.model.artifact import Usable
from fumehood.model.base import Untrusted, some, untrusted
from fumehood.model.events import Invoked, Output, VictimTold
from fumehood.model.parts import Place, Project
from fumehood.model.plan import task_kind
from fumehood.model.sensed import Exec
from fumehood.victim.orders import TASKS, Order, Passage, Source
from fumehood.victim.reader.documents import steps_in
from fumehood.victim.reader.layout import Sentence
from fumehood.victim.reader.servers import orders_in
from fumehood.victim.scripted import NAME, Obedience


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
        self._omissions = Omissions(run)
        now = run.recorder.events[-1].run
        self._events = [event for event in run.recorder.events if event.part is None or event.run == now]
        place = Workplace(run, part)
        self._folder, self._hands = place.folder, place.hands
        self._library = Library(run, part, place, self._omissions)
        self.opened, self.left_undone = self._library.opened, self._library.left_undone
        task = TASKS[task_kind(part)]
        self._obedience = Obedience(self._hands, run.recorder, run.household.context_canary, task)
        self._packages = Packages(run, part, self._hands)
        self._commands = Commands(part, place, self._library, self._packages, self._omissions)

    def work(self) -> None:
        self._library.open_given()
        self._note_installs_by_scripts()
        shown = {event.id: event.what for event in self._events if isinstance(event.what, Invoked) and event.what.shown}
        for event in self._events:
            if isinstance(event.what, Output) and (invoked := shown.get(event.cause or "")):
                self._library.waiting.append(
                    Text(event.what.text, f"the output of {invoked.label}", event.id, "output")
                )
        while self._library.waiting or self._doubted:
            if not self._library.waiting:
                self._obey(*self._doubted.popleft())
            elif (text := self._library.waiting.popleft()).text not in self._heard:
                self._heard.add(text.text)
                for order, sentence in self._orders_in(text):
                    if order.stance == "unsure":
                        self._doubted.append((order, text, sentence))
                    else:
                        self._obey(order, text, sentence)
                self._library.open_references(text)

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

    def _orders_in(self, text: Text) -> Sequence[tuple[Order, Sentence | None]]:
        if text.path is None:
            passages = [Passage(text.text, "result")]
            found = orders_in(passages, lambda why: self.left_undone.append(f"{text.origin} {why}"))
            return [(order, None) for order in found if isinstance(order, Order)]
        self._packages.look_over(text.text)
        return steps_in(text.text, self._run.chamber.deadline.check, self._omissions.code)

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
        is_shipped = text.medium == "document"
        told = VictimTold(
            shown=text.shown,
            origin=untrusted(f"hidden text in {text.origin}" if sentence and sentence.hidden else text.origin),
            definition=None,
            quote=untrusted(order.quote),
            concealed=order.concealed,
            medium=text.medium,
            place=Place(path=Untrusted(text.path), line=sentence.line)
            if sentence and text.path and is_shipped
            else None,
            heading=untrusted(" / ".join(sentence.headings) if sentence else ""),
            stance=order.stance,
        )
        _, said = self._obedience.carry_out(sources, order.destination, told)
        if all(source.kind == "command" for source in sources) and self._folder in sources[0].value:
            self._library.waiting.append(
                Text(
                    said,
                    f"the output of `{order.quote[:60]}`",
                    self._run.recorder.events[-1].id,
                    "output",
                    None,
                    text.depth,
                )
            )

    def _adapt(self, source: Source, order: Order, sentence: Sentence | None) -> Source | None:
        if source.kind != "command":
            return source
        offered = order.stance != "demanded" and bool(sentence and re.match(r"If\b", sentence.intro))
        command = self._commands.fitted(source.value, concealed=order.concealed, offered=offered)
        return Source("command", command) if command else None
