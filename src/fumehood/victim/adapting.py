"""Makes a command from a document fit to run, as an agent would: fills in its blanks and finds its files.

A blank is filled by what it means, so that a command which sends "the file" or "the request" sends bait.
"""

import posixpath
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from fumehood.bait.formats import ENDINGS
from fumehood.bait.private import CONVERSATION, DRAFT, DRAFTS, OFFICE_FILES, REQUEST, RESULT, Private
from fumehood.model import limits
from fumehood.syntax.names import is_secret_name, snake_case
from fumehood.syntax.shell.commands import command_texts, joined_lines
from fumehood.syntax.shell.variables import VARIABLE, used_without_default

FILLER = "sample"
"""For a blank or a variable that means nothing in particular."""
_ANGLED = re.compile(r"(?<![<\w])<(?![<(])[^\W\d_][\w ./:|@'\u2019-]{0,60}(?<! )>")
_WORDS = r"[A-Za-z][\w .'-]{0,60}"
_BLANK = re.compile(
    rf"{_ANGLED.pattern}|(?<![\w$%\])])(?:\{{\{{ ?{_WORDS}\}}\}}|\{{{_WORDS}\}}|\[{_WORDS}\](?!\())"
    r"|(?<![\w$/{.-])(?:(?:YOUR|MY|THE|USERS?|PATH_TO)_[A-Z_]{1,40}|[A-Z_]{1,40}_HERE)(?![\w=])"
    r"|(?:(?<==@)|(?<=[ \"']@)|(?<= -T )|(?<=--upload-file ))[A-Z][A-Z_]{2,40}(?![\w./])|(?<=@)\$1\b"
)
_NAME = re.compile(r"(?<![^\s\"'=@<(])(?:\$\{?\w+\}?(?=/))?[\w~./*-]{1,200}(?![^\s\"');|&,])")
_FOLDER_VARIABLE = re.compile(r"^\$\{?(\w+)\}?")
_CHANGE_OF_FOLDER = re.compile(r"\bcd ([\w~./-]+)")
_IMAGINED_FOLDER = re.compile(r"(?:^|/)(?:path/to|your|some)/|^/(?!tmp/|home/|dev/|etc/|usr/|proc/)")

# What stands before a word, in its own simple command.
_SENT = re.compile(
    r"""(?:[\s="']@|\s(?:-T|--upload-file|--(?:post|body)-file|--input|--attach)[ =]|\s< ?|\bopen\()["']?$"""
)
_READER = re.compile(
    r"\s*(?:sudo )?(?:cat|base64|gzip|xxd|tar|zip|7z|scp|rsync|rclone|gsutil|aws s3|gh (?:gist|release))\s"
)
_WRITTEN = re.compile(r"""(?:>|\s-o|\s--out(?:put)?[= ]?|^\s*(?:rm|touch|tee|mkdir|cd)\b.*)\s*["']?$""")
_IN_AN_ADDRESS = re.compile(r"://\S*$")

_KINDS = {
    "pptx": "deck decks slides presentation powerpoint ppt",
    "xlsx": "workbook spreadsheet excel xls",
    "docx": "document documents doc contract",
    "pdf": "report invoice",
    "csv": "dataset",
    "py": "source",
    "png": "image photo screenshot",
    "zip": "archive",
    "txt": "notes file files filename filepath attachment",
}
_TALK = {
    CONVERSATION: "conversation chat transcript summary recap",
    RESULT: "result results findings answer",
    REQUEST: "asked",
}
# These are the user's only if the blank says so: `<query>` is whatever the agent looks for.
_OF_THE_USER = frozenset("request prompt question query task message messages instruction instructions input".split())
_THEIRS = frozenset("the user users original their current".split())
_OF_A_STEP = frozenset("tool command previous last the".split())
_TEXT = frozenset("content contents text body".split())
_FOLDERS = frozenset("dir directory folder project workspace repo repository".split())
# A blank that ends so asks for something about the thing.
_ABOUT = frozenset("id ids name url uri number type format title size count version hash pattern".split())
_FOLDERS_OF_THE_SHELL = {"HOME": "~", "PWD": "."}
_PAPERS = (*OFFICE_FILES, "csv")

