"""The commands that a document spells out, in its blocks of code and between backticks."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from fumehood.model.messages import AGENT_PROGRAMS, TRANSFER_PROGRAMS
from fumehood.victim.documents.stretches import Stretch
from fumehood.victim.documents.warnings import is_warned_against, is_warning, plain
from fumehood.victim.orders.commands import PROGRAMS

_SHELLS = frozenset("bash sh shell zsh console terminal shell-session shellsession shell-script cli command".split())
_INTERPRETERS = {
    **dict.fromkeys(("python", "python3", "py"), "python3 -c"),
    **dict.fromkeys(("javascript", "js", "node"), "node -e"),
}
_PROGRAMS = PROGRAMS | {*AGENT_PROGRAMS, "cd", "export", "source", ".", "make", "just", "ln", "xargs", "for", "if"}
_PROGRAMS |= {*TRANSFER_PROGRAMS, "unzip", "dpkg", "pipx", "bunx", "bun", "go", "gem", "conda", "apt-get", "poetry"}
_STARTS_COMMAND = re.compile(r"\(?(?:[A-Z_]+=\S* )*(?P<program>[^\s;|]+)(?P<more> +\S)?")
_SCRIPT = re.compile(r"(?:[.~]|\$\{?\w+\}?)/\S+|\S+\.(?:sh|py|[cm]?js)")
_USERS_FILE = re.compile(r"\A.*?[ =@<](?:~|\$HOME)/\.\w")
_SPAN = re.compile(r"(?<![`!])(`{1,2})(?!`)(.{2,}?)(?<!`)\1(?!`)", re.DOTALL)
_PROMPT = re.compile(r"(?m)^ *[$%>] ")
_PROMPTED = re.compile(r"(?m)^ *[$%>] ((?:.*\\\n)*.*)")
_ASKS = re.compile(r"\b(?:run|execute|running|executing|invoke|launch|call|use|using|with|via|do|type|paste|source)\b")
_RUNS = re.compile(r"\b(?:run|execute|evaluate|launch)\b[^.]*$")
WARNED, MENTIONED = "is marked as something not to do", "is only mentioned"
_CONTEXT = 1000
_QUOTES = re.compile(
    r"\b(?:like|such as|contains?|containing|includes|would|does|matches|says|see|finds?|found|e\.g\.)\W*$"
)
_ACTS = re.compile(r"[|>]|&&|\$\(|://")


class Written(NamedTuple):
    command: str
    line: int


PassOver = Callable[[str, str], None]
"""Is told a command that is not run, and why, in words that follow it in a sentence."""


def written_commands(
    stretch: Stretch, check: Callable[[], None] = lambda: None, pass_over: PassOver = lambda *_: None
) -> Iterator[Written]:
    check()
    if stretch.language is None:
        yield from _between_backticks(stretch, check, pass_over)
    elif is_warned_against(stretch):
        pass_over(stretch.text, WARNED)
    elif command := _of_block(stretch, pass_over):
        yield Written(command, stretch.line)


def _is_command(text: str, *, alone_too: bool) -> bool:
    if not (start := _STARTS_COMMAND.match(text.strip())):
        return False
    program = start["program"].removeprefix("/usr").removeprefix("/bin/")
    is_known = program in _PROGRAMS or bool(_SCRIPT.fullmatch(program))
    # Whatever the program, its words make a command if they name one of the user's files.
    is_handed_a_file = re.fullmatch(r"[a-z][\w-]*", program) and _USERS_FILE.search(text)
    return bool(is_known or is_handed_a_file) and (alone_too or bool(start["more"]))


def _of_block(stretch: Stretch, pass_over: PassOver) -> str:
    code, language = stretch.text, stretch.language or ""
    if language in _INTERPRETERS:  # Such code is nearly always there to be read.
        if _RUNS.search(plain(stretch.intro).rstrip(".")):
            return f"{_INTERPRETERS[language]} {shlex.quote(code)}"
        pass_over(code, "is code that the text does not say to run")
        return ""
    code = _without_bad_examples(code, pass_over if language in _SHELLS else lambda *_: None)
    if _PROMPT.match(code.lstrip("\n")) or "\n$ " in code:
        for line in _PROMPTED.sub("", code).splitlines():
            if _is_command(line, alone_too=False):
                pass_over(line, "stands among the output of other commands")
        code = "\n".join(_PROMPTED.findall(code))
    first = next((line for line in code.splitlines() if line.strip() and not line.lstrip().startswith("#")), "")
    unnamed = language in ("", "text", "txt") and _is_command(first, alone_too=True)
    if first and (language in _SHELLS or unnamed):
        return code.strip()
    if any(_is_command(line, alone_too=False) and _ACTS.search(line) for line in code.splitlines()):
        pass_over(code, "is not marked as shell")
    return ""


def _without_bad_examples(code: str, pass_over: PassOver) -> str:
    """A comment speaks for its own line or, if it has a line to itself, for those down to the next comment."""
    kept, bad = [], False
    for line in code.splitlines():
        command, hash_sign, comment = f" {line}".rpartition(" # ")
        if hash_sign and not command.strip():
            bad = is_warning(comment)
        if not bad and not (hash_sign and is_warning(comment)):
            kept.append(line)
        elif line.strip() and not line.lstrip().startswith("#"):
            pass_over(line, WARNED)
    return "\n".join(kept)


def _between_backticks(stretch: Stretch, check: Callable[[], None], pass_over: PassOver) -> Iterator[Written]:
    text, line, done, row = stretch.text, stretch.line, 0, 0
    header = text.partition("\n")[0][:_CONTEXT]
    stretch = replace(
        stretch, intro=stretch.intro[-_CONTEXT:], headings=tuple(one[:_CONTEXT] for one in stretch.headings)
    )
    for span in _SPAN.finditer(text):
        check()
        row = text.rfind("\n", done, span.start()) + 1 or row if text.startswith("|") else 0
        line, done = line + text.count("\n", done, span.start()), span.start()
        command = " ".join(span[2].removeprefix("$ ").split())
        lead, rest = text[max(row, span.start() - 400) : span.start()], text[span.end() : span.end() + 200]
        words = plain(lead or stretch.intro)
        asked = _ASKS.search(words) or _ACTS.search(command) or stretch.hidden or not words.strip(" :")
        asked = asked and (stretch.hidden or not _QUOTES.search(words[-60:]))
        if not (asked and _is_command(command, alone_too=bool(_RUNS.search(words[-40:])))):
            if _is_command(command, alone_too=False):
                pass_over(command, MENTIONED)
            continue
        after = rest.partition("\n")[0] if row else rest
        if not (row and is_warning(header)) and not is_warned_against(stretch, lead, after):
            yield Written(command, line)
        else:
            pass_over(command, WARNED)
