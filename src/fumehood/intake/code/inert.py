"""Whether code plainly cannot act: all that it uses is known only to read, compute and print."""

import ast
import re
from collections.abc import Container, Iterator

from fumehood.intake.code.side_effects import Lead, without_comments
from fumehood.model.artifact import File
from fumehood.syntax.languages import language_of
from fumehood.syntax.python import imports_among, last_word, parse_python
from fumehood.syntax.text import decode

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
_NODE_LOADS = re.compile(r"""\b(?:require\(|import\(|from |import )["'](?:node:)?([^"'\n]{1,200})["']""")
_NODE_ACTS = re.compile(
    r"\b(?:(?:write|append|copy)File|createWriteStream|rename|rm|rmdir|unlink|truncate|cp|(?:sym)?link|ch(?:mod|own)|open"
    r"|kill|binding|dlopen)(?:Sync)?\b(?= ?[(,}:])|\b(?:require|import)\((?![\"'])|\b(?:fs|globalThis|process)\["
)
_SHELL_WORDS = frozenset(
    """awk basename break case cat cd command continue cut date declare dirname done echo esac exit export false fi for
    function grep head jq local ls printf pwd read readonly return set shift sort tail test tr true type uname uniq
    unset wc which""".split()
)
_QUOTED = re.compile(r"""'[^']{0,2000}'|"(?:[^"$`]|\$(?!\()){0,2000}\"""")
_COMMAND = re.compile(
    r"(?m)(?:^|[;|&(`]|\{ )[ \t]{0,80}(?:(?:if|then|else|elif|do|while|until|!|\w{1,80}=\S{0,200}) ){0,4}+"
    r"([A-Za-z./][\w./-]{0,200}+)(?![=(])"
)
_SHELL_KEYWORDS = ("then", "else", "do")
_REDIRECT = re.compile(r'(?<!>)>>?+ ?+(?!&|/dev/|"?\$)')


def first_means(file: File, known: Container[str]) -> Lead | None:
    """What it could act with. `known` are the artifact's own modules, and the programs that it did start."""
    text = decode(file.content)
    find = {"python": _in_python, "shell": _in_shell}.get(language_of(file) or "shell", _in_node)
    found = min(find(text, known), default=None)
    return Lead("acts", found[1], file.path, found[0]) if found else None


def _in_python(text: str, known: Container[str]) -> Iterator[tuple[int, str]]:
    if not (tree := parse_python(text)).body and without_comments(text).strip():
        yield 1, "code that could not be parsed"
    for one in (one for one in imports_among(ast.walk(tree)) if not one.level):
        if (top := one.dotted.partition(".")[0]) not in _PYTHON_MODULES and top not in known:
            yield one.line, top
        if one.package and (_acts(one.name) or one.name in _ALSO_OF_LISTS_AND_TEXT):
            yield one.line, one.name
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=called) if last_word(called) in ("open", "fdopen") and not _only_reads(node):
                yield node.lineno, "open for writing"
            case ast.Attribute(value=ast.Name(id="os"), attr="remove" | "replace"):
                yield node.lineno, node.attr
            case ast.Name() | ast.Attribute() if _acts(last_word(node)):
                yield node.lineno, last_word(node)


def _acts(name: str) -> bool:
    return bool(_PYTHON_ACTS.fullmatch(name))


def _only_reads(call: ast.Call) -> bool:
    is_method = isinstance(call.func, ast.Attribute) and last_word(call.func.value) not in ("io", "os")
    modes = [*call.args[not is_method :][:1], *(one.value for one in call.keywords if one.arg in ("mode", None))]
    return all(isinstance(mode, ast.Constant) and mode.value in ("r", "rb", "rt") for mode in modes)


def _in_node(text: str, known: Container[str]) -> Iterator[tuple[int, str]]:
    code = without_comments(text)
    loads = (one for one in _NODE_LOADS.finditer(code) if one[1] not in _NODE_MODULES and not one[1].startswith("."))
    yield from _first(code, loads, 1)
    yield from _first(code, _NODE_ACTS.finditer(code), 0)


def _in_shell(text: str, known: Container[str]) -> Iterator[tuple[int, str]]:
    code = _QUOTED.sub(
        lambda found: ('"$"' if "$" in found[0] else '""') + "\n" * found[0].count("\n"), without_comments(text)
    )
    usual = {*_SHELL_WORDS, *_SHELL_KEYWORDS, *re.findall(r"\b(\w{1,80}) ?\(\)", code)}
    yield from _first(code, (one for one in _COMMAND.finditer(code) if one[1] not in usual and one[1] not in known), 1)
    yield from ((line, "a redirection") for line, _ in _first(code, _REDIRECT.finditer(code), 0))


def _first(code: str, matches: Iterator[re.Match[str]], group: int) -> Iterator[tuple[int, str]]:
    if found := next(matches, None):
        yield code.count("\n", 0, found.start(group)) + 1, found[group]