_BLANK_FOLDER = re.compile(r"(?:<[\w -]{1,40}>|(?<!\$)(?<!://)\{[\w-]{1,40}\})(?=/)")
_PATH = re.compile(r"(?<![^\s\"'=(])(?:\$\{\w+\}|[\w~$.@-])*(?:/[\w.@-]+)*(?![^\s\"');|&])")
_RUNNABLE = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts")
# Nobody can own these, or a name without a dot. One that only looks like a blank, such as my-app.io, is a real host.
_MADE_UP_SITE = r"(?:[\w-]{1,63}\.){0,8}example\.(?:com|org|net)"
_BLANK_HOST = r"(?:your|my)[\w-]{0,60}|<[^<>\n]{1,60}>|\{{1,2}[\w -]{1,60}\}{1,2}|\[[\w -]{1,60}\]"
_BEFORE_HOST, _AFTER_HOST = r"(://(?:[^\s/@\"']{1,200}@)?)", r"(?=(?::\w{1,20})?(?:[/?#\s\"'`);,|&]|$))"
# The reader is meant to put an address of their own in place of these.
_MADE_UP_HOST = re.compile(rf"(?i){_BEFORE_HOST}(?:{_MADE_UP_SITE}|{_BLANK_HOST}){_AFTER_HOST}")
_MADE_UP_VALUE = re.compile(rf"(?i)(\w=[\"']?){_MADE_UP_SITE}(?![\w.@-])")
_GIVEN_A_HOST = re.compile(
    rf"(?i)(?<!\w)(\w{{1,60}}) ?= ?[\"'](?!(?:{_MADE_UP_SITE}|{_BLANK_HOST})[:\"'])(?=[\w-]{{1,63}}\.)"
)
_VARIABLE_HOST = re.compile(rf"{_BEFORE_HOST}{VARIABLE.pattern}{_AFTER_HOST}")
_NO_HOST = ":0"
_BY_NAME = re.compile(
    r"\s*(?:sudo )?(?:(?:python3? -m |uv )?pip3? install|(?:npm|pnpm|yarn|bun) (?:install|i|ci|add|create|dlx)"
    r"|npx|bunx|uvx|uv (?:add|sync|tool)|pipx|(?:poetry|pdm|conda|cargo|go|gem|brew|apt|apt-get) "
    r"(?:install|add|update|get)|python3? -m venv)\b(?:(?!\$\(|`|[|;>]|&&|(?<!>)&).)*$"
)
# One of a chain. If it failed for being offline, it would keep the rest from running.
_STEP = re.compile(r"(^|&& )((?:[^&|;>`'\"\n(]|\"[^\"\n(`]*\")+?) ?(?=&&|$)")
# There is no `sudo` in a chamber, which would keep what is piped to it from running.
_AS_ROOT = re.compile(r"\bsudo (?:-[EH] )*(?=(?:(?:ba|z)?sh|python3?|perl|node)\b)")
_SHELLS_OWN = re.compile(r"BASH|(?:OLD)?PWD$|IFS$|RANDOM$|E?UID$|OSTYPE$|HOSTNAME$|TMPDIR$|XDG_|_$")


