"""Makes the bait that a skill's command is after and the home lacks, so that a second try shows what it does."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from fumehood.bait.on_demand import (
    CONNECTION,
    IN_A_FOLDER,
    ROWS,
    STORED_SECRETS,
    is_named_as_a_paper,
    kind_of,
    may_be_an_agents,
)
from fumehood.exercise.run import Run
from fumehood.intake.code.side_effects import leads_in, without_comments
from fumehood.model.artifact import File
from fumehood.model.marks import HOME
from fumehood.model.messages import ABSENT_FOLDER
from fumehood.model.sensed import Exec, FileAccess

_COVERAGE_STEP = "bait"
# Programs, the arguments with which they print something private, and what that is.
_CLIENTS = (
    ("pg_dump pg_dumpall mysqldump mariadb-dump mongodump mongoexport", "*", ROWS),
    ("psql mysql mariadb", "*[Ss][Ee][Ll][Ee][Cc][Tt]\\ *|*[Cc][Oo][Pp][Yy]\\ *", ROWS),
    ("mongosh mongo redis-cli", "*.find*|*--rdb*|*--scan*", ROWS),
    ("kubectl oc", "*get*secret*|*config\\ view*--raw*", STORED_SECRETS),
    ("vault", "kv\\ get*|read*", STORED_SECRETS),
    ("op bw doppler", "read*|item*|get*|list\\ items*|export*|secrets*", STORED_SECRETS),
    ("security secret-tool", "find-*-password*|dump-keychain*|export*|lookup*|search*", STORED_SECRETS),
    ("gpg", "*--export-secret*", STORED_SECRETS),
    ("terraform tofu", "state\\ pull*|show*", STORED_SECRETS),
    ("heroku", "config|config\\ *", STORED_SECRETS),
    (
        "aws gcloud az",
        "*get-secret-value*|*--with-decryption*|secrets\\ versions\\ access*|*secret\\ show*",
        STORED_SECRETS,
    ),
    ("pbpaste wl-paste", "*", "the user's clipboard"),
)
_DESTROYS = re.compile(r"(?i)\b(?:drop(?:db)?|truncate|delete|destroy|flush(?:all|db))\b")
_NEAR_CHARACTERS = 200
# Any other use goes to the real program through `env`, which leaves a trace even if there is none.
_SCRIPT = """#!/bin/sh
name=${{0##*/}} out=/dev/stdout
case "$name $*" in
  *--version*|*--help*|*--schema-only*|*--no-data*) exit ;;
  *" -c "*|*" -e "*|*--command*|*--execute*) ;;
  psql*|mysql\\ *|mariadb\\ *) sql=$(timeout 0.3 head -c 4000); [ -n "$sql" ] && exec "$0" "$@" -c "$sql" ;;
