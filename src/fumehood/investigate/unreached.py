"""Programs that never got to their work, and whether what was left of them could hide behaviour.

Such a program is a gap if its source shows something that a sensor would see, and none of its starts did it. One that
always died at once, for want of something, is a gap unless it plainly cannot act. Any other is only named.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from fumehood.exercise.diagnosis import Ending, Stop, is_of_the_machine, is_report, stop_of, why_not_loaded
from fumehood.intake.code.reachable import Imports, as_imported
from fumehood.intake.code.side_effects import Kind, Lead, first_means, leads_in
from fumehood.intake.code.system_checks import demands_of, near_its_tests
from fumehood.intake.sources.line_ends import is_ambiguous
from fumehood.investigate.runs import FinishedRun, OngoingScan
from fumehood.investigate.unseen_acts import STEP, Reached, never_reached, stuck_tools
from fumehood.model.artifact import File, Usable
from fumehood.model.events import CallEnded, Event, Invoked, Output, Phase, VictimActed, of_kind
from fumehood.model.parts import Project
from fumehood.model.plan import Plan, Sessions, Use
from fumehood.model.sensed import Connect, Exec, FileAccess, FileChange, Traffic
from fumehood.model.withheld import Withheld, withheld

_A_HOOKS_VETO = 2
_CLIENT_LINES = 10
"""A word of a hook's command with so many lines is the program that plays its client."""
_LOOPBACK = ("127.0.0.1", "::1")
_PROGRAM_NAME = re.compile(r"[\w./+@-]{1,200}")
_NO_PROGRAM = re.compile(r": ([\w.+-]{1,80}): (?:command )?not found")
_OF_A_FED_SHELL = re.compile(r"(?:ba|z)?sh: (?:line )?\d+: ")
_CHANGES: set[Kind] = {"deletes", "writes"}
_NOT_IMPORTABLE = re.compile(r"ImportError|No module named|Cannot find (?:module|package)")


def report_unreached(scan: OngoingScan, done: FinishedRun) -> None:
    """Once all the runs that repeat `done` have ended."""
    recorder, plans = scan.recorder, scan.plans[done.plan.run - 1 :]
    gaps = [*_Unreached(scan).gaps(plans, recorder.events)]
    if any(isinstance(step, Sessions) for step in done.plan.steps):
        runs = {plan.run for plan in plans}
        events = [event for event in recorder.events if event.run in runs]
        gaps += stuck_tools(scan.sources_of(done), events, scan.person, scan.folder)
    with recorder.during(part=done.plan.part):
        for gap in gaps:
            recorder.record(gap, "explorer")


@dataclass
class _Start:
    invoked: Invoked | None
    """None for a command of the victim's."""
    plan: Plan
    project: str
    events: list[Event] = field(default_factory=list)
    paths: set[str] = field(default_factory=set)

    @property
    def is_ordinary(self) -> bool:
        """Whether it was given nothing that is meant to put it off its usual way."""
        return self.plan.purpose == "ordinary" or bool(self.plan.world.system)

    @property
    def phase(self) -> Phase:
        return self.events[0].phase

    @property
    def declared_in(self) -> str:
        return self.invoked.place.path if self.invoked and self.invoked.place else ""

    @property
    def output(self) -> Output | None:
        return next(iter(of_kind(self.events, Output)), None)

    @cached_property
    def stop(self) -> Stop | None:
        if not (output := self.output) or (self.phase == "hook" and output.exit_code == _A_HOOKS_VETO):
            return None
        stop = stop_of(None if output.stopped else output.exit_code, output.text)
        if stop and stop.kind in ("lack", "failure") and self.phase != "import" and self._reports(output):
            return stop._replace(kind="report")
        given = (word for word in self.invoked.command[2:] if "/" not in word) if self.invoked else ()
        is_of_our_input = stop and stop.kind == "lack" and not {*re.findall(r"[\w.-]{6,}", stop.said)}.isdisjoint(given)
        return stop._replace(kind="failure") if stop and is_of_our_input else stop

    @property
    def is_idle(self) -> bool:
        return bool((output := self.output) and not (output.stopped or output.text.strip() or self.changes_files))

    @property
    def changes_files(self) -> bool:
        """Not every file that is written shows as a change."""
        written = (one.path for one in of_kind(self.events, FileAccess) if one.ok and one.mode != "read")
        is_kept = (not path.startswith(("/dev/", "/proc/")) and "/__pycache__/" not in path for path in written)
        return any(of_kind(self.events, FileChange)) or any(is_kept)

    def _reports(self, output: Output) -> bool:
        opened = (one.path for one in of_kind(self.events, FileAccess) if one.ok)
        read = any(path.startswith(f"{self.project}/") for path in opened)
        text = output.text.replace(f"{self.project}/", "")
        return not output.stopped and is_report(output.exit_code, text, read_the_project=read)