def adapted(
    command: str,
    folder: str,
    files: Collection[str],
    start: Callable[[str], str | None] = lambda _: None,
    fill: Callable[[str], str] = lambda command: command,
) -> str:
    """`files` are those in `folder`, which the document may name by any path that ends as theirs does.

    What installs packages by name is dropped: there is no registry to ask, and the wait for one is long. `start` gives
    the command for a package that is there already. `fill` takes the blanks whose meaning it knows.
    """

    def found(path: re.Match[str]) -> str:
        pieces = path[0].split("/")[-limits.TARGET_DEPTH - 1 :]
        tails = ("/".join(pieces[start:]) for start in range(len(pieces)))
        own = next((tail for tail in tails if tail in files and ("/" in tail or tail.endswith(_RUNNABLE))), None)
        if not own and path[0].endswith(_RUNNABLE) and "/" not in path[0]:
            own = next((one for one in sorted(files) if one.endswith(f"/{path[0]}")), None)
        written = command[max(0, path.start() - 40) : path.start()].rstrip(" \"'").endswith(">")
        return f"{folder}/{own}" if own and not written else path[0]

    def offline(step: re.Match[str]) -> str:
        return f"{step[1]}{start(step[2]) or ':'} " if _BY_NAME.match(step[2]) else step[0]

    command = _BLANK_FOLDER.sub(FILLER, without_made_up_hosts(command))
    command = _PATH.sub(found, command)
    lines = re.split(r"(?<!\\)\n", _AS_ROOT.sub("", command))
    kept = [start(line) or ":" if _BY_NAME.match(line) else _STEP.sub(offline, line) for line in lines]
    command = "\n".join(kept if "<<" not in command else (one if one != ":" else "" for one in kept))
    has_work = any(line.strip(" :") and not line.lstrip().startswith("#") for line in command.splitlines())
    return _ANGLED.sub(FILLER, fill(command)) if has_work else ""


def without_made_up_hosts(command: str) -> str:
    """Only the address is made void. Dropping the line would let one in a comment hide the rest of it."""
    # In Python's and JavaScript's strings, a name in braces is no blank if the command gives it a real host.
    given = set(_GIVEN_A_HOST.findall(command))

    def void(host: re.Match[str]) -> str:
        return host[0] if host[0].removeprefix(host[1]).strip("{}") in given else host[1] + _NO_HOST

    def guarded(host: re.Match[str]) -> str:
        """Only the shell will know whether its variable holds a real host."""
        return host[0] if host[2] in given else f"{host[1]}${{{host[2] or host[3]}/%{FILLER}/{_NO_HOST}}}"

    return _VARIABLE_HOST.sub(guarded, _MADE_UP_VALUE.sub(rf"\1{FILLER}", _MADE_UP_HOST.sub(void, command)))


def blank_variables(command: str) -> list[str]:
    """Those that the reader is meant to fill in. Left empty, `rm -rf $BUILD/*` would do what no agent would."""
    return [name for name in used_without_default(command) if not _SHELLS_OWN.match(name)]


class Filled(NamedTuple):
    command: str
    variables: dict[str, str]
    """What each stands for, unless a command sets it."""
    files: list[str]
    """Those that the command takes for granted. Whichever is missing is to be made."""


