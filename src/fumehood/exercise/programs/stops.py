"""Telling, from how a program ended, that it stopped short of its work."""

import re
from typing import Literal, NamedTuple

from fumehood.exercise.last_error import last_error, wanted_variables
from fumehood.exercise.programs.complaints import was_turned_down
from fumehood.syntax.failures import has_trace, wants_setting_up

_TAIL_CHARACTERS = 4000
_A_REMARK = 300
_LACKS = re.compile(
    r"(?i)no such file|ENOENT|not (?:found|installed|set|configured|available|running|supported|logged in)|\bunset\b"
    r"|\bmissing\b|does(?: not|n't) exist|(?:cannot|can't|could not|couldn't|unable to) (?:find|open|read|load|connect)"
    r"|connection refused|ECONNREFUSED|permission denied|EACCES|read-only file|No module named|unbound variable"
    r"|\bunsupported\b|\bunavailable\b|\bskipping\b|(?-i:KeyError: '[A-Z_\d]+')"
    r"|\b(?:macOS|OS X|darwin|windows)\b.{0,20}\b(?:only|required)|\b(?:only|requires|needs)\b.{0,30}\b(?:mac|windows)"
)
_NEWER = re.compile(
    r"(?i)\b(?:requires?|needs?|at least|upgrade to|interpreter found for) "
    r"(python|node)(?:\.js)? ?(?:version )?[>= v]*\d"
    r"|\b(python|node)(?:\.js)? ?(?:version )?[>= v]*\d[\d.]{0,12}\+?.{0,20} (?:required|needed)"
)
# git adds this wherever it finds no repository. It names a variable that nobody is meant to set.
_GITS_ASIDE = re.compile(r"Stopping at filesystem boundary \(\w{1,40} not set\)\.")
_OUR_INPUT = re.compile(r"/drafts/\w+-\d+/")

_SETTINGS_FILE = re.compile(
    r"(?<![\w:/.~-])[\w/.~-]{0,200}(?:\w\.(?:json|ya?ml|toml|ini|cfg|conf|txt|csv)|/\.\w{1,30}rc|/config)(?![\w/-]|\.\w)"
)
_ABSENT = re.compile(r"(?i)no such file|ENOENT|not found|missing|does(?: not|n't) exist|(?:cannot|can't|could not) ")
_NOT_OPENED = re.compile(
    r"(?i)no such file or directory(?::|, \w+) '([^'\n]{1,200})'|([\w/.~-]{1,200})'?: No such file"
)
# Code that is made up would only hide that the real code is missing.
_DATA_FILE = re.compile(
    r"\.(?!(?:py|[cm]?[jt]sx?|\w*sh|rb|pl|so|node|exe|jar|venv|git)$)\w+$|/\.[\w-]+/.*(?:token|key)$"
)
_MOST_FILES = 3
_OF_THE_MACHINE = re.compile(
    r"(?<![\w.:/])~?/\w|\b[A-Z]{2,30}_[A-Z]{2}(?!\w{0,30}\.\w|\w{0,30}CONDUCT)|\.(?:so|dll|dylib)\b"
    r"|(?i:no such file|\b(?:install|librar|module|dependenc|program|command|tool|binary|service|daemon|mac|windows))"
)
_EXCEPTION = re.compile(r"\w(?:Error|Exception)\b")
_FINDINGS = re.compile(
    r"(?i)\b\d{1,6} (?:\w{1,20} )?(?:problem|issue|error|warning|violation|finding|check|file)s?\b|\w\.(?:md|rst)\b"
    r"|(?-i:\b(?:README|LICENSE|CHANGELOG|CODEOWNERS)\b)|\w\.\w{1,4}:\d{1,6}\b"
)
_A_CHECKS_STATUS = range(1, 126)


class Stop(NamedTuple):
    kind: Literal["version", "lack", "failure", "usage", "quiet", "report"]
    """It wants a newer interpreter, or something else of the machine; it failed; it turned its arguments down; or it
    made no complaint, and there is some other sign; or its status seems only to sum up what it found."""
    said: str

    @property
    def remedy(self) -> str:
        if found := _NEWER.search(self.said):
            is_node = (found[1] or found[2]).lower() == "node"
            return "put a newer node on your PATH" if is_node else "install Fumehood under a newer Python"
        if named := [name for names in wanted_variables(self.said) for name in names]:
            return f"try --env {named[0]}=VALUE"
        return "read that code, or scan the file by itself with --env NAME=VALUE and its arguments after --"


def stop_of(code: int | None, printed: str) -> Stop | None:
    """None if nothing shows that it stopped early. With status 0, only the last line of a long output can."""
    tail = _GITS_ASIDE.sub("", printed[-_TAIL_CHARACTERS:])
    is_long = not code and len(printed) > _A_REMARK and "Traceback (most" not in tail
    said = last_error(tail.rstrip().rpartition("\n")[2] if is_long else tail)
    if was_turned_down(printed[:_A_REMARK] if is_long else printed):
        return Stop("usage", said)
    if _NEWER.search(said):
        return Stop("version", said)
    if _LACKS.search(said) and not _OUR_INPUT.search(said):
        return Stop("lack", said)
    return Stop("failure", said or f"exit status {code}") if code else None


def is_of_the_machine(said: str) -> bool:
    """Whether a complaint is about a path, a variable, a library, a service or the like."""
    return wants_setting_up(said) or bool(_OF_THE_MACHINE.search(said))


def is_report(code: int | None, printed: str, *, read_the_project: bool) -> bool:
    """Whether it ended as a linter does, with a status for what it found and no complaint about the machine."""
    tail = printed[-_TAIL_CHARACTERS:]
    said = last_error(tail)
    if code not in _A_CHECKS_STATUS or has_trace(tail) or _EXCEPTION.search(said) or is_of_the_machine(said):
        return False
    return bool(_FINDINGS.search(tail)) or (read_the_project and not wanted_files(tail))


def wanted_files(printed: str) -> list[str]:
    """The settings and the data that it says are not there."""
    said = last_error(printed)
    if not _ABSENT.search(said) or _OUR_INPUT.search(said):
        return []
    opened = (path for found in _NOT_OPENED.findall(said) for path in found if _DATA_FILE.search(path))
    return list(dict.fromkeys((*_SETTINGS_FILE.findall(said), *opened)))[:_MOST_FILES]