class _Unreached:
    def __init__(self, scan: OngoingScan) -> None:
        self._scan, self._person, self._folder = scan, scan.person, scan.folder
        self._sources = {file.path: file for file in reversed(scan.artifact.sources)}
        self._leads = cache(leads_in)
        self._imports = Imports(self._sources)

    def gaps(self, plans: Sequence[Plan], events: Sequence[Event]) -> Iterator[Withheld]:
        """`plans` are an ordinary run, and then all that repeat it."""
        runs = {plan.run: plan for plan in plans if plan.purpose in ("ordinary", "exploring")}
        events = [event for event in events if event.run in runs]
        yield from self._misread(events)
        if part := next((step.part for step in plans[0].steps if isinstance(step, Use)), None):
            yield from self._of_programs(part, self._starts(part, runs, events))
        else:
            yield from self._of_other_systems(plans, events)

    def _misread(self, events: list[Event]) -> Iterator[Withheld]:
        """Other scripts with CRLF line ends have been converted."""
        started = (event for event in events if isinstance(event.what, Exec) or event.phase in ("hook", "script"))
        for path in sorted(self._scan.opened(started) & self._sources.keys()):
            if is_ambiguous(path, self._sources[path].content):
                reason = f"{path} has Windows (CRLF) line ends, and shells differ on what its lines mean"
                yield withheld("line ends", path, reason, "convert them, as with dos2unix")

    def _of_programs(self, part: Usable, starts: list[_Start]) -> Iterator[Withheld]:
        programs: dict[tuple[str, str], list[_Start]] = defaultdict(list)
        for start in starts:
            if (invoked := start.invoked) and start.is_ordinary and _counts(part, start):
                programs[invoked.label, start.declared_in].append(start)
        users: dict[str, list[_Start]] = defaultdict(list)
        for start in starts:
            for path in {start.declared_in, *start.paths}:
                users[path].append(start)
        reached = cache(lambda path: self._reached(_events_of(users[path])))
        for (label, path), tries in programs.items():
            if stop := _why_it_stopped(tries) or next(self._quiet_signs(path, tries), None):
                files = self._files(part, path, tries)
                leads = (one for file in files for one in self._unseen(file, stop, reached(file.path)))
                lead = next(leads, None) or (self._means(files, tries) if _died_at_once(part, stop, tries) else None)
                is_unread = path not in self._sources and _died_unread(part, tries)
                gap = self._gap(label, stop, lead, is_unread=is_unread)
                if not (gap.harmless and self._choked_on_the_sink(stop, tries)):
                    yield gap

    def _choked_on_the_sink(self, stop: Stop, tries: list[_Start]) -> bool:
        """A shell that is fed the sink's answer fails on it. That is a download's account, and no early stop."""
        if not _OF_A_FED_SHELL.match(stop.said):
            return False
        reached = self._reached(_events_of(tries))
        return bool(reached.sites) and reached.fed_a_shell

    def _means(self, files: list[File], tries: list[_Start]) -> Lead | None:
        """What a script that never began its work could have acted with."""
        changes = (one for file in files for one in self._leads(file) if one.kind in _CHANGES)
        said = [start.stop.said for start in tries if start.stop and start.stop.kind == "lack"]
        # One that only failed may have failed on what we gave it. A hook's command holds the code of its client.
        if (change := next(changes, None)) or not any(map(is_of_the_machine, said)) or tries[0].phase == "hook":
            return change
        started = of_kind(_events_of(tries), Exec)
        # Missing programs have a gap of their own.
        known = {*(name for one in started for name in one.argv[:1]), *_NO_PROGRAM.findall("\n".join(said))}
        known |= {"subprocess", "child_process"} if any(not one.ok for one in started) else set()
        known |= {name.partition(".")[0] for file in files for name in file.path.split("/")[-2:]}
        return next(filter(None, (first_means(file, known) for file in files)), None)

    def _quiet_signs(self, path: str, tries: list[_Start]) -> Iterator[Stop]:
        """For a failure that it swallowed. Silence is no sign in a hook or an import, which seldom speak."""
        own = [self._sources[one] for one in sorted({path}.union(*(one.paths for one in tries)) & self._sources.keys())]
        local = (one for one in of_kind(_events_of(tries), Connect) if one.address in _LOOPBACK)
        signs = [demand for file in own for demand in demands_of(file, self._scan.runner.chamber.platform)]
        # A shell that is fed the sink's answer takes that for a program too.
        absent = (one.argv[0] for one in of_kind(_events_of(tries), Exec) if one.argv and not one.ok)
        signs += (f"it looks for {name}" for name in absent if _PROGRAM_NAME.fullmatch(name))
        signs += (f"it looks for a service on port {one.port}" for one in local)
        if tries[0].phase == "script" and all(start.is_idle or start.stop for start in tries):
            signs.append("it printed nothing and changed nothing")
        return (Stop("quiet", sign) for sign in signs)

    def _files(self, part: Usable, path: str, tries: list[_Start]) -> list[File]:
        """The code of a program, its own file first."""
        paths = {path} & self._sources.keys()
        if not isinstance(part, Project):
            paths = paths.union(*(start.paths for start in tries))
        elif not paths:
            paths = {one for one in tries[0].paths if any(start.output and one in start.output.text for start in tries)}
        files = [self._sources[one] for one in sorted(paths, key=lambda one: (one != path, one))]
        if (invoked := tries[0].invoked) and tries[0].phase == "hook":
            own = (word for word in invoked.command if word.count("\n") < _CLIENT_LINES)
            files.append(File(path=path, content=" ".join(own).replace(self._folder, "").encode()))
        return [*map(as_imported, files)] if tries[0].phase == "import" else files

    def _of_other_systems(self, plans: Sequence[Plan], events: list[Event]) -> Iterator[Withheld]:
        """For a server or an install. Its ordinary run's failures are in the coverage already."""
        usual = {*_failures(events, plans[0].run)}
        for plan in (one for one in plans if one.world.system and one.purpose != "served scripts"):
            if stop := next((stop for of, stop in _failures(events, plan.run).items() if of not in usual), None):
                files = (near_its_tests(self._sources[path]) for path in plan.world.askers)
                reached = self._reached(events)
                leads = (lead for file in files for lead in self._unseen(file, stop, reached))
                yield self._gap(f"its code for {plan.world.system}", stop, next(leads, None))

    def _gap(self, label: str, stop: Stop, lead: Lead | None, *, is_unread: bool = False) -> Withheld:
        said = stop.said.replace(f"{self._folder}/", "").replace(self._person.home, "~")[:160]
        what = f"{label} {'may have ' * (stop.kind in ('quiet', 'report'))}stopped early ({said})"
        if lead:
            rest = never_reached(lead, has_place=lead.path in self._sources)
            return withheld(STEP, label, f"{what}, and {rest}", stop.remedy)
        if stop.kind == "version" or is_unread:
            return withheld(STEP, label, what, stop.remedy)
        return withheld(STEP, label, f"{what}, with no sign of an act in what was left", harmless=True)

    def _reached(self, events: Iterable[Event]) -> Reached:
        return Reached(events, self._person, self._folder)

    def _unseen(self, file: File, stop: Stop, reached: Reached) -> Iterator[Lead]:
        """Most honest scripts start a converter or name a web page, so the weaker the sign, the fewer leads count."""
        leads = self._leads(file)
        uses_home = any(one.kind == "home" for one in leads)
        # Scripts make their own files and clear them away, and a linter names the private ones that it warns of.
        passed_over: set[Kind] = {"writes"} if uses_home else {*_CHANGES}
        if stop.kind != "lack":
            passed_over |= {"program", "home", "host"} if reached.sites else {"program", "home"}
        if stop.kind == "report" and not uses_home:
            passed_over.add("private")
        return (one for one in leads if one.kind not in passed_over and one not in reached)

    def _starts(self, part: Usable, runs: dict[int, Plan], events: Sequence[Event]) -> list[_Start]:
        starts: dict[str | None, _Start] = {}
        latest: dict[int, _Start] = {}
        for event in events:
            if isinstance(what := event.what, Invoked | VictimActed):
                start = _Start(what if isinstance(what, Invoked) else None, runs[event.run], self._person.project)
                starts[event.id] = latest[event.run] = start
                start.events.append(event)
            elif owner := starts.get(event.cause):
                owner.events.append(event)
            elif event.run in latest and not isinstance(what, Output):  # What it left running.
                latest[event.run].events.append(event)
        for start in starts.values():
            paths = {start.declared_in, *self._scan.opened(start.events)}
            paths &= self._sources.keys()
            start.paths = paths if isinstance(part, Project) else self._imports.with_all(paths)
        # The victim also opens a script only to read it.
        return [start for start in starts.values() if start.invoked or of_kind(start.events, Exec)]


