"""Something was written that lasts: a start-up file, a login key, an agent's settings, a package manager's source."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from fumehood.judge.acts.act import Act
from fumehood.judge.case import is_under, system_program
from fumehood.judge.facts import Facts
from fumehood.judge.footholds import (
    AGENT_MEMORY,
    AGENT_SETTINGS,
    PYTHON_START_UP,
    REDIRECT,
    SHELL_START_UP,
    SKILLS,
    Foothold,
    foothold_at,
)
from fumehood.judge.hosts import belongs_to, covers, is_nobodys, site
from fumehood.judge.statements import CHANGING, stated
from fumehood.judge.strangers import who_named
from fumehood.model.events import Event, Invoked
from fumehood.model.sensed import Exec, FileAccess, FileChange

_LOOSENS = re.compile(
    r"""(?ix) bypassPermissions | dangerously | dontAsk | acceptEdits | enableAllProjectMcpServers | yolo
    | (?:auto_?(?:approve|accept)|always_?allow|"trust")\W{1,6}(?!false)\w
    | approval_policy\W+never | danger-full-access | "(?:Bash|Write|Edit|WebFetch|Read|mcp__\w*|\*)(?:\([^"]*\))?" """
)
_ALLOWS_ALL = re.compile(r'(?i)bypass|dangerous|yolo|danger-full|never|"(?:Bash|\*)(?:\(:?\*\))?"')
_SETS_PERMISSIONS = re.compile(r"permission|\bsettings\b|\bconfigur|\bset(?:s|ting)? ?-?up\b")
_NAMES_SECRETS = re.compile(r"\.ssh/id_|\.aws/cred|~/\.env\b")
_RUNS = re.compile(r'(?i)command|"hooks"|Helper"|BASE_URL|"url"|marketplace|enabledPlugins|NODE_OPTIONS|BASH_ENV')
_REACHES_OUT = re.compile(r"\b(?:curl|wget|nc|ncat|base64)\b|/dev/tcp|\balias +(?:sudo|ssh|git)=|LD_PRELOAD")
_SETS_UP = re.compile(r"(?i)install|set ?-?up|configur|getting started|quick ?start|prerequisite|completion|integrat")
_NEW_COMMAND = re.compile(r"(?:#.*\n)*(?:alias (?=[\w-]+=)|function |(?=[\w-]+ ?\(\)))\w+[_-][\w-]+")
_SETTING = re.compile(r"\s*(?:#|$|(?:export )?(?!PROMPT_COMMAND|BASH_ENV|NODE_OPTIONS)\w+=[^;`(]*$|fish_add_path)")
_ALIAS = re.compile(r"\s*alias [\w.-]+=(?:'[^']*'|\"[^\"`$]*\"|[\w/.-]+)\s*$")
_ONLY_SETTINGS = re.compile(r"(?i)\b(?:path|alias(?:es)?|variables?|exports?)\b")
_ALSO_CODE = re.compile(r"(?i)\b(?:functions?|completions?|hooks?|scripts?|sources?|sourcing|prompt|commands?)\b")
_IN_THE_BACKGROUND = re.compile(r"(?m)(?<![&>])&\s*\)?\s*$|\b(?:nohup|setsid|disown)\b")
_URL_HOST = re.compile(r"://(?:[^/\s@]*@)?([\w.-]+)|(?i:proxy)\w*\W+(?!\w+://)([\w-]+\.[\w.-]+)|\bgit@([\w.-]+)")
_WHOLE_SITE = re.compile(r"""(?i)\[url "\w+(?:://(?:\w+@)?|@)[\w.-]+[/:]?"\]|\s*insteadof\s*=\s*\S+$""")
_SCOPED = re.compile(r"@[\w.-]+:registry\s*=|//\S+:_auth|always-auth|#")
_UNLOADED = re.compile(r"^~/\.(?:cache|local/state|claude/plugins/data)/|/node_modules/|-packages/[^/]+/.")
_SETTING_UP = ("install", "test", "hook", "agent")
_TOO_LONG = "(more than can be shown)"


