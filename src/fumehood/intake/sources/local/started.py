"""The scripts that a command plainly starts, as opposed to the files that it only names."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from fumehood.intake.ecosystems.launch import program_name
from fumehood.intake.parts.configs.command_line import is_runner, read_launch
from fumehood.syntax.data import items, strings, table
from fumehood.syntax.shell.commands import command_texts, inline_script

_SDK_COMMANDS = ("mcp", "fastmcp")
_LEADING_WORDS = 40
_BEFORE_A_PROGRAM = re.compile(r"\w+=.*|exec|env|source|\.|nohup|then|else|do")


def started_scripts(words: Sequence[str]) -> Iterator[str]:
    """One launcher may start another, as in `npx tsx server.ts` and `uv run mcp run server.py`."""
    for at, word in enumerate(words[:_LEADING_WORDS]):
        if program_name(word) in _SDK_COMMANDS and list(words[at + 1 : at + 2]) in (["run"], ["dev"]):
            yield from [found[1] for one in words[at + 2 :] if (found := re.fullmatch(r"(.+\.py)(?::\w+)?", one))][:1]
        if (script := inline_script(program_name(word), words[at + 1 : at + 3])) is not None:
            yield from hook_scripts(script)
        elif at == 0 or is_runner(word):
            launch = read_launch(words[at:])
            yield from [launch.words[launch.script]] if launch.script is not None else []


def hook_scripts(section: object) -> Iterator[str]:
    """Those of each command in a section of hooks."""
    if isinstance(section, str):
        for command in command_texts(section, also_at="&"):
            with suppress(ValueError):
                words = shlex.split(command)
                start = next((at for at, word in enumerate(words) if not _BEFORE_A_PROGRAM.fullmatch(word)), 0)
                yield from started_scripts(words[start:])
        return
    entry = table(section)
    yield from started_scripts(strings(section) or strings([entry.get("command"), *items(entry.get("args"))]))
    for one in (*(one for one in items(section) if not isinstance(one, str)), *entry.values()):
        yield from hook_scripts(one) if one is not entry.get("args") else ()