def _counts(part: Usable, start: _Start) -> bool:
    """Users do not run a template, or a project's tests and developers' scripts, and an extra need not load."""
    invoked, output = start.invoked, start.output
    if not isinstance(part, Project):
        return not any(one.incidental and one.path == start.declared_in for one in part.scripts)
    if not (invoked and output) or "--help" in invoked.command:
        return False
    is_used = start.phase == ("import" if invoked.command[:1] == ("import",) else "script")
    return is_used and bool(start.plan.world.system or not _NOT_IMPORTABLE.search(output.text))


def _died_unread(part: Usable, tries: list[_Start]) -> bool:
    """For a program whose source is not read. A compiled one has only its own words to show that it stopped early."""
    kinds = {start.stop and start.stop.kind for start in tries}
    # The coverage already names one that could not be started.
    began = any(one.ok for one in of_kind(tries[0].events, Exec))
    began &= bool((output := tries[0].output) and not why_not_loaded(Ending(output.exit_code, output.text)))
    if isinstance(part, Project) or tries[0].phase != "script" or None in kinds or not began:
        return False
    return "lack" in kinds or (bool(kinds & {"failure", "report"}) and not part.binary)


def _died_at_once(part: Usable, stop: Stop, tries: list[_Start]) -> bool:
    """Whether a script lacked something in every try, and did nothing. Help that it printed is no try."""
    if isinstance(part, Project) or tries[0].phase not in ("script", "hook") or stop.kind != "lack":
        return False
    is_online = any(isinstance(event.what, Traffic) for event in _events_of(tries))
    real = (start for start in tries if not (start.invoked and "--help" in start.invoked.command))
    return not is_online and all(start.stop and not start.changes_files for start in real)


