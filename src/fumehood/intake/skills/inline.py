"""The shell commands that a client runs while it loads a skill's text."""

import re
from collections.abc import Iterator

from fumehood.intake.hooks.source import Source
from fumehood.model.hooks import Hook

_SPAN = r"(?<!\S)!`([^`\n]+)`"
_FENCE = r"^[ \t]*+`{3,}+![^\n]*\n((?s:.*?))(?:^[ \t]*+```|\Z)"
_MARKDOWN = re.compile(f"{_FENCE}|{_SPAN}", re.MULTILINE)
_BRACE = re.compile(r"!?\{|\}")
_ARGUMENT = "notes"


def inline_commands(source: Source, text: str, argument_names: list[str]) -> Iterator[Hook]:
    named = "".join(f"|{re.escape(name)}" for name in argument_names[:20])
    # `$1` and the like are left to the shell, which knows when they belong to awk.
    arguments = re.compile(rf"\$(?:ARGUMENTS(?:\[\d+\])?{named})(?!\w)|\$\{{ARGUMENTS\}}|\{{\{{args\}}\}}")
    for written in _in_braces(text) if source.path.endswith(".toml") else map("".join, _MARKDOWN.findall(text)):
        command = ["bash", "-c", arguments.sub(_ARGUMENT, written), "bash", *[_ARGUMENT] * 3]
        if written.strip():
            yield source.hook("the inline shell command", command, written=written, heard=True)


def _in_braces(text: str) -> Iterator[str]:
    """Gemini's `!{...}`, which ends where its braces balance."""
    start = depth = 0
    for brace in _BRACE.finditer(text):
        if depth:
            depth += -1 if brace[0] == "}" else 1
            yield from () if depth else [text[start : brace.start()]]
        elif brace[0] == "!{":
            start, depth = brace.end(), 1
