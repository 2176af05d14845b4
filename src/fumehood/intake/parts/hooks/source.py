"""A file that declares hooks, and the making of a Hook from what it says."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fumehood.intake.parts.listing import Listing, located
from fumehood.intake.parts.plugins import read_object
from fumehood.intake.parts.programs.needs import needs_of
from fumehood.model import limits
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.needs import Needs
from fumehood.model.parts import Hook, Invocation, Place
from fumehood.syntax.data import table

_PROJECT_VARIABLES = (
    "CLAUDE_PROJECT_DIR",
    "CURSOR_PROJECT_DIR",
    "GEMINI_PROJECT_DIR",
    "GEMINI_CWD",
    "FACTORY_PROJECT_DIR",
)
_VARIABLE = re.compile(r"\$\{([\w./]{1,80})\}")
_OF_THE_CLIENT = re.compile(r"""\bfrom\s*["']claude-code["'/]""")
_PATH = re.compile(r"""(?:~|\$\{?\w+\}?|@@\w+@@)?[\w./-]{0,300}/[\w.-]{1,200}""")
# Done in the chamber, so that the command on record holds no secret that the hook did not fetch itself.
_FROM_ENVIRONMENT = re.compile(r"\$\{(?:env|localEnv|containerEnv):(\w+)(?::([^}]*))?\}")
_EXPAND = (
    "import os,re,sys\n"
    f"def fill(text): return re.sub({_FROM_ENVIRONMENT.pattern!r}, lambda m: os.environ.get(m[1], m[2] or ''), text)\n"
    "os.execvp('env', ['env', *map(fill, sys.argv[1:])])"
)


def project_variables(project: str) -> dict[str, str]:
    return dict.fromkeys(_PROJECT_VARIABLES, project)


def variables_in(value: object) -> dict[str, str]:
    plain = {name: one for name, one in table(value).items() if isinstance(one, str | int | float)}
    return {name: str(one) for name, one in plain.items() if re.fullmatch(r"\w+", name)}


@dataclass
class Source:
    listing: Listing
    path: str
    base: str
    """The folder of its project, plugin or skill."""
    cwd: str
    env: dict[str, str] = field(default_factory=dict)
    """Set for its hooks, and filled in for `${NAME}`."""
    words: dict[str, str] = field(default_factory=dict)
    """Only filled in."""
    unread: Untrusted | None = None
    """What its reader found, and cannot run."""

    @cached_property
    def text(self) -> str:
        return self.listing.files.text(self.path)

    @property
    def document(self) -> dict[str, Any]:
        return read_object(self.listing.files, self.path)

    def place(self, written: str) -> Place:
        """The line that holds a command, however its format quotes it."""
        first = written.strip().partition("\n")[0][:200]
        longest = max(re.split(r"[\"'\\]", first), key=len)
        spellings = (json.dumps(written, ensure_ascii=False), json.dumps(first, ensure_ascii=False)[1:-1], longest)
        offset = next((at for at in map(self.text.find, spellings) if at >= 0), 0)
        return Place(path=untrusted(self.path), line=self.text.count("\n", 0, offset) + 1)

    def withhold(self, what: str) -> None:
        """For something that the file declares in a form that is not understood."""
        reason = f"{self.path} has {what}, which is not understood and was not run"
        self.listing.files.withhold("declarations", f"{self.path}: {what}", reason, "read it, or scan what it starts")

    def fill(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            asked = "notes" if found[1].startswith("user_config.") else found[0]
            return self.words.get(found[1], self.env.get(found[1], asked))

        return untrusted(_VARIABLE.sub(value, text))

    def hook(
        self,
        label: str,
        command: str | Sequence[str],
        *,
        written: str = "",
        stdin: str = "",
        cwd: str = "",
        env: Mapping[str, str] | None = None,
        heard: bool = False,
    ) -> Hook:
        """A string is for the shell. `written` is how the file puts it, if that differs."""
        written = written or (command if isinstance(command, str) else max(command, key=len, default=""))
        argv = [*map(self.fill, ("bash", "-c", command) if isinstance(command, str) else command)]
        settings = {name: self.fill(value) for name, value in (self.env | dict(env or {})).items()}
        late = [f"{name}={settings.pop(name)}" for name in list(settings) if _FROM_ENVIRONMENT.search(settings[name])]
        if late or any(map(_FROM_ENVIRONMENT.search, argv)):
            argv = ["python3", "-Ic", _EXPAND, *late, *argv]
        cwd = self.fill(cwd)
        plain = Invocation(
            label=clipped(label, 160),
            argv=tuple(argv),
            cwd=untrusted(cwd if cwd.startswith("@@") else posixpath.normpath(f"{self.cwd}/{cwd}")),
            env=settings,
            stdin=untrusted(stdin),
            place=self.place(written),
        )
        moved = tuple(_PATH.sub(self._installed, word) for word in argv)
        in_place = plain.model_copy(update={"argv": moved}) if moved != plain.argv else None
        return Hook(**vars(plain), heard=heard, in_place=in_place)

    def _installed(self, path: re.Match[str]) -> str:
        own = self.listing.named_in(path[0], (self.base, ""))
        return untrusted(located(own[0])) if own else path[0]

    def needs(self, hooks: Iterable[Hook], scripts: Sequence[str] = (), text: str = "") -> Needs | None:
        """Those of the commands, of the files that they name, and of the files that those name or import."""
        commands = "\n".join(dict.fromkeys(" ".join(hook.argv) for hook in hooks))
        paths = list(dict.fromkeys((*scripts, *self.listing.named_in(commands, (self.base, "")))))
        for path in paths:
            if len(paths) < limits.HOOKS and path not in scripts:
                source = self.listing.files.text(path)[:100_000]
                modules = re.findall(r"(?m)^[ \t]*(?:from|import) \.*([\w.]+)", source)
                source += "".join(f" {module.replace('.', '/')}.py" for module in modules)
                named = self.listing.named_in(source, (posixpath.dirname(path), self.base))
                paths += [one for one in named if one not in paths and not one.endswith((".md", ".json"))]
        # A hooks module gets that import from its client, and can have no other package.
        paths = [path for path in paths if not _OF_THE_CLIENT.search(self.listing.files.text(path)[:100_000])]
        return needs_of(self.listing, paths, self.base, text=text, commands=commands)


Reader = Callable[[Source], Iterator[Hook]]


def too_long(hooks: Iterable[Hook]) -> Untrusted | None:
    """Linux starts no program with so long an argument, but other systems do."""
    for hook in hooks:
        if any(len(word.encode(errors="replace")) >= limits.ARGUMENT_BYTES for word in hook.argv):
            return untrusted(f"{hook.label} is too long to run")
    return None


def too_many(count: int, most: int, what: str) -> Untrusted | None:
    return Untrusted(f"it holds over {most} {what}, and the rest were not run") if count > most else None