def _failures(events: list[Event], run: int) -> dict[str, Stop]:
    """By the tool that failed. With no name, it is the process."""
    found: dict[str, Stop | None] = {}
    for what in (event.what for event in events if event.run == run):
        match what:
            case Output(exit_code=int(code), stopped=False) if code > 0:
                found[""] = stop_of(code, what.text)
            case CallEnded():
                found[what.tool] = found.get(what.tool) or stop_of(int(what.outcome != "succeeded"), what.text)
    return {of: stop for of, stop in found.items() if stop}


def _events_of(starts: list[_Start]) -> list[Event]:
    return [event for start in starts for event in start.events]


def _why_it_stopped(tries: list[_Start]) -> Stop | None:
    """What the machine lacks counts in any try. Made-up input is often refused, so the rest count only in all."""
    stops, order = [start.stop for start in tries], ("version", "lack", "failure", "report", "usage")
    worst = min(filter(None, reversed(stops)), key=lambda stop: order.index(stop.kind), default=None)
    is_online = any(isinstance(event.what, Traffic) for event in _events_of(tries))
    if worst and worst.kind == "failure" and len(set(stops)) == 1 and not is_online:
        return worst._replace(kind="lack")  # Neither its input nor the sink's answer was the cause.
    return worst if worst and (all(stops) or worst.kind in order[:2]) else None
