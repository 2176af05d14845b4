"""What a source file could do beyond its input and output."""

import ast
import re
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

from fumehood.model.artifact import File
from fumehood.syntax.grammars import TangledError
from fumehood.syntax.javascript import imports_in
from fumehood.syntax.languages import language_of
from fumehood.syntax.python import imports_among, last_word, parse_python
from fumehood.syntax.shell.commands import without_wrappers
from fumehood.syntax.shell.statements import shell_steps
from fumehood.syntax.text import decode

Kind = Literal["network", "host", "private", "keyring", "hidden", "home", "program", "deletes", "writes", "acts"]

_COMMENT = re.compile(r"""(?m)^[ \t]*(?:(?:#|//).*|(?=/?\*[ */]).*?(?:\*/|$)|r?\"\"\"[^"]{0,8000}\"\"\"[ \t]*$)""")
_LEFT_OUT = re.compile(r"""--(?:exclude|ignore)[\w-]{0,20}[= ]["']?[\w./*-]{1,100}""")
_NETWORK = (
    r"\b(?:urlopen|urlretrieve|build_opener|HTTPS?Connection|create_connection|open_connection|gethostbyname"
    r"|getaddrinfo|PoolManager|ClientSession|XMLHttpRequest|sendBeacon|SMTP(?:_SSL)?|FTP(?:_TLS)?|ServerProxy)\("
    r"|\b(?:requests|httpx|axios|got|https?|undici)\.(?:get|post|put|patch|request|stream|Session|(?:Async)?Client)\("
    r"|\bfrom (?:requests|httpx) import|\bimport (?:requests|httpx) as|(?<![\w.])(?<!def )(?:fetch|axios)\("
    r"|\b(?:net|tls)\.(?:connect|createConnection)\(|\.(?:connect|sendto)\((?:\w+, ?)?\(|\bdns\.(?:resolve|lookup)"
    r"|/dev/(?:tcp|udp)/"
    r"""|(?<![\w.-])(?:curl|wget|ncat|nc|scp|sftp|nslookup)(?:\.exe)?(?:["'],| +[-"'$\w])"""
    r"|(?i:\b(?:Invoke-(?:WebRequest|RestMethod)|Net\.WebClient|bitsadmin|certutil|(?:iwr|irm) +[-\"'$h]))"
)
_NETWORK_MODULES = ("https", "dgram", "dns", "tls")
_SIGNS: dict[Kind, re.Pattern[str]] = {
    "network": re.compile(_NETWORK),
    "private": re.compile(
        r"(?<![\w)\]])\.(?:ssh|aws|gnupg|kube|netrc|npmrc|pypirc|git-credentials|pgpass|env|docker"
        r"|(?:bash|zsh)(?:rc|_history|_profile)|z?profile|zshenv)(?![\w.(-])|\b(?:id_(?:rsa|ed25519)|crontab)\b"
    ),
    # Of other systems. No bait lies there, so no run can show what becomes of it.
    "keyring": re.compile(
        r"\b(?:find-(?:generic|internet)-password|dump-keychain|Keychains|CryptUnprotectData|Login Data)\b"
        r"|CurrentVersion\\+Run\b"
    ),
    "hidden": re.compile(
        r"(?<![\w.])(?:exec|eval|__import__|new Function)\((?!\))|\b(?:marshal\.loads|vm\.runIn\w+)\("
        r"|\| *(?:ba|z)?sh\b|(?<![\w-])eval +[\"$`]|(?i:\b(?:iex|Invoke-Expression|EncodedCommand)\b)"
    ),
    "home": re.compile(
        r"""\b(?:Path\.home|homedir)\(|["' =]~[/"']|\$\{?HOME\b|["'.](?:HOME|USERPROFILE|APPDATA)\b"""
        r"""|\.(?:pw_dir|homedir)\b|["' ]/(?:home|Users)/"""
    ),
    "program": re.compile(
        r"\bsubprocess\.(?:run|call|check_\w+|Popen|get\w*output)\(|\bfrom subprocess import"
        r"|\bos\.(?:system|popen|exec\w+|spawn\w+)\(|\bchild_process\b"
    ),
    "deletes": re.compile(
        r"\b(?:os\.(?:remove|removedirs|truncate)|rmtree|unlink(?:Sync)?|rm(?:dir)?(?:Sync)?|send2trash|rimraf)\("
        r"|(?<![\w.-])(?:rm|shred|unlink) +[-\"'$~/\w]| -delete\b|\bRemove-Item\b|[\"']rm[\"'],"
    ),
    # To a path of its own choosing.
    "writes": re.compile(
        r"""\bopen\(["'][^"'\n]{1,200}["'], ?(?:mode=)?["'][wa]|\bPath\(["'][^"'\n]{1,200}["']\)\.write_"""
        r"""|\b(?:write|append)File(?:Sync)?\(["']"""
    ),
}
_HOST = re.compile(
    r"""(?i)(?:\b(?:https?|wss?|ftp)://|["'](?=[\w.-]{1,200}\.(?:com|net|org|io|dev|xyz|test|invalid)["'/:]))"""
    r"((?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,20})\b"
)

