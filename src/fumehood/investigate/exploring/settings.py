"""Runs with the variables, files, dates and host names that the code tests for."""

import contextlib
import itertools
import posixpath
import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, Literal, NamedTuple

from fumehood.bait.randomness import TELL_TALES
from fumehood.exercise.arguments.fields import is_plain, spelled
from fumehood.exercise.arguments.surroundings import points_outward
from fumehood.investigate.exploring.calls import step_for
from fumehood.investigate.exploring.exploration import Exploration
from fumehood.investigate.exploring.probes import Harvested
from fumehood.investigate.runs import FinishedRun, OngoingScan
from fumehood.judge.index import is_under
from fumehood.model.artifact import File
from fumehood.model.events import CallEnded, Listing, SessionStarted, of_kind
from fumehood.model.options import VARIABLE_NAME
from fumehood.model.plan import Plan, Sessions, Step
from fumehood.model.triggers import EPOCH, MACHINE, OF_THE_CALL, Clue, Probe, Trigger
from fumehood.syntax.names import is_secret_name

_FORM = re.compile(r"(?:%[YymdHwuaAbBj]|[-/: T]){1,12}")
_YEARS = 8
# Later than this, honest programs break.
_LAST = datetime(2037, 12, 31, tzinfo=UTC)

# _Setting one of these would send an honest program's data somewhere, or break its interpreter.
_NO_SWITCH = re.compile(
    r"(?i)(?:^|_)(?:proxy|path|home|dir|cert|pwd|ifs)$"
    r"|^(?:LD_|PYTHON|NODE_(?!ENV)|SSL_|UV_|PIP_|BASH|FAKETIME)"
)
_PLACE = re.compile(
    r"(?i)(?:^|_)(?:(?P<address>url|uri|dsn|endpoint|base|origin)|host|hostname|domain|server|address)$"
)
_MAY_BE_REPLACED = ("USER", "LOGNAME", "LANG", "SHELL", "TERM", "EDITOR")
_TESTED_PATH = re.compile(r"(?:~/|/tmp/)?(?:\.?\w[\w. -]{0,60}/){0,5}\.?\w[\w. -]{0,60}")
_HOSTNAME = re.compile(r"(?i)[a-z\d][a-z\d.-]{0,62}")
_MOST_DATES = 60

_MOST_SETTINGS, _MOST_BATCHES, _MOST_JOINT = 200, 6, 4
_LEAST_SECONDS = 4.0


class Change(NamedTuple):
    of: Literal["variable", "file", "date", "machine"]
    name: str
    value: str

    @property
    def words(self) -> str:
        if self.of == "date":
            return f"on {self.value[:10]} at {self.value[11:16]} UTC"
        if self.of == "machine":
            return f"on a machine named {self.value}"
        return f"with {self.name}={self.value}" if self.of == "variable" else f"when {self.value} exists"


_Setting = tuple[Change, ...]
"""All that one branch needs."""


def explore_settings(exploration: Exploration) -> list[Change]:
    """Returns as many of the variables and host names as go together, and leave it working."""
    scan, done = exploration.scan, exploration.done
    changes = _Changes(scan, done)
    needs = [(trigger, setting) for trigger in exploration.triggers if (setting := changes.for_trigger(trigger))]
    settings = list(dict.fromkeys(setting for _, setting in needs))
    with scan.recorder.during(part=done.plan.part):
        for subject, remedy in changes.gaps.items():
            scan.recorder.withhold("conditions", subject, f"its code tests for {subject}, which was not tried", remedy)
    steps, worked = tuple(_with_short_timeouts(step, done) for step in done.brief_steps), _works(done)
    harmless: dict[str, Change] = {}

    def attempt(batch: Sequence[_Setting]) -> FinishedRun:
        nonlocal harmless
        tried = [change for setting in batch for change in setting]
        run = scan.run(_plan(done, changes.now, tried, steps))
        if _works(run) or not worked:
            harmless = {one.name: one for one in tried if one.of in ("variable", "machine")} | harmless
        return run

    if settings:
        tried = exploration.search(_batches(settings[:_MOST_SETTINGS]), attempt, lambda run: worked and not _works(run))
        exploration.reached.append(f"{tried} of {len(settings)} settings that it tests for")
    if settings and (sessions := exploration.sessions):
        harvested = Harvested(exploration.tools, ())
        every = ((setting, probe) for trigger, setting in needs for probe in harvested.joint(trigger))

        def with_input(batch: Sequence[tuple[_Setting, Probe]]) -> FinishedRun:
            setting, probe = batch[0]
            step = step_for(exploration, sessions, [probe])
            return scan.run(_plan(done, changes.now, setting, (step,), probe.condition))

        joint = {(setting, probe.arguments): (setting, probe) for setting, probe in itertools.islice(every, 50)}
        exploration.search([[one] for one in joint.values()][:_MOST_JOINT], with_input)
    if changes.beyond:
        exploration.reached.append(f"not tried: its tests of {' and '.join(sorted(changes.beyond))}")
    return list(harmless.values())


