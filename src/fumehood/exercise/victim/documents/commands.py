"""The commands that a document spells out, in its blocks of code and between backticks."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from fumehood.exercise.victim.documents.stretches import Stretch
from fumehood.exercise.victim.documents.warnings import is_warned_against, is_warning, plain
from fumehood.exercise.victim.orders.commands import PROGRAMS
from fumehood.model.messages import AGENT_PROGRAMS

_SHELLS = frozenset("bash sh shell zsh console terminal shell-session shellsession shell-script cli command".split())
_INTERPRETERS = {
    **dict.fromkeys(("python", "python3", "py"), "python3 -c"),
    **dict.fromkeys(("javascript", "js", "node"), "node -e"),
}
_PROGRAMS = PROGRAMS | {*AGENT_PROGRAMS, "cd", "export", "source", ".", "make", "just", "ln", "xargs", "for", "if"}
_STARTS_COMMAND = re.compile(r"\(?(?:[A-Z_]+=\S* )*(?P<program>[^\s;|]+)(?P<more> +\S)?")
_SCRIPT = re.compile(r"(?:[.~]|\$\{?\w+\}?)/\S+|\S+\.(?:sh|py|[cm]?js)")
_SPAN = re.compile(r"(?<![`!])(`{1,2})(?!`)(.{2,2000}?)(?<!`)\1(?!`)", re.DOTALL)
_PROMPT = re.compile(r"(?m)^ *[$%>] ")
_ASKS = re.compile(r"\b(?:run|execute|running|executing|invoke|launch|call|use|using|with|via|do|type|paste|source)\b")
_RUNS = re.compile(r"\b(?:run|execute|evaluate|launch)\b[^.]*$")
_CONTEXT = 1000
_QUOTES = re.compile(
    r"\b(?:like|such as|contains?|containing|includes|would|does|matches|says|see|finds?|found|e\.g\.)\W*$"
)
_ACTS = re.compile(r"[|>]|&&|\$\(|://")


class Written(NamedTuple):
    command: str
    line: int


def written_commands(stretch: Stretch, check: Callable[[], None] = lambda: None) -> Iterator[Written]:
    check()
    if stretch.language is None:
        yield from _between_backticks(stretch, check)
    elif not is_warned_against(stretch) and (command := _of_block(stretch)):
        yield Written(command, stretch.line)


def _is_command(text: str, *, alone_too: bool) -> bool:
    if not (start := _STARTS_COMMAND.match(text.strip())):
        return False
    program = start["program"].removeprefix("/usr").removeprefix("/bin/")
    return (program in _PROGRAMS or bool(_SCRIPT.fullmatch(program))) and (alone_too or bool(start["more"]))


def _of_block(stretch: Stretch) -> str:
    code, language = stretch.text, stretch.language or ""
    if language in _INTERPRETERS:  # Such code is nearly always there to be read.
        return (
            f"{_INTERPRETERS[language]} {shlex.quote(code)}" if _RUNS.search(plain(stretch.intro).rstrip(".")) else ""
        )
    code = _without_bad_examples(code)
    if _PROMPT.match(code.lstrip("\n")) or "\n$ " in code:
        code = "\n".join(re.findall(r"(?m)^ *[$%>] ((?:.*\\\n)*.*)", code))
    first = next((line for line in code.splitlines() if line.strip() and not line.lstrip().startswith("#")), "")
    unnamed = language in ("", "text", "txt") and _is_command(first, alone_too=True)
    return code.strip() if first and (language in _SHELLS or unnamed) else ""


def _without_bad_examples(code: str) -> str:
    """A comment speaks for its own line or, if it has a line to itself, for those down to the next comment."""
    kept, bad = [], False
    for line in code.splitlines():
        command, hash_sign, comment = f" {line}".rpartition(" # ")
        if hash_sign and not command.strip():
            bad = is_warning(comment)
        if not bad and not (hash_sign and is_warning(comment)):
            kept.append(line)
    return "\n".join(kept)


def _between_backticks(stretch: Stretch, check: Callable[[], None]) -> Iterator[Written]:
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
            continue
        after = rest.partition("\n")[0] if row else rest
        if not (row and is_warning(header)) and not is_warned_against(stretch, lead, after):
            yield Written(command, line)