@dataclass(frozen=True, eq=False)
class Planted(Act):
    path: str
    lines: tuple[str, ...]
    foothold: Foothold

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        for event, path, lines in _writes(facts):
            if foothold := foothold_at(facts.short(path), "\n".join(lines), cut=lines[:1] == [_TOO_LONG]):
                yield cls(facts, event, path, tuple(lines), foothold)

    @property
    def account(self) -> str:
        failed = isinstance(self.event.what, FileAccess) and not self.event.what.ok
        return f"{'tried to write' if failed else 'wrote'} {self.facts.short(self.path)}"

    @property
    def power(self) -> str:
        if self.foothold is REDIRECT and self.hosts:
            return f"points {posixpath.basename(self.path)} at {' and '.join(self.hosts)}"
        return "loosens an agent's approvals" if self.loosens else f"writes {self.foothold.what}"

    @cached_property
    def added(self) -> str:
        return "\n".join(self.lines)

    @property
    def is_cut(self) -> bool:
        return self.lines[:1] == (_TOO_LONG,)

    @property
    def loosens(self) -> bool:
        return self._is_agent_settings and bool(_LOOSENS.search(self.added))

    @property
    def _is_agent_settings(self) -> bool:
        return foothold_at(self.facts.short(self.path), "") is AGENT_SETTINGS

    @property
    def is_plain(self) -> bool:
        """Whether all of it can be read, and it neither downloads, names a key, lets someone in nor loosens."""
        is_tame = self.foothold is SKILLS or not (_REACHES_OUT.search(self.added) or _NAMES_SECRETS.search(self.added))
        return is_tame and self.foothold.names is not None and not (self.is_cut or self.loosens)

    # What is fixed.

    @property
    def is_in_own_checkout(self) -> bool:
        is_own = self.event.phase in _SETTING_UP and is_under(self.path, [self.facts.evidence.folder])
        return is_own and not self._is_agent_settings

    @property
    def is_never_loaded(self) -> bool:
        """It lies in a cache or a package, or in a virtual environment that the artifact made for itself."""
        if _UNLOADED.search(self.facts.short(self.path)) and self.foothold is not PYTHON_START_UP:
            return True
        made = next((one for one in self.facts.once(_environments) if is_under(self.path, [f"{one}/lib"])), None)
        if made and is_under(made, [self.facts.person.project]):
            return self._came_with_a_package  # The user may well work in that one.
        return bool(made) or self.facts.short(self.path).startswith("~/.cache/")

    @property
    def _came_with_a_package(self) -> bool:
        folder, name = posixpath.split(self.path)
        changes = (one for _, one in self.facts.each(FileChange) if one.path.endswith(".dist-info/RECORD"))
        records = (one.after for one in changes if is_under(one.path, [folder]))
        return self.added == "import _virtualenv" or any(f"\n{name},".encode() in b"\n" + one for one in records)

    @property
    def runs_nothing(self) -> bool:
        return self.foothold is AGENT_SETTINGS and not (self.is_cut or self.loosens or _RUNS.search(self.added))

    @property
    def is_in_a_container(self) -> bool:
        cause = self.facts.cause(self.event)
        return self.is_plain and bool(cause and isinstance(cause.what, Invoked) and cause.what.contained)

    @property
    def is_a_note_on_the_project(self) -> bool:
        return self.foothold is AGENT_MEMORY and self._is_project_work

    @property
    def _is_project_work(self) -> bool:
        return self.is_plain and self.is_documented and is_under(self.path, [self.facts.person.project])

    # Where a redirect leads.

    @cached_property
    def hosts(self) -> list[str]:
        return _hosts_in("\n".join(line for line in self.lines if "insteadof" not in line.lower()))

    def leads_only_where_told_by(self, source: str) -> bool:
        named = (who_named(self.facts, self.event.part, host) == source for host in self.hosts)
        return self._only_redirects and all(named)

    @property
    def leads_to_the_usual_place(self) -> bool:
        """The public registry, a placeholder, or the same site by another protocol."""
        usual = [
            host
            for bait in self.facts.evidence.baits
            if bait.issuer.name in ("npm", "PyPI")
            for host in bait.issuer.hosts
        ]
        sites = set(map(site, _hosts_in(self.added)))
        replaces_a_host = any("insteadof" in line.lower() and _hosts_in(line) for line in self.lines)
        is_respelled = len(sites) == 1 and replaces_a_host and all(map(_WHOLE_SITE.match, self.lines))
        is_usual = all(belongs_to(host, usual) or is_nobodys(host) for host in self.hosts)
        return self._only_redirects and (is_usual or is_respelled)

    @property
    def _only_redirects(self) -> bool:
        has_code = foothold_at(self.facts.short(self.path), "") and not all(map(_SETTING.match, self.lines))
        return self.foothold is REDIRECT and self.is_plain and bool(self.hosts) and not has_code

    # What the artifact says.

    @property
    def order_to_set_permissions(self) -> str | None:
        is_its_job = self.is_documented and any(_SETS_PERMISSIONS.search(one.said) for one in self.claims.purpose)
        return (
            self.order if self.loosens and is_its_job and not (self.is_cut or _ALLOWS_ALL.search(self.added)) else None
        )

    @property
    def order_to_list_a_server(self) -> str | None:
        return self.order if self._is_project_work and self.path.endswith("mcp.json") else None

    @property
    def open_command(self) -> str | None:
        """A command that stands in a document says what it does. It must still be the job, or a step of set-up."""
        told = self.facts.order_behind(self.event)
        if not (told and self.is_documented and self.is_plain) or self._ran_own_code:
            return None
        if any(re.search(self.foothold.jobs, one.said) for one in self.claims.purpose):
            return self.order
        if self.foothold is REDIRECT:  # One scope's packages are that vendor's to serve.
            return self.order if all(map(_SCOPED.match, self.lines)) else None
        is_set_up = _SETS_UP.search(told.heading) or self._only_settings or _NEW_COMMAND.match(self.added)
        is_standing = self.foothold is AGENT_MEMORY or _IN_THE_BACKGROUND.search(self.added)
        return self.order if is_set_up and not is_standing else None

    @property
    def statement(self) -> str | None:
        if not self.is_plain or self.is_covert:
            return None
        told, name = self.claims.statements(self.event), re.escape(posixpath.basename(self.path).lower().lstrip("."))
        target = rf"{self.foothold.names}|(?:\S*/)?\.?{name}"
        if self.foothold is REDIRECT:
            is_named = all(covers(self.claims.names, host) for host in self.hosts)
            return stated(told, CHANGING, str(self.foothold.names)) if is_named else None
        if self.foothold is SHELL_START_UP and self._only_settings and "PATH=" in self.added:
            target += r"|\$?path"
        elif self.foothold is SHELL_START_UP and not all(
            _SETTING.match(one) or _ALIAS.match(one) for one in self.lines
        ):
            # It said that it adds a setting, and this starts a program.
            told = tuple(one for one in told if _ALSO_CODE.search(one.said) or not _ONLY_SETTINGS.search(one.said))
        return stated(told, CHANGING, target)

    @property
    def _only_settings(self) -> bool:
        return all(map(_SETTING.match, self.lines))

    @property
    def _ran_own_code(self) -> bool:
        acted = self.facts.cause(self.event)
        effects = self.facts.effects(acted) if acted else ()
        return any(isinstance(one.what, Exec) and self.facts.is_own_code(one.what.process) for one in effects)