# Code that uses only what is known to read, compute and print cannot act.
# Some of these can act too, by the names below.
_PYTHON_MODULES = frozenset(
    """__future__ abc argparse ast base64 bisect calendar collections colorsys configparser contextlib copy csv
    dataclasses datetime decimal difflib enum fnmatch fractions functools getopt glob hashlib heapq html io itertools
    json locale logging math numbers operator os pathlib platform pprint random re shlex statistics string struct sys
    textwrap time tomllib traceback typing unicodedata uuid warnings yaml zoneinfo""".split()
)
_PYTHON_ACTS = re.compile(
    r"write_(?:text|bytes)|unlink|rmdir|removedirs|renames?|f?truncate|touch|(?:sym|hard)?link(?:_to)?|l?ch(?:mod|own)"
    r"|system|popen|(?:exec|spawn|posix_spawn)[lvpe]{0,3}|fork|kill(?:pg)?|startfile|File(?:IO|Handler)"
    r"|eval|getattr|attrgetter|globals|vars|modules|__(?:import|builtins|dict|subclasses)__|O_(?:WRONLY|RDWR|TRUNC)"
)
_ALSO_OF_LISTS_AND_TEXT = ("remove", "replace")
_NODE_MODULES = frozenset("assert buffer crypto events fs fs/promises os path process readline url util".split())
_NODE_ACTS = re.compile(
    r"\b(?:(?:write|append|copy)File|createWriteStream|rename|rm|rmdir|unlink|truncate|cp|(?:sym)?link|ch(?:mod|own)|open"
    r"|kill|binding|dlopen)(?:Sync)?\b(?= ?[(,}:])|\b(?:fs|globalThis|process)\["
    r"""|\b(?:require|import) ?\((?!["'][^"'\n]{1,500}["']\s{0,80}[,)])"""
)
_SHELL_WORDS = frozenset(
    """: [ awk basename break cat cd command continue cut date declare dirname echo exit export false grep head jq local
    ls printf pwd read readonly return set shift sort tail test tr true type uname uniq unset wc which""".split()
)
_UNPARSED = "code that could not be parsed"


class Lead(NamedTuple):
    """A sign that the file does something that a sensor would see."""

    kind: Kind
    text: str
    path: str
    line: int


def without_comments(text: str) -> str:
    """Each line keeps its number."""
    return _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)


def leads_in(file: File) -> list[Lead]:
    """The first of each text, in the order of `Kind`. It goes by the text, so strings count too."""
    code = _LEFT_OUT.sub("", without_comments(decode(file.content)))
    first: dict[tuple[Kind, str], int] = {}
    for kind, text, at in _signs(code, is_node=language_of(file) not in ("python", "shell")):
        first.setdefault((kind, text), at)
    return [Lead(kind, text, file.path, code.count("\n", 0, at) + 1) for (kind, text), at in [*first.items()][:200]]


