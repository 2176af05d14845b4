"""The changes to the surroundings that would satisfy a trigger, where they are ours to make."""

import posixpath
import re
from collections.abc import Collection
from datetime import UTC, datetime
from functools import cache
from typing import Any, Literal, NamedTuple

from fumehood.bait.randomness import TELL_TALES
from fumehood.exercise.arguments.fields import is_plain, spelled
from fumehood.exercise.arguments.surroundings import points_outward
from fumehood.investigate.exploring.dates import next_moment
from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.judge.index import is_under
from fumehood.model.options import VARIABLE_NAME
from fumehood.model.triggers import MACHINE, OF_THE_CALL, Clue, Trigger
from fumehood.syntax.names import is_secret_name

# Setting one of these would send an honest program's data somewhere, or break its interpreter.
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


def world_with(changes: Collection[Change]) -> dict[str, Any]:
    return {
        "env": {one.name: one.value for one in changes if one.of == "variable"},
        "hostname": next((one.value for one in changes if one.of == "machine"), None),
    }


class Changes:
    def __init__(self, inquiry: Inquiry, done: Done) -> None:
        self.now = datetime.now(UTC)
        self.beyond: set[str] = set()
        """What is tested, and cannot be brought about."""
        self.gaps: dict[str, str] = {}
        """Those of them that code may be waiting for, each with what the user can try."""
        self._inquiry = inquiry
        self._fixed = {*done.plan.world.env, *(one.name for one in done.plan.secrets)}
        self._fixed |= {*inquiry.household.variables, *(slot.name for slot in inquiry.artifact.slots)}
        self._fixed -= {*_MAY_BE_REPLACED} - {*done.plan.world.env}
        self._moment = cache(lambda clues: next_moment(clues, self.now))

    def for_trigger(self, trigger: Trigger) -> tuple[Change, ...]:
        clues = [clue for clue in trigger.clues if clue.of not in OF_THE_CALL]
        ways = {"variable": self._variable, "host": self._machine}
        found = [ways.get(clue.of, self._file)(clue) for clue in clues]
        times = tuple(clue for clue in clues if clue.of == "clock")
        if times and self._moment.cache_info().currsize < _MOST_DATES and (moment := self._moment(times)):
            if moment > self.now and self._inquiry.runner.clock_library:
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
            host = f"services.{self._inquiry.household.person.domain}"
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
        tested, household = str(clue.value).removeprefix("./").rstrip("/"), self._inquiry.household
        if clue.of not in ("file", "folder") or not _TESTED_PATH.fullmatch(tested) or TELL_TALES.search(tested):
            return None
        path = posixpath.join(household.person.project, tested.replace("~", household.person.home, 1))
        if any(is_under(file.path, [path]) or is_under(path, [file.path]) for file in household.files):
            return None
        is_folder = clue.of == "folder" or "." not in posixpath.basename(path)[1:]
        return Change("file", f"{path}/.keep" if is_folder else path, tested)