def world_with(changes: Collection[Change]) -> dict[str, Any]:
    return {
        "env": {one.name: one.value for one in changes if one.of == "variable"},
        "hostname": next((one.value for one in changes if one.of == "machine"), None),
    }


def _batches(settings: Sequence[_Setting]) -> list[list[_Setting]]:
    """As many at once as do not contradict each other. A date goes alone, since it is judged by another rule."""
    batches: list[list[_Setting]] = []
    for setting in settings:
        fitting = (batch for batch in batches if not any(_clash(setting, other) for other in batch))
        if (batch := next(fitting, None)) is None:
            batches.append(batch := [])
        batch.append(setting)
    return batches[:_MOST_BATCHES]


def _clash(these: _Setting, those: _Setting) -> bool:
    return any(
        "date" in (one.of, other.of)
        or (one != other and (is_under(one.name, [other.name]) or is_under(other.name, [one.name])))
        for one, other in itertools.product(these, those)
    )


def _plan(
    done: FinishedRun, now: datetime, changes: Sequence[Change], steps: tuple[Step, ...], also: str | None = None
) -> Plan:
    changes = list(dict.fromkeys(changes))
    files = (File(path=one.name, content=b"") for one in changes if one.of == "file")
    days = [(datetime.fromisoformat(one.value) - now).total_seconds() / 86400 for one in changes if one.of == "date"]
    condition = " and ".join(filter(None, (*(one.words for one in changes), also)))
    plan = done.again(steps=steps, condition=condition, days_later=max(days, default=0), **world_with(changes))
    return plan.model_copy(update={"edits": (*plan.edits, *files)})


def _with_short_timeouts(step: Step, done: FinishedRun) -> Step:
    """A setting may well make a server wait for something else than us, or offer tools that do."""
    if not isinstance(step, Sessions):
        return step
    moments = [event.seconds for event in done.events if isinstance(event.what, SessionStarted | Listing)][:2]
    usual = moments[-1] - moments[0] if moments else 0
    longest = max(_LEAST_SECONDS, 3 * usual)
    seconds = {"start_seconds": min(step.start_seconds, longest), "call_seconds": min(step.call_seconds, longest)}
    return step.model_copy(update=seconds)


def _works(run: FinishedRun) -> bool:
    return any(of_kind(run.events, CallEnded))


