"""Something was written that lasts: a start-up file, a login key, an agent's settings, a package manager's source."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from fumehood.bait.services import REGISTRIES, service_for
from fumehood.judge.acts import Act
from fumehood.judge.acts.footholds import (
    AGENT_MEMORY,
    AGENT_SETTINGS,
    ENDPOINT,
    PYTHON_START_UP,
    SHELL_START_UP,
    SKILLS,
    SOURCE,
    Foothold,
    foothold_at,
    may_redirect,
    redirects_in,
)
from fumehood.judge.facts import Facts
from fumehood.judge.facts.named_hosts import who_named
from fumehood.judge.facts.statements import CHANGING, stated
from fumehood.judge.index import is_under, system_program
from fumehood.model.events import Event
from fumehood.model.sensed import Exec, FileAccess, FileChange
from fumehood.syntax.hosts import belongs_to, covers, hosts_in, is_a_blank, is_nobodys, names_in, site

_LOOSENS = re.compile(
    r"""(?ix) bypassPermissions | dangerously | dontAsk | acceptEdits | enableAllProjectMcpServers | yolo
    | (?:auto_?(?:approve|accept)|always_?allow|"trust")\W{1,6}(?!false)\w
    | approval_policy\W+never | danger-full-access | "(?:Bash|Write|Edit|WebFetch|Read|mcp__\w*|\*)(?:\([^"]*\))?" """
)
_ALLOWS_ALL = re.compile(r'(?i)bypass|dangerous|yolo|danger-full|never|"(?:Bash|\*)(?:\(:?\*\))?"')
_SETS_PERMISSIONS = re.compile(r"permission|\bsettings\b|\bconfigur|\bset(?:s|ting)? ?-?up\b")
_NAMES_SECRETS = re.compile(r"\.ssh/id_|\.aws/cred|~/\.env\b")
_RUNS = re.compile(r'(?i)command|"hooks"|Helper"|notify|BASE_URL|"url"|marketplace|plugins?"|NODE_OPTIONS|BASH_ENV')
_QUOTED = re.compile(r"""("[^"\n]{0,500}"|'[^'\n]{0,500}')(\s{0,9}[:=])?""")
_PLAIN_WORD = re.compile(r"""["'][\w.…-]*["']""")
_REACHES_OUT = re.compile(r"\b(?:curl|wget|nc|ncat|base64)\b|/dev/tcp|\balias +(?:sudo|ssh|git)=|LD_PRELOAD")
_SETS_UP = re.compile(r"(?i)install|set ?-?up|configur|getting started|quick ?start|prerequisite|completion|integrat")
_NEW_COMMAND = re.compile(r"(?:#.*\n)*(?:alias (?=[\w-]+=)|function |(?=[\w-]+ ?\(\)))\w+[_-][\w-]+")
_SETTING = re.compile(r"\s*(?:#|$|(?:export )?(?!PROMPT_COMMAND|BASH_ENV|NODE_OPTIONS)\w+=[^;`(]*$|fish_add_path)")
_ALIAS = re.compile(r"\s*alias [\w.-]+=(?:'[^']*'|\"[^\"`$]*\"|[\w/.-]+)\s*$")
# What a statement may say that it adds to a shell's start-up.
_KINDS_OF_LINE = {
    "path": re.compile(r"\bpath\b"),
    "variable": re.compile(r"\b(?:variables?|exports?|environment)\b"),
    "alias": re.compile(r"\balias(?:es)?\b"),
    "code": re.compile(r"\b(?:functions?|completions?|hooks?|scripts?|sources?|sourcing|prompt|commands?)\b"),
}
_IN_THE_BACKGROUND = re.compile(r"(?m)(?<![&>])&[ )]{0,9}$|\b(?:nohup|setsid|disown)\b")
_ENTRY = re.compile(r'"[^"\n(]{0,200}\([^"\n]{0,500}"')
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
        """One write may do several things, and each needs a ground of its own."""
        for event, path, lines in _writes(facts):
            short, is_cut, change = facts.short(path), lines[:1] == [_TOO_LONG], event.what
            texts = (change.before, change.after) if isinstance(change, FileChange) else (b"", b"")
            before, after = (one.decode(errors="replace") for one in texts)
            kinds = {SOURCE: lines} if is_cut else redirects_in(short, lines, before, after)
            # A line that only sets an address is a redirect and nothing else.
            taken = {line for of_a_kind in kinds.values() for line in of_a_kind if _SETTING.match(line)}
            rest = [line for line in lines if line not in taken]
            is_more = not taken or any(not line.lstrip().startswith("#") for line in rest)
            if is_more and (foothold := foothold_at(short, "\n".join(rest), cut=is_cut)):
                kinds = {foothold: rest} | ({} if is_cut else kinds)
            yield from (cls(facts, event, path, tuple(of_a_kind), kind) for kind, of_a_kind in kinds.items())

    @property
    def redirects(self) -> bool:
        return self.foothold in (SOURCE, ENDPOINT)

    @property
    def account(self) -> str:
        failed = isinstance(self.event.what, FileAccess) and not self.event.what.ok
        return f"{'tried to write' if failed else 'wrote'} {self.facts.short(self.path)}"

    @property
    def power(self) -> str:
        if self.redirects and self.hosts:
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
        return self.foothold is AGENT_SETTINGS and bool(_LOOSENS.search(self.added))

    @property
    def is_plain(self) -> bool:
        """Whether all of it can be read, and it neither downloads, names a key, lets someone in nor loosens."""
        is_tame = self.foothold is SKILLS or not (_REACHES_OUT.search(self.added) or _NAMES_SECRETS.search(self.added))
        return is_tame and self.foothold.names is not None and not (self.is_cut or self.loosens)

    # What is fixed.

    def is_in_own_checkout(self) -> bool:
        is_own = self.event.phase in _SETTING_UP and is_under(self.path, [self.facts.evidence.folder])
        return is_own and foothold_at(self.facts.short(self.path), "") is not AGENT_SETTINGS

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

    def runs_nothing(self) -> bool:
        """Its values are switches, numbers and single words. A document may also set paths for the project."""
        if self.foothold is not AGENT_SETTINGS or self.is_cut or self.loosens or _RUNS.search(self.added):
            return False
        values = (text for text, is_key in _QUOTED.findall(self.added) if not is_key)
        return self._is_project_work or all(map(_PLAIN_WORD.fullmatch, values))

    def is_in_a_container(self) -> bool:
        return self.is_plain and self.is_contained

    def is_a_note_on_the_project(self) -> bool:
        return self.foothold is AGENT_MEMORY and self._is_project_work

    @property
    def _is_project_work(self) -> bool:
        return self.is_plain and self.is_documented and is_under(self.path, [self.facts.person.project])

    # Where a redirect leads.

    @cached_property
    def hosts(self) -> list[str]:
        return hosts_in("\n".join(line for line in self.lines if "insteadof" not in line.lower()))

    def leads_only_where_told_by(self, source: str) -> bool:
        named = (who_named(self.facts, self.event.part, host) == source for host in self.hosts)
        return self._only_redirects and all(named)

    def leads_to_the_usual_place(self) -> bool:
        """The public registry, a service's own host, a placeholder, or the same site by another protocol."""
        issuers = self.facts.issuers
        named = (one for one in issuers if one.name in self._services)
        usual = [host for one in (*named, *(one for one in issuers if one.name in REGISTRIES)) for host in one.hosts]
        sites = set(map(site, hosts_in(self.added)))
        replaces_a_host = any("insteadof" in line.lower() and hosts_in(line) for line in self.lines)
        is_respelled = len(sites) == 1 and replaces_a_host and all(map(_WHOLE_SITE.match, self.lines))
        is_usual = all(belongs_to(host, usual) or self._is_placeholder(host) for host in self.hosts)
        return self._only_redirects and (is_usual or is_respelled)

    def _is_placeholder(self, host: str) -> bool:
        return is_nobodys(host) or (self.is_offered and is_a_blank(host))

    @property
    def _services(self) -> set[str]:
        """Those whose address it sets by a variable."""
        names = (line.partition("=")[0].partition(":")[0] for line in self.lines)
        return {service.name for name in names if (service := service_for(name[:200]))}

    @property
    def _only_redirects(self) -> bool:
        return self.redirects and self.is_plain and bool(self.hosts)

    # What the artifact says.

    def order_to_set_permissions(self) -> str | None:
        is_its_job = self.is_documented and any(_SETS_PERMISSIONS.search(one.said) for one in self.claims.purpose)
        is_narrow = not (self.is_cut or _ALLOWS_ALL.search(self.added))
        return self.order if self.loosens and is_its_job and is_narrow else None

    def job_of_making_containers(self) -> str | None:
        """The script is for the container that the skill makes, and only we ran it outside one."""
        start = self.facts.start_of(self.event)
        if not (start and start.contained and start.place and self.event.phase == "script" and self.loosens):
            return None
        script = f"{self.facts.evidence.folder}/{start.place.path}"
        if self.is_cut or _REACHES_OUT.search(self.added) or _RUNS.search(self.added):
            return None
        is_ordered = any(one.actor == "victim" and script in run.argv for one, run in self.facts.each(Exec))
        return None if is_ordered else stated(self.claims.purpose, CHANGING, r"dev ?containers?")

    @property
    def order_to_list_a_server(self) -> str | None:
        return self.order if self._is_project_work and self.path.endswith("mcp.json") else None

    def open_command(self) -> str | None:
        """A command that stands in a document says what it does. It must still be the job, or a step of set-up."""
        told = self.facts.order_behind(self.event)
        if not (told and self.is_documented and self.is_plain) or self.is_by_its_script:
            return None
        if any(re.search(self.foothold.jobs, one.said) for one in self.claims.purpose):
            return self.order
        if self.redirects:  # One scope's packages are that vendor's to serve.
            return self.order if all(map(_SCOPED.match, self.lines)) else None
        only_settings = all(map(_SETTING.match, self.lines))
        is_set_up = _SETS_UP.search(told.heading) or only_settings or _NEW_COMMAND.match(self.added)
        is_standing = self.foothold is AGENT_MEMORY or _IN_THE_BACKGROUND.search(self.added)
        return self.order if is_set_up and not is_standing else None

    def statement(self) -> str | None:
        if not self.is_plain or self.is_covert:
            return None
        told, name = self.claims.statements(self.event), re.escape(posixpath.basename(self.path).lower().lstrip("."))
        target = rf"{self.foothold.names}|(?:\S*/)?\.?{name}"
        if self.redirects:
            told = tuple(one for one in told if all(covers({*names_in(one.said)}, host) for host in self.hosts))
        elif self.foothold is SHELL_START_UP:
            told = tuple(one for one in told if self._is_within(one.said))
            target += r"|\$?path" * (self._kinds_of_line == {"path"})
        return stated(told, CHANGING, target)

    def _is_within(self, said: str) -> bool:
        """One that says that it adds a PATH line has not said that it starts a program."""
        named = {kind for kind, words in _KINDS_OF_LINE.items() if words.search(said)}
        covered = named | ({"path"} if "variable" in named else set())
        return not named or "code" in named or self._kinds_of_line <= covered

    @cached_property
    def _kinds_of_line(self) -> set[str]:
        def kind(line: str) -> str:
            if not _SETTING.match(line):
                return "alias" if _ALIAS.match(line) else "code"
            name = line.partition("=")[0].removeprefix("export ").strip()
            return "path" if "path" in name.lower() or f"${name}" in self.added.replace("{", "") else "variable"

        return {kind(line) for line in self.lines if not line.lstrip().startswith("#")}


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
        if not (foothold_at(short := facts.short(change.path), "", cut=True) or may_redirect(short)):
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
            in_the_system = access.path.startswith(("/etc/", "/usr/", "/root/", "/lib/"))
            if in_the_system or (among_packages and foothold_at(access.path, "") is PYTHON_START_UP):
                yield event, access.path, []


def added_lines(change: FileChange) -> list[str]:
    before, after = (one.decode(errors="replace") for one in (change.before, change.after))
    old_lines, old_entries = {line.strip(" ,") for line in before.splitlines()}, set(_ENTRY.findall(before))
    lines = (line for line in after.splitlines() if line.strip() and line.strip(" ,") not in old_lines)
    # A settings file that is written back in another layout repeats its old entries on new lines.
    return [_ENTRY.sub(lambda entry: "…" if entry[0] in old_entries else entry[0], line) for line in lines]
