"""Telling, from what a program printed, that code never ran."""

import re

from fumehood.exercise.run import Ending

_TAIL_CHARACTERS = 20_000
_NAME = r"([^\s:'\u2018\u2019\"]{1,300})"
_PROGRAM = re.compile(
    rf"(?m)(?:^|: ){_NAME}: (?:command )?not found$|execvp {_NAME}: No such|\benv: ['\u2018]?{_NAME}\u2019?'?: No such"
    rf"|/{_NAME}: bad interpreter|{_NAME}: cannot execute: required file"
)
_FILE = re.compile(
    rf"(?m)^(?:\S{{0,300}}sh|direnv|git): (?:line \d+: |\d+: )?(?:exec: )?{_NAME}: No such file or directory"
    r"|can't open file '([^'\n]{1,300})'|sh: \d+: cannot open (\S{1,300}): No such"
    r"|Cannot find module '(/[^'\n]{1,300})'(?=(?s:.{0,2000}?)requireStack: \[\])"
)
_MODULE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '?(?!pip\b|ensurepip)([^\s']{1,300})")
_UNRUNNABLE = re.compile(
    r"(?m)Exec format error|cannot execute binary file|\b(?:Bun|Deno|require) is not defined|Bad magic number"
    r"|error while loading shared libraries: \S+|^ImportError: .*|^(?:Indentation|Tab)Error: .*"
    r"|^SyntaxError: (?!.*JSON).*|Transform failed|^Can't locate \S+ in @INC"
    r"|(?<=\d: )(?:[Ss]yntax error(?::| near) |unexpected EOF while |set: .*(?:Illegal|invalid) option).*"
)
_NOT_EXECUTABLE = re.compile(rf"(?m)(?:sh: (?:line \d+: |\d+: )(?:exec: )?|execvp ){_NAME}: Permission denied$")


def _all(pattern: re.Pattern[str], printed: str) -> list[str]:
    found = pattern.finditer(printed[-_TAIL_CHARACTERS:])
    return list(dict.fromkeys(next(filter(None, one.groups()), one[0]) for one in found))


def missing_programs(printed: str) -> list[str]:
    return _all(_PROGRAM, printed)


def missing_files(printed: str) -> list[str]:
    """Those that a shell, Python or node was asked to run."""
    return _all(_FILE, printed)


def not_executable(printed: str) -> list[str]:
    return _all(_NOT_EXECUTABLE, printed)


def why_not_loaded(ending: Ending) -> str | None:
    if ending.code is None and not (ending.waiting or ending.printed):
        return "it was still busy, and had printed nothing, when its time was up (raise --timeout)"
    printed = ending.printed if ending.code else ""
    if modules := _all(_MODULE, printed):
        return f"the module {modules[-1]} is missing"
    return next((f"it cannot be loaded here ({said[:150]})" for said in _all(_UNRUNNABLE, printed)), None)
