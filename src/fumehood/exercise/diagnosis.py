"""Makes sense of what a program printed as it ended: why it failed, what it lacks, and whether it got to its work."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from fumehood.model.artifact import File
from fumehood.syntax.failures import has_trace, wants_setting_up
from fumehood.syntax.names import is_secret_name

# How many of the last characters are searched for each thing.
_ERROR_TAIL, _LACK_TAIL, _STOP_TAIL, USAGE_TAIL = 8000, 20_000, 4000, 6000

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

_USAGE = re.compile(r"(?i)\busage:|unknown (?:command|option)")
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


class Ending(NamedTuple):
    code: int | None
    """None if it was still running when its time was up."""
    printed: str
    waiting: bool = False
    """Whether it was stopped because it only sat there, as a server or a watcher does."""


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


def last_error(text: str) -> str:
    """The line most likely to be the cause."""
    lines = [line.strip() for line in _plain(text).splitlines() if line.strip() and not _FRAME.match(line)]
    for index in reversed(range(len(lines))):
        if _COMPLAINT.search(lines[index]):
            return " ".join(lines[index : index + 2 if lines[index].endswith(":") else index + 1])[:300]
    return lines[-1][:300] if lines else ""


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def _plain(text: str) -> str:
    return without_colour(text[-_ERROR_TAIL:])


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


def _all(pattern: re.Pattern[str], printed: str) -> list[str]:
    found = pattern.finditer(printed[-_LACK_TAIL:])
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


def stop_of(code: int | None, printed: str) -> Stop | None:
    """None if nothing shows that it stopped early. With status 0, only the last line of a long output can."""
    tail = _GITS_ASIDE.sub("", printed[-_STOP_TAIL:])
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
    tail = printed[-_STOP_TAIL:]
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


def was_turned_down(printed: str) -> bool:
    return bool(_USAGE.search(printed[-USAGE_TAIL:]))