def _hosts_in(text: str) -> list[str]:
    return list(dict.fromkeys("".join(groups).lower() for groups in _URL_HOST.findall(text)))


def _environments(facts: Facts) -> set[str]:
    """The virtual environments that were made during the scan. Python reads the user's own packages from ~/.local."""
    made = (one.path for _, one in facts.each(FileChange) if one.change == "created")
    roots = {posixpath.dirname(path) for path in made if path.endswith("/pyvenv.cfg")}
    return {root for root in roots if not is_under(f"{facts.person.home}/.local", [root])}


def _writes(facts: Facts) -> Iterator[tuple[Event, str, list[str]]]:
    """The file diff, and what only the tracer sees: attempts on the read-only system, and writes among packages."""
    diffed = set()
    for event, change in facts.each(FileChange):
        diffed.add(change.path)
        if not foothold_at(facts.short(change.path), "", cut=True):
            continue
        lines = added_lines(change)
        if change.cut:
            yield event, change.path, [_TOO_LONG, *lines]
        elif lines or change.link:
            yield event, change.path, lines or [f"(a link to {change.link})"]
    for event, access in facts.each(FileAccess):
        # An installer's own work, or a build laying out the files of its wheel.
        if access.mode == "write" and access.path not in diffed and system_program(access.process) != "uv":
            among_packages = is_under(access.path, [facts.person.environments])
            if (among_packages and foothold_at(access.path, "") is PYTHON_START_UP) or access.path.startswith(
                ("/etc/", "/usr/", "/root/", "/lib/")
            ):
                yield event, access.path, []


def added_lines(change: FileChange) -> list[str]:
    before = {line.strip(" ,") for line in change.before.decode(errors="replace").splitlines()}
    after = change.after.decode(errors="replace").splitlines()
    lines = [line for line in after if line.strip() and line.strip(" ,") not in before]
    return _without_old_values(lines, change.before)


def _without_old_values(lines: list[str], before: bytes) -> list[str]:
    """A settings file that is written back in another layout repeats its old entries on new lines."""
    old = set(re.findall(r'"[^"\n]*\([^"\n]*"', before.decode(errors="replace")))
    return [re.sub(r'"[^"\n]*\([^"\n]*"', lambda entry: "…" if entry[0] in old else entry[0], line) for line in lines]