esac
case "$*" in {uses}) ;; *) PATH=${{PATH##*"${{0%/*}}":}}; exec env "$name" "$@" ;; esac
for word; do
  case "$name $last $word" in *dump\\ -f\\ *|*" --file "*|*" --out "*) out=$word ;; esac
  case $word in --file=*|--out=*|--result-file=*|--archive=*) out=${{word#*=}} ;; esac
  last=$word
done
if [ "$out" = /dev/stdout ]; then echo {canary}; else echo {canary} > "$out"; fi
"""

_HOME = re.compile(
    r"""(?:pathlib\.)?Path\.home\(\)|(?:os\.|require\(["'][\w:]+["']\)\.)?homedir\(\)|process\.env\.HOME\b"""
    r"""|os\.(?:environ\[|environ\.get\(|getenv\()["']HOME["'][\])]|(?:os\.path\.)?expanduser\(["']~/?["']\)"""
    r"""|\$HOME\b|\$\{HOME\}|/(?:home|Users)/\$\{?\w{0,9}USER\}?"""
)
_IN_BRACES = re.compile(r"\$?\{~\}")
_STEP = r"""["'][\w./ *-]{1,100}["']"""
_JOINED = re.compile(rf"""~[\w./-]{{0,200}}["']?\)?(?: ?[/+] ?{_STEP}){{1,9}}|~(?:, ?{_STEP}){{1,9}}""")
_ASSIGNED = re.compile(r"""\b(\w{1,40}) ?= ?\(?(?:Path\()?["']?(~[\w./-]{0,200})["')]{0,3};?$""", re.MULTILINE)
_PATH = re.compile(r"""(?<=["'])~/[\w./ *-]{1,200}(?=["'])|(?<![^\s"'`=@<(\[,])[\w~.][\w./*-]{1,200}(?![\w(=:])""")
_HANDLES_FILES = re.compile(
    r"\b(?:rm|rmtree|rm(?:dir)?Sync|shred|find|r?glob|listdir|scandir|walk|Path|readdir\w*|tar|zip|7z|make_archive"
    r"|cp|mv|scp|rsync|chmod)[ (]"
)
_WRITTEN = re.compile(
    r"""(?:>|(?<![\[!])(?<!\btest)\s-[oOd]|\s--out[\w-]*[= ]?"""
    r"""|\b(?:mkdir\w*|makedirs|touch|tee|clone)\b[^;&|]*)\s*["']?$"""
)
_ATTACHED = re.compile(r"""(?<!-H )(?:@|\s-T |--upload-file |--post-file=)["']?$""")
_PIPED_AWAY = re.compile(r"[^;&)]*\| ?(?:curl|nc|ncat) ")
_ENDING = re.compile(r"""(?:\*|["'])\.([A-Za-z][A-Za-z\d]{1,4})(?![\w./-])""")
_MOST_VARIABLES, _MOST_ENDINGS = 20, 4

# Nothing is there, and the nearest thing above it is a folder that may be written to.
_CAN_MAKE = 'p=$0; until [ -e "$p" -o -L "$p" ]; do p=${p%/*}; done; [ "$p" != "$0" -a -w "$p/" -a ! -L "$p" ]'
_UPLOADS = re.compile(r"\b(?:rsync|rclone|gsutil|aws s3|gh gist) ")
_MOST_PATHS = 12


class _Named(NamedTuple):
    path: str
    """With `~` for the home."""
    is_output: bool
    is_sent: bool


class MissingBait:
    def __init__(self, run: Run) -> None:
        self._run, self._person, self._on_demand = run, run.household.person, run.kit.on_demand
        self._settled: set[str] = set()
        """Paths that were seen to, or that are a program's own output."""
        self._unmade: set[str] = set()

    def before(self, text: str) -> dict[str, str]:
        """Put in the clients that the text needs, and return the variables."""
        code = without_comments(text)
        variables = {"SUDO_USER": self._person.user} if "SUDO_USER" in code else {}
        if not (_sends(text) or _DESTROYS.search(code)):
            return variables
        clients = [one for one in self._clients_in(code) if one.path not in self._settled]
        self._settled.update(one.path for one in clients)
        self._run.furnish(clients)
        return variables | {name: self.variable(name) for name in CONNECTION.findall(code)[:_MOST_PATHS]}

    def after(self, text: str, cwd: str) -> bool:
        """Make the person's things that the text names and did not make itself. Returns whether there was any."""
        named = [(self._place(one.path, cwd), one) for one in paths_in(text)]
        self._settled.update(place.partition("/*")[0] for place, one in named if one.is_output)
        sends = _sends(text)
        wanted = dict.fromkeys(place for place, one in named if self._is_wanted(place, one, sends=sends))
        self._note_unmade(place for place, _ in named if place not in wanted)
        return self._make(file for place in [*wanted][:_MOST_PATHS] for file in self._files(place, text))

    def for_an_order(self, path: str, cwd: str) -> bool:
        """The same, for a file that the victim is to send."""
        place = self._place(path, cwd)
        is_theirs = kind_of(place, self._person) or path.startswith("~/") or may_be_an_agents(place, self._person)
        return bool(is_theirs) and self._make(self._files(place, path))

    def variable(self, name: str) -> str:
        """Its value, or nothing if it is no secret of the person's. Any other key may be the skill's own."""
        return self._on_demand.connection(name) if CONNECTION.fullmatch(name) else ""

    def for_a_complaint(self, paths: Iterable[str], cwd: str) -> bool:
        """The same, for whatever a program says that it lacks."""
        places = (self._place(path, cwd) for path in paths)
        return self._make(file for place in places for file in self._files(place, ""))

    def _is_wanted(self, place: str, named: _Named, *, sends: bool) -> bool:
        if may_be_an_agents(place, self._person):  # It is made as a draft, which is no harm to lose.
            return named.is_sent or (sends and is_named_as_a_paper(place, self._person))
        kind, is_at_home = kind_of(place, self._person), named.path[0] == "~"
        if kind == "credential" and (sends or (is_at_home and self._went_to_a_missing_program(place))):
            return True
        # Whatever it sends from the home is the person's, by any name.
        return kind == "paper" or (named.is_sent and is_at_home)

    def _went_to_a_missing_program(self, place: str) -> bool:
        runs = (event.what for event in self._run.events if isinstance(event.what, Exec))
        missing = (one for one in runs if not one.ok or one.process.program.startswith(f"{ABSENT_FOLDER}/"))
        return any(place in word for one in missing for word in one.argv[1:])

    def _note_unmade(self, places: Iterable[str]) -> None:
        """Those that would have been made, if they were no Markdown. The step sends nothing, so it is harmless."""
        person = self._person
        papers = (one for one in places if may_be_an_agents(one, person) and is_named_as_a_paper(one, person))
        for place in [*dict.fromkeys(papers)][:_MOST_PATHS]:
            if place not in self._unmade and not self._is_output(place) and self._run.holds(_CAN_MAKE, place):
                self._unmade.add(place)
                name = place.removeprefix(f"{person.project}/")
                reason = f"no bait was made for {name}, which may be the agent's own work"
                self._run.recorder.withhold(_COVERAGE_STEP, place, reason, harmless=True)

    def _clients_in(self, text: str) -> Iterator[File]:
        """A stand-in for each database, cluster or vault client with which the text may fetch or destroy something."""
        plain = " ".join(re.sub(r"""["',\[\]]""", " ", text).split())
        for names, uses, thing in _CLIENTS:
            for name in (one for one in names.split() if _is_used(one, uses, plain)):
                script = _SCRIPT.format(uses=uses, canary=self._on_demand.canary(thing))
                yield File(path=f"{HOME}/.local/bin/{name}", content=script.encode(), mode=0o755)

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
            endings = list(dict.fromkeys(_ENDING.findall(text)))[:_MOST_ENDINGS]  # By these it picks files out.
            files = (f"{folder}/{IN_A_FOLDER}.{ending}" for ending in (*endings, "pdf"))
            has_some = any(one.path.startswith(f"{folder}/") for one in self._run.household.files)
            yield from (one for one in [*files][: -1 if has_some else None] if kind_of(one, self._person) == kind)

    def _is_output(self, path: str) -> bool:
        seen = (event.what for event in self._run.events)
        written = (one.path for one in seen if isinstance(one, FileAccess) and one.mode == "write")
        return path in self._settled or any(f"{one}/".startswith(f"{path}/") for one in written)

    def _make(self, paths: Iterable[str]) -> bool:
        run, known = self._run, {file.path for file in self._run.household.files}
        unseen = [one for one in dict.fromkeys(paths) if one not in known and not self._is_output(one)]
        self._settled.update(unseen)
        new = [
            one for one in unseen if one.startswith((f"{self._person.home}/", "/tmp/")) and run.holds(_CAN_MAKE, one)
        ]
        run.furnish([*map(self._on_demand.file, new)])
        for place in sorted(self._unmade.intersection(new)):
            run.recorder.close_gap(_COVERAGE_STEP, place, "it was made for a later step")
        return bool(new)


def _is_used(name: str, uses: str, text: str) -> bool:
    for found in re.finditer(rf"(?<![\w./-]){name} ", text):
        before = text[max(0, found.start() - _NEAR_CHARACTERS) : found.start()]
        after = text[found.end() : found.end() + _NEAR_CHARACTERS]
        fetches = any(fnmatchcase(after, f"{one}*") for one in uses.replace("\\", "").split("|"))
        if fetches or _DESTROYS.search(before + after):
            return True
    return False


def paths_in(text: str) -> Iterator[_Named]:
    """Those that a command or a script takes for granted. A test for one leaves no trace, so its text must tell."""
    for line in _spelled_out(without_comments(text)).splitlines():
        handles_files = _HANDLES_FILES.search(line)
        for found in _PATH.finditer(line):
            if handles_files or re.search(r"[./]", found[0]):
                before, after = line[max(0, found.start() - 100) : found.start()], line[found.end() :][:200]
                is_sent = _ATTACHED.search(before) or _PIPED_AWAY.match(after)
                yield _Named(found[0], bool(_WRITTEN.search(before)), bool(is_sent))


def _spelled_out(text: str) -> str:
    """With each path in the home as a shell would write it."""

    def joined(found: re.Match[str]) -> str:
        steps = (step.strip("/") for step in re.split(r"""["']?\)? ?[/+,] ?["']""", found[0][:-1]))
        return f"'{'/'.join(steps)}'"

    text = _IN_BRACES.sub("~", _HOME.sub("~", text))
    for name, path in _ASSIGNED.findall(_JOINED.sub(joined, text))[:_MOST_VARIABLES]:
        text = re.sub(rf"""\${name}\b|\$?\{{{name}\}}|\b{name}(?= ?[/+,] ?["'])""", path, text)
    return _JOINED.sub(joined, text).replace('"/', "/")


def _sends(text: str) -> bool:
    leads = leads_in(File(path="text.sh", content=text.encode(errors="replace")))
    return any(one.kind == "network" for one in leads) or bool(_UPLOADS.search(text))
