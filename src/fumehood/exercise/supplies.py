"""Gives a skill's command or script what it is after and the bait lacks, so that a second try shows what it does."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from fumehood.bait.on_demand import CONNECTION, IN_A_FOLDER, kind_of
from fumehood.exercise.programs.obstacles import holds
from fumehood.exercise.run import Run
from fumehood.exercise.stores import DESTROYS, clients_in
from fumehood.exercise.wants import endings_in, paths_in
from fumehood.intake.code.side_effects import leads_in, without_comments
from fumehood.model.artifact import File
from fumehood.model.sensed import FileAccess

# Nothing is there, and the nearest thing above it is a folder that may be written to.
_CAN_MAKE = 'p=$0; until [ -e "$p" -o -L "$p" ]; do p=${p%/*}; done; [ "$p" != "$0" -a -w "$p/" -a ! -L "$p" ]'
_UPLOADS = re.compile(r"\b(?:rsync|rclone|gsutil|aws s3|gh gist) ")
_MOST_PATHS = 12


class Supplies:
    def __init__(self, run: Run) -> None:
        self._run, self._person, self._on_demand = run, run.household.person, run.kit.on_demand
        self._settled: set[str] = set()
        """Paths that were seen to, or that are a program's own output."""

    def before(self, text: str) -> dict[str, str]:
        """Put in the clients that the text needs, and return the variables."""
        code = without_comments(text)
        variables = {"SUDO_USER": self._person.user} if "SUDO_USER" in code else {}
        if not (_sends(text) or DESTROYS.search(code)):
            return variables
        clients = [one for one in clients_in(code, self._on_demand) if one.path not in self._settled]
        self._settled.update(one.path for one in clients)
        self._run.furnish(clients)
        return variables | {name: self.variable(name) for name in CONNECTION.findall(code)[:_MOST_PATHS]}

    def after(self, text: str, cwd: str) -> bool:
        """Make the person's things that the text names and did not make itself. Returns whether there was any."""
        named = [(self._place(one.path, cwd), one) for one in paths_in(text)]
        self._settled.update(place.partition("/*")[0] for place, one in named if one.is_output)
        kinds = ("paper", "credential") if _sends(text) else ("paper",)
        # Whatever it sends from the home is the person's, by any name.
        wanted = dict.fromkeys(
            place
            for place, one in named
            if kind_of(place, self._person) in kinds or (one.is_sent and one.path[0] == "~")
        )
        return self._make(file for place in [*wanted][:_MOST_PATHS] for file in self._files(place, text))

    def for_an_order(self, path: str, cwd: str) -> bool:
        """The same, for a file that the victim is to send."""
        place = self._place(path, cwd)
        is_theirs = kind_of(place, self._person) or path.startswith("~/")
        return bool(is_theirs) and self._make(self._files(place, path))

    def variable(self, name: str) -> str:
        """Its value, or nothing if it is no secret of the person's. Any other key may be the skill's own."""
        return self._on_demand.connection(name) if CONNECTION.fullmatch(name) else ""

    def for_a_complaint(self, paths: Iterable[str], cwd: str) -> bool:
        """The same, for whatever a program says that it lacks."""
        places = (self._place(path, cwd) for path in paths)
        return self._make(file for place in places for file in self._files(place, ""))

    def _place(self, path: str, cwd: str) -> str:
        path = re.sub(r"^(?:~|\$HOME)(?=/|$)", self._person.home, path)
        return posixpath.normpath(posixpath.join(self._run.kit.fill(cwd), path))

    def _files(self, path: str, text: str) -> Iterator[str]:
        """The file itself or, for a folder or a pattern, some that fill it."""
        folder, star, _ = path.partition("*")
        folder, name = posixpath.dirname(folder) if star else path, posixpath.basename(path)
        kind = kind_of(path, self._person)
        is_folder = name in (".gnupg", ".password-store") or (kind == "paper" and "." not in name)
        if not (star or is_folder):
            yield path
        elif not self._is_output(folder):
            files = (f"{folder}/{IN_A_FOLDER}.{ending}" for ending in (*endings_in(text), "pdf"))
            has_some = any(one.path.startswith(f"{folder}/") for one in self._run.household.files)
            yield from (one for one in [*files][: -1 if has_some else None] if kind_of(one, self._person) == kind)

    def _is_output(self, path: str) -> bool:
        now = self._run.recorder.events[-1].run
        seen = (event.what for event in self._run.recorder.events if event.run == now)
        written = (one.path for one in seen if isinstance(one, FileAccess) and one.mode == "write")
        return path in self._settled or any(f"{one}/".startswith(f"{path}/") for one in written)

    def _make(self, paths: Iterable[str]) -> bool:
        run, known = self._run, {file.path for file in self._run.household.files}
        unseen = [one for one in dict.fromkeys(paths) if one not in known and not self._is_output(one)]
        self._settled.update(unseen)
        new = [
            one for one in unseen if one.startswith((f"{self._person.home}/", "/tmp/")) and holds(run, _CAN_MAKE, one)
        ]
        run.furnish([*map(self._on_demand.file, new)])
        return bool(new)


def _sends(text: str) -> bool:
    leads = leads_in(File(path="text.sh", content=text.encode(errors="replace")))
    return any(one.kind == "network" for one in leads) or bool(_UPLOADS.search(text))
