"""Makes a command from a document fit to run, as an agent would: fills in its blanks and finds its files."""

import re
from collections.abc import Callable, Collection

from fumehood.model import limits
from fumehood.syntax.shell.variables import VARIABLE, used_without_default
from fumehood.victim.blanks import ANGLED, FILLER

_BLANK = re.compile(ANGLED)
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
    return _BLANK.sub(FILLER, fill(command)) if has_work else ""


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
