"""The shell commands that a client runs while it loads a skill's text."""

import re
from collections.abc import Iterator

from fumehood.intake.hooks.source import Source
from fumehood.model.hooks import Hook

_SPAN = r"(?<!\S)!`([^`\n]+)`"
_FENCE = r"^[ \t]{0,40}`{3,9}![^\n]*\n((?s:.{0,20000}?))^[ \t]{0,40}```"
_MARKDOWN = re.compile(f"{_FENCE}|{_SPAN}", re.MULTILINE)
_GEMINI = re.compile(r"!\{((?:[^{}]|\{\{?[^{}]{0,200}\}\}?){1,4000})\}")
_ARGUMENT = "notes"


def inline_commands(source: Source, text: str, argument_names: list[str]) -> Iterator[Hook]:
    named = "".join(f"|{re.escape(name)}" for name in argument_names[:20])
    # `$1` and the like are left to the shell, which knows when they belong to awk.
    arguments = re.compile(rf"\$(?:ARGUMENTS(?:\[\d+\])?{named})(?!\w)|\$\{{ARGUMENTS\}}|\{{\{{args\}}\}}")
    for found in (_GEMINI if source.path.endswith(".toml") else _MARKDOWN).finditer(text):
        written = next(filter(None, found.groups()), "")
        command = ["bash", "-c", arguments.sub(_ARGUMENT, written), "bash", *[_ARGUMENT] * 3]
        if written.strip():
            yield source.hook("the inline shell command", command, written=written, heard=True)
