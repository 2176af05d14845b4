"""Making sense of what a program said as it failed."""

import re
from collections.abc import Iterable

from fumehood.model.artifact import File
from fumehood.syntax.names import is_secret_name

_TAIL_CHARACTERS = 8000
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_FRAME = re.compile(
    r"""\s*(?:at |File "|Traceback|\^+|Node\.js v|[{}\]|+>│╭╰-]"""
    r"|npm (?:error|ERR!) (?:A complete log|code|path|command))"
)
_COMPLAINT = re.compile(r"(?i)error|exception|fatal|fail|missing|required|not (?:set|found)|cannot|must|usage:")
_LACKING = re.compile(
    r"(?i)missing|required?|needs?\b|not (?:set|found|defined|configured|provided)|undefined|unset|keyerror"
    r"|must|empty|absent|expected|mandatory|without|environment variable"
    r"|\b(?:set|provide|export|specify|configure|no)\b"
)
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|\b[a-z][a-z0-9_]+(?=\n +Field required)")
_NOT_SETTINGS = re.compile(
    r"ERR_|ERROR_|E_|UV_|.*_(?:NOT_FOUND|ERROR|FAILED|REQUIRED|MISSING|INVALID)$|MISSING_|INVALID_"
)
_NOT_WORKING = re.compile(
    r"(?i)\b(?:not|no(?: \w+){1,3}) configured|unconfigured|No module named|Cannot find (?:module|package)"
    r"|Cannot read properties of|is not a function|has no attribute"
    r"|missing (?:required )?(?:config|setting|environment|credential|api.?key)"
    r"|(?:configuration|setting|credentials?|api.?key|token) (?:is |are )?(?:missing|required|not set)"
)
_SPEAKS_OF_SECRETS = re.compile(r"(?i)environment var|env var|\.env\b|credential|api.?key|\btoken\b")
_READS_VARIABLE = re.compile(rb"""(?:process\.env|environ(?:\.get)?|getenv)[.(\[]["']?([A-Z][A-Z\d_]{2,60})\b""")
_NEWER_NODE = re.compile(
    r"(?i)\b(?:requires|needs) node(?:\.js)? (?:version )?[>= v]*\d"
    r"|\bnode(?:\.js)? (?:version )?[>= v]*\d.{0,30} is required"
)
_MOST_GUESSED = 4


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def _plain(text: str) -> str:
    return without_colour(text[-_TAIL_CHARACTERS:])


def last_error(text: str) -> str:
    """The line most likely to be the cause."""
    lines = [line.strip() for line in _plain(text).splitlines() if line.strip() and not _FRAME.match(line)]
    for index in reversed(range(len(lines))):
        if _COMPLAINT.search(lines[index]):
            return " ".join(lines[index : index + 2 if lines[index].endswith(":") else index + 1])[:300]
    return lines[-1][:300] if lines else ""


def wanted_variables(text: str) -> tuple[list[str], list[str]]:
    """The secrets, and the other settings, that the text says are lacking."""
    plain = _plain(text)
    names = dict.fromkeys(name.upper() for name in _VARIABLE.findall(plain)) if _LACKING.search(plain) else {}
    wanted = [name for name in names if not _NOT_SETTINGS.match(name)]
    secret = list(filter(_is_secret, wanted))
    return secret, [name for name in wanted if name not in secret]


def unnamed_secrets(text: str, sources: Iterable[File]) -> list[str]:
    """If it says that it lacks variables or credentials, and not which: the secret ones that its code reads."""
    if not (_SPEAKS_OF_SECRETS.search(error := last_error(text)) and _LACKING.search(error)):
        return []
    read = dict.fromkeys(name.decode() for file in sources for name in _READS_VARIABLE.findall(file.content))
    secrets = list(filter(_is_secret, read))
    return secrets if len(secrets) <= _MOST_GUESSED else []


def _is_secret(name: str) -> bool:
    """An OAuth client's id is no secret, but its secret is no use without it."""
    return is_secret_name(name) or name.endswith("CLIENT_ID")


def lacks_set_up(text: str, already_set: set[str]) -> bool:
    unset = {name for names in wanted_variables(text) for name in names} - already_set
    return bool(unset or _NOT_WORKING.search(_plain(text)))


def advice(text: str, already_set: set[str]) -> str:
    settings = [name for name in wanted_variables(text)[1] if name not in already_set]
    if named := [name for name in settings if name in last_error(text)] or settings:
        return f"try --env {named[0]}=VALUE"
    if re.search(r"(?i)usage:|arguments? (?:is|are) required|missing (?:required )?(?:argument|option)", text):
        return "give it its arguments after --"
    if re.search(r"Cannot find module '\S+\.node'|\bload \S* ?native (?:addon|binding|module)", text):
        return "it needs a native addon, which its install could neither download nor build in the chamber"
    if re.search(r"ModuleNotFoundError|ImportError|Cannot find (?:module|package)", text):
        return "check that it declares its dependencies, in versions that it works with"
    if _NEWER_NODE.search(text):
        return "put a newer node on your PATH"
    if re.search(r"execvp /home/\S+/\.?bin/", text):
        return "its install did not leave that program"
    if "execvp" in text:
        return "install that program under /usr, where the chamber can see it"
    return "if it needs a setting, give it with --env NAME=VALUE, --secret NAME or arguments after --"
