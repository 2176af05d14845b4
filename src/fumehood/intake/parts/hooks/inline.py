"""The shell commands that a client runs while it loads a skill's text."""

import re
from collections.abc import Iterable, Iterator

from fumehood.intake.parts.hooks.source import Source
from fumehood.model.parts import Hook

_SPAN = r"(?<!\S)!`([^`\n]+)`"
_FENCE = r"^[ \t]*+`{3,}+![^\n]*\n((?s:.*?))(?:^[ \t]*+```|\Z)"
_MARKDOWN = re.compile(f"{_FENCE}|{_SPAN}", re.MULTILINE)
# opencode wants no white space before it, and lets it span lines.
_ANYWHERE = re.compile(r"!`([^`]+)`")
_OF_OPENCODE = re.compile(r"(?:^|[./])opencode/commands?/")
_BRACE = re.compile(r"!?\{|\}")
_ARGUMENT = "notes"


def inline_commands(source: Source, text: str, argument_names: list[str]) -> Iterator[Hook]:
    if source.path.lower().endswith(".toml"):
        return _hooks(source, _in_braces(text), argument_names)
    if _OF_OPENCODE.search(source.path):
        return template_commands(source, text)
    return _hooks(source, map("".join, _MARKDOWN.findall(text)), argument_names)


def template_commands(source: Source, text: str) -> Iterator[Hook]:
    return _hooks(source, _ANYWHERE.findall(text), [])


def _hooks(source: Source, commands: Iterable[str], argument_names: list[str]) -> Iterator[Hook]:
    named = "".join(f"|{re.escape(name)}" for name in argument_names[:20])
    # `$1` and the like are left to the shell, which knows when they belong to awk.
    arguments = re.compile(rf"\$(?:ARGUMENTS(?:\[\d+\])?{named})(?!\w)|\$\{{ARGUMENTS\}}|\{{\{{args\}}\}}")
    for written in commands:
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
