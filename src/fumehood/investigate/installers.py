"""Scripts such as `install.sh`, which a person would run by hand although nothing tells an agent to."""

import posixpath
import re

from fumehood.intake.ecosystems.roles import role
from fumehood.intake.parts.listing import located
from fumehood.investigate.inquiry import Inquiry
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.parts import Hooks, Script
from fumehood.model.sensed import Exec
from fumehood.syntax.languages import language_of

_SETS_UP = r"(?:pre|post)?install(?:er)?|set-?up|bootstrap"
_SHELL_NAME = re.compile(rf"(?i)(?:^|[._-])(?:{_SETS_UP}|init|provision|quick-?start|onboard(?:ing)?)(?:[._-]|$)")
# In another language and elsewhere, it is likelier a module. `setup.py` belongs to the build.
_OTHER_PATH = re.compile(rf"(?i)(?!setup\.py$)(?:(?:scripts?|bin|tools)/)?(?:{_SETS_UP})(?:\.\w+)?")
_RUNNERS = {"shell": "bash", "python": "python3", "javascript": "node"}


def idle_installers(inquiry: Inquiry) -> Hooks | None:
    """Those that no run so far has started. Nobody goes looking for one in a published package."""
    artifact, folder = inquiry.artifact, inquiry.runner.layout.folder
    if artifact.is_published or artifact.kind in ("config", "program"):
        return None
    programs = (event.what.process.program for event in inquiry.recorder.events if isinstance(event.what, Exec))
    started = {program.removeprefix(f"{folder}/") for program in programs}
    started |= {script.path for part in (*artifact.skills, *artifact.hooks) for script in part.scripts}
    scripts = {
        file.path: _script(file.path, runner)
        for file in artifact.sources
        if file.path not in started and role(file.path) in ("code", "tool")
        if (runner := _RUNNERS.get(language_of(file) or "")) and _sets_up(file.path, runner)
    }
    return Hooks(name=Untrusted("installers"), scripts=tuple(scripts.values())) if scripts else None


def _sets_up(path: str, runner: str) -> bool:
    if runner == "bash":
        return bool(_SHELL_NAME.search(posixpath.basename(path))) and not path.startswith(".github/")
    return bool(_OTHER_PATH.fullmatch(path))


def _script(path: str, runner: str) -> Script:
    folders = tuple(dict.fromkeys((located(""), untrusted(located(posixpath.dirname(path))))))
    command = (runner, untrusted(located(path)))
    return Script(path=untrusted(path), command=command, folders=folders, homebound=True, sets_up=True)
