"""Files of variables, one assignment a line."""

import re
from collections.abc import Iterator

_ASSIGNMENT = re.compile(
    r"^\ufeff?[ \t]*(?P<comment>#[# \t]*)?(?:(?:export|set|declare -x|readonly|local)[ \t]+)?"
    r"(?P<name>[\w.-]+)(?:[ \t]*=|:(?=[ \t]))(?P<gap>[ \t]*)",
    re.MULTILINE,
)
QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"(?![^\s;#&])|'([^']*)'(?![^\s;#&])""", re.DOTALL)
_LINE = re.compile(r"[^\r\n]*")
_COMMENT = re.compile(r"(?:^|[ \t])#(?: |$)|[ \t]#")
_SHELL_WORD = re.compile(r"(?:[^\s;&|\\]|\\.)*")
_MORE_THAN_A_VALUE = re.compile(r"; |&&|\s(?:[|&>]|--?[a-z]|[.~]?/\w|\w+=)")


def parse_dotenv(text: str) -> dict[str, str]:
    uncommented = re.sub(r"(?m)^[ \t]*#.*", "", text.replace("\0", ""))
    return {name: uncommented[start:end] for name, start, end in assignments(uncommented)}


def assignments(text: str, *, shell: bool = False) -> Iterator[tuple[str, int, int]]:
    """Each name, with where its value starts and ends. Those that are commented out count too."""
    at = 0
    while match := _ASSIGNMENT.search(text, at):
        start = match.end()
        line = _match(_LINE, text, start)
        quoted = QUOTED.match(text, start, start + len(line) if match["comment"] else len(text))
        if quoted:
            start, at = quoted.span(quoted.lastindex or 0)
        else:
            line = line[: comment.start()] if (comment := _COMMENT.search(line)) else line
            if "$(" not in line and "`" not in line and (shell or _MORE_THAN_A_VALUE.search(line)):
                # In a shell, whatever follows the first word is a command.
                line = "" if shell and match["gap"] else _match(_SHELL_WORD, line, 0)
            start, at = start + line.startswith(('"', "'")), start + len(line.rstrip())
        yield match["name"], start, at


def _match(pattern: re.Pattern[str], text: str, start: int) -> str:
    return match[0] if (match := pattern.match(text, start)) else ""