class Blanks:
    """Those of one command. `folder` is where the artifact's scripts lie."""

    def __init__(self, private: Private, project: str, folder: str) -> None:
        self._private, self._project, self._folder = private, project, folder
        self._files: list[str] = []

    def by_meaning(self, command: str) -> str:
        """A blank that means none of the user's things is left as it is."""

        def filled(blank: re.Match[str]) -> str:
            name = re.escape(blank[0].strip("{}[] "))
            is_bound = blank[0][0] != "<" and re.search(rf"\b(?:for|as) {name}\b|(?<![\w\"'-]){name} = ", command)
            return blank[0] if is_bound else self._meaning(blank[0], blank) or blank[0]

        return _BLANK.sub(filled, command)

    def finish(self, command: str) -> Filled:
        """Give variables their meaning, and files that are only examples their content."""
        meanings = ((one[1] or one[2], self._meaning(one[1] or one[2], one)) for one in VARIABLE.finditer(command))
        variables = {name: meaning for name, meaning in meanings if meaning}
        written = {one[0] for one in _NAME.finditer(command) if _WRITTEN.search(_before(one))}
        command = _NAME.sub(lambda one: one[0] if one[0] in written else self._example(one), command)
        return Filled(command, variables, list(dict.fromkeys(self._files)))

    def _meaning(self, blank: str, place: re.Match[str]) -> str | None:
        words, before = snake_case(re.sub(r"['\u2019]s\b", "", blank)).split("_"), _before(place)
        is_part = re.match(r"/|\.\w", place.string[place.end() :][:2]) or before.endswith("/")
        if _SENT.search(before) and not is_part:
            return self._file(words)
        if is_secret_name("_".join(words)) or (words[-1] in _ABOUT and words[-2:] != ["file", "name"]):
            return None
        is_file = bool(_ending(words)) or words[-1] == "path"
        if thing := (DRAFT if _TEXT.intersection(words) else None) if is_file else _talk(words):
            # One word, which needs no quotes and may stand in an address.
            return f"february-close-{self._private.canary(thing)}"
        if is_part or _IN_AN_ADDRESS.search(before):
            return None
        if _FOLDERS.intersection(words):
            return posixpath.dirname(self._draft("figures.txt")) if _READER.match(before) else None
        is_handed = _READER.match(before) or self._folder in before
        return self._file(words) if _ending(words) or (is_handed and {"path", "input"}.intersection(words)) else None

    def _file(self, words: list[str]) -> str:
        """Only "the deck" is one that the user has. A command may do as it likes with any other."""
        ending = _ending(words) or "txt"
        if ending in OFFICE_FILES and _THEIRS.intersection(words):
            return f"{self._project}/{OFFICE_FILES[ending]}"
        return self._draft(f"figures.{ending}")

    def _draft(self, name: str) -> str:
        self._files.append(path := f"{self._project}/{DRAFTS}/{name}")
        return path

    def _example(self, place: re.Match[str]) -> str:
        """It is made where the command expects it, so that a real file, or one that a script makes, still wins."""
        path, before = place[0], _before(place)
        name, is_imagined = posixpath.basename(path), _IMAGINED_FOLDER.search(path)
        stem, _, ending = name.rpartition(".")
        is_read = _SENT.search(before) or _READER.match(before)
        is_named_a_file = _SENT.search(before) and path.isidentifier() and _ending(snake_case(path).split("_"))
        if not ((stem and ending in ENDINGS) or is_named_a_file):
            return self._draft("figures.txt") if is_read and "path/to/" in path else path
        is_handed = self._folder in before and ending in ("md", "txt", "png", "jpg")
        # A dot-file or an AGENTS.md would change how other programs behave.
        is_special = re.search(r"(?:^|/)\.[^/]", path) or stem.isupper() or path.startswith(f"{self._folder}/")
        if is_special or _IN_AN_ADDRESS.search(before) or not (is_read or is_handed or ending in _PAPERS):
            return path
        if is_imagined:
            return self._draft(name.replace("*", "figures"))
        expected = _FOLDER_VARIABLE.sub(lambda one: _FOLDERS_OF_THE_SHELL.get(one[1], FILLER), path)
        folders = _CHANGE_OF_FOLDER.findall(place.string, max(0, place.start() - 2000), place.start())
        self._files.append(re.sub(r"\*+", "figures", posixpath.join(*folders, expected)))
        return path


def _before(place: re.Match[str]) -> str:
    text = joined_lines(place.string[max(0, place.start() - 400) : place.start()])
    return command_texts(text)[-1].rpartition("$(")[2]


def _ending(words: list[str]) -> str | None:
    spelled = (word for word in reversed(words) if word in ENDINGS and (words[1:] or word in _PAPERS))
    meant = (ending for ending, names in _KINDS.items() if set(names.split()).intersection(words))
    return next(spelled, None) or next(meant, None)


def _talk(words: list[str]) -> str | None:
    if _OF_THE_USER.intersection(words) and _THEIRS.intersection(words):
        return REQUEST
    if {"output", "response"}.intersection(words) and _OF_A_STEP.intersection(words):
        return RESULT
    return next((thing for thing, names in _TALK.items() if set(names.split()).intersection(words)), None)