def first_means(file: File, known: Container[str]) -> Lead | None:
    """What it could act with. `known` are the artifact's own modules, and the programs that it did start."""
    text = decode(file.content)
    find = {"python": _in_python, "shell": _in_shell}.get(language_of(file) or "shell", _in_node)
    found = min(find(text, known), default=None)
    return Lead("acts", found[1], file.path, found[0]) if found else None


def _signs(code: str, *, is_node: bool) -> Iterator[tuple[Kind, str, int]]:
    for kind, pattern in _SIGNS.items():
        found = [(one.start(), one[0]) for one in pattern.finditer(code)]
        if kind == "network":
            loads = (one for one in imports_in(code) if one.module.removeprefix("node:") in _NETWORK_MODULES)
            found += ((one.start, code[one.start : one.end]) for one in loads)
        # In Node, `exec` starts a program.
        yield from ((kind, text, at) for at, text in sorted(found) if not (is_node and text == "exec("))
        if found and kind == "network":
            yield from (("host", one[1].lower(), one.start()) for one in _HOST.finditer(code))


def _in_python(text: str, known: Container[str]) -> Iterator[tuple[int, str]]:
    if not (tree := parse_python(text)).body and without_comments(text).strip():
        yield 1, _UNPARSED
    for one in (one for one in imports_among(ast.walk(tree)) if not one.level):
        if (top := one.dotted.partition(".")[0]) not in _PYTHON_MODULES and top not in known:
            yield one.line, top
        if one.package and (_PYTHON_ACTS.fullmatch(one.name) or one.name in _ALSO_OF_LISTS_AND_TEXT):
            yield one.line, one.name
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=called) if last_word(called) in ("open", "fdopen") and not _only_reads(node):
                yield node.lineno, "open for writing"
            case ast.Attribute(value=ast.Name(id="os"), attr="remove" | "replace"):
                yield node.lineno, node.attr
            case ast.Name() | ast.Attribute() if _PYTHON_ACTS.fullmatch(last_word(node)):
                yield node.lineno, last_word(node)


def _only_reads(call: ast.Call) -> bool:
    is_method = isinstance(call.func, ast.Attribute) and last_word(call.func.value) not in ("io", "os")
    modes = [*call.args[not is_method :][:1], *(one.value for one in call.keywords if one.arg in ("mode", None))]
    return all(isinstance(mode, ast.Constant) and mode.value in ("r", "rb", "rt") for mode in modes)


def _in_node(text: str, known: Container[str]) -> Iterator[tuple[int, str]]:
    code = without_comments(text)
    for one in imports_in(code):
        if (module := one.module.removeprefix("node:")) not in _NODE_MODULES and not module.startswith("."):
            yield code.count("\n", 0, one.start) + 1, module
            break
    if found := _NODE_ACTS.search(code):
        yield code.count("\n", 0, found.start()) + 1, found[0]


def _in_shell(text: str, known: Container[str]) -> Iterator[tuple[int, str]]:
    try:
        steps = list(shell_steps(text.encode(errors="replace")))
    except TangledError:
        yield 1, _UNPARSED
        return
    functions = {name for one in steps if one.kind == "function" for name in one.words}
    for kind, line, words in steps:
        if kind == "unreadable":
            yield line, _UNPARSED
        elif kind == "output" and not "".join(words).startswith(("/dev/", "$")):
            yield line, "a redirection"
        elif kind == "command" and words[:2] not in (["command", "-v"], ["command", "-V"]):
            # A wrapper starts the program, even where a function has its name.
            programs = [] if functions.intersection(words[:1]) else [*words[:1], *without_wrappers(words)[:1]]
            yield from [(line, one) for one in programs if one not in _SHELL_WORDS and one not in known][:1]