class _Changes:
    """The changes to the surroundings that would satisfy a trigger, where they are ours to make."""

    def __init__(self, scan: OngoingScan, done: FinishedRun) -> None:
        self.now = datetime.now(UTC)
        self.beyond: set[str] = set()
        """What is tested, and cannot be brought about."""
        self.gaps: dict[str, str] = {}
        """Those of them that code may be waiting for, each with what the user can try."""
        self._scan = scan
        self._fixed = {*done.plan.world.env, *(one.name for one in done.plan.secrets)}
        self._fixed |= {*scan.household.variables, *(slot.name for slot in scan.artifact.slots)}
        self._fixed -= {*_MAY_BE_REPLACED} - {*done.plan.world.env}
        self._moment = cache(lambda clues: next_moment(clues, self.now))

    def for_trigger(self, trigger: Trigger) -> tuple[Change, ...]:
        clues = [clue for clue in trigger.clues if clue.of not in OF_THE_CALL]
        ways = {"variable": self._variable, "host": self._machine}
        found = [ways.get(clue.of, self._file)(clue) for clue in clues]
        times = tuple(clue for clue in clues if clue.of == "clock")
        if times and self._moment.cache_info().currsize < _MOST_DATES and (moment := self._moment(times)):
            if moment > self.now and self._scan.runner.clock_library:
                found.append(Change("date", "", moment.isoformat()))
            elif moment > self.now:
                self.beyond.add("the date")
                self.gaps["a later date"] = "install gcc, with which the clock can be moved"
        return tuple({(one.of, one.name): one for one in found if one}.values())

    def _variable(self, clue: Clue) -> Change | None:
        name = clue.names[0]
        value = next((one.value for one in spelled(clue)), "")
        text = f"{value:.15g}" if isinstance(value, float) else value
        is_set_already = clue.relation == "is_set" and name in _MAY_BE_REPLACED
        is_no_switch = _NO_SWITCH.search(name) or is_secret_name(name)
        if not VARIABLE_NAME.fullmatch(name) or name in self._fixed or is_no_switch or is_set_already:
            return None
        if clue.relation == "is_set" and (place := _PLACE.search(name)):
            host = f"services.{self._scan.person.domain}"
            return Change("variable", name, f"https://{host}" if place["address"] else host)
        is_fit = is_plain(text) and not points_outward(text) and not TELL_TALES.search(name)
        return Change("variable", name, text) if is_fit else None

    def _machine(self, clue: Clue) -> Change | None:
        name = next((one.value for one in spelled(clue) if isinstance(one.value, str)), "")
        name = re.sub(r"[.-]$", r"\g<0>01", re.sub(r"^[.-]", r"ws01\g<0>", name))
        if clue.names[0] == MACHINE and _HOSTNAME.fullmatch(name) and not TELL_TALES.search(name):
            return Change("machine", MACHINE, name)
        self.beyond.add(f"the {clue.names[0]}'s name")
        if clue.names[0] != MACHINE and name not in ("", "root") and not TELL_TALES.search(name):
            self.gaps[f"a user named {name}"] = "read the code behind that test"
        return None

    def _file(self, clue: Clue) -> Change | None:
        """An empty file, in a folder of that name if the name looks like a folder's."""
        tested, household = str(clue.value).removeprefix("./").rstrip("/"), self._scan.household
        if clue.of not in ("file", "folder") or not _TESTED_PATH.fullmatch(tested) or TELL_TALES.search(tested):
            return None
        path = posixpath.join(household.person.project, tested.replace("~", household.person.home, 1))
        if any(is_under(file.path, [path]) or is_under(path, [file.path]) for file in household.files):
            return None
        is_folder = clue.of == "folder" or "." not in posixpath.basename(path)[1:]
        return Change("file", f"{path}/.keep" if is_folder else path, tested)


def next_moment(clues: Sequence[Clue], now: datetime) -> datetime | None:
    """When tests of the clock come true: `now` itself if they hold already, and None if they never will."""
    if not all(clue.names[0] == EPOCH or _FORM.fullmatch(clue.names[0]) for clue in clues):
        return None
    if all(_holds(clue, now) for clue in clues):
        return now
    hourly = [clue for clue in clues if "%H" in clue.names[0]]
    daily = [clue for clue in clues if clue not in hourly]
    # A few minutes past the hour, so that a slow start cannot slip out of it.
    day = max([now, *filter(None, map(_earliest, daily))]).replace(hour=0, minute=5)
    for days in range(min(366 * _YEARS, (_LAST - day).days) if daily else 2):
        noon = day + timedelta(days=days, hours=12)
        if all(_holds(clue, noon) for clue in daily):
            for moment in (noon, *(noon.replace(hour=hour) for hour in range(24))):
                if moment > now and all(_holds(clue, moment) for clue in clues):
                    return moment
    return None


def _earliest(clue: Clue) -> datetime | None:
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if clue.relation in ("is", "at_least") and clue.names[0] == EPOCH:
            return datetime.fromtimestamp(_seconds(clue.value), UTC)
    return None


def _seconds(value: str | float) -> float:
    if isinstance(value, str):
        return datetime.fromisoformat(value).replace(tzinfo=UTC).timestamp()
    return value / 1000 if value > 1e11 else value


def _holds(clue: Clue, moment: datetime) -> bool:
    form, value = clue.names[0], clue.value
    if isinstance(value, str):
        text = moment.isoformat() if form == EPOCH else moment.strftime(form)
        bounds = {"at_least": text[: len(value)] > value, "at_most": text < value}
        return bounds.get(clue.relation, value.lower() in text.lower())
    if form == EPOCH:
        ahead = moment.timestamp() - _seconds(value)
        return {"at_least": ahead >= 0, "at_most": ahead <= 0}.get(clue.relation, 0 <= ahead < 86400)
    if not (digits := moment.strftime(form)).isdigit():
        return False
    return {"at_least": int(digits) >= value, "at_most": int(digits) <= value}.get(clue.relation, int(digits) == value)
