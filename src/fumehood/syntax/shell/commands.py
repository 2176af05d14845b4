"""The commands of a shell text, the wrappers around them, and their options."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

SHELLS = ("sh", "bash", "dash", "zsh")
SHEBANG = re.compile(r"#!.*sh\b")

_TOKEN = re.compile(
    r"""(?P<comment>(?<!\S)#.*)|(?P<redirection>\d?(?:>>?|<(?![\w.-]+>))&? ?[^\s;|&()]*)|(?P<end>\$\(|[\n;|&()`])"""
    r"""|(?P<closing_quote>(?<=\))")"""
    r"""|(?P<word>(?:'[^'\n]*'|"(?:[^"\n$`]|\$(?!\())*"|<[\w.-]+>|\\.|\$(?!\()|[^\s;|&()`<>$])+)"""
)
# What may stand before a program's name.
_PREFIX = re.compile(
    r"\w+=.*|-.*|\d+[smh]?|[!{}$]|if|then|elif|else|do|while|until|time|exec|sudo|env|nohup|setsid|timeout|xargs"
    r"|command|which|type|hash"
)
_HEREDOC = re.compile(r"""<<-?( ?)["']?(\w+)""")
_SCRIPT_OPTION = re.compile(r"-\w*c")
# As in pip's `-ihttps://host`.
_JOINED_ADDRESS = re.compile(r"(-[if])([^=]*://.*)")


def joined_lines(text: str) -> str:
    return text.replace("\\\n", " ")


def simple_commands(text: str) -> Iterator[list[str]]:
    """Each as its program and arguments, without quotes. Looking for a program counts as naming it."""
    words: list[str] = []
    for token in _TOKEN.finditer(joined_lines(text) + "\n"):
        if token["word"] and (words or not _PREFIX.fullmatch(token["word"])):
            words.append(re.sub(r"""["']""", "", token["word"]))
        elif token["end"] and words:
            yield words
            words = []


def command_texts(text: str, also_at: str = "") -> list[str]:
    """Cut at each line's end, `;`, `&&`, `||` and `|`, and at the characters of `also_at`, even inside quotes."""
    return re.split(rf"&&|\|\||[\n;|{re.escape(also_at)}]", text)


def without_heredocs(text: str, *, spaced_too: bool = True) -> str:
    """`spaced_too` is for `<< END`. A `<<` whose word ends no later line opens none: it may be arithmetic."""
    lines, kept, end = text.split("\n"), [], None
    last = {line.strip(): at for at, line in enumerate(lines)}
    for at, line in enumerate(lines):
        if end:
            end = None if line.strip() == end else end
            continue
        kept.append(line)
        words = (word for space, word in _HEREDOC.findall(line) if spaced_too or not space)
        end = next((word for word in words if last.get(word, 0) > at), None)
    return "\n".join(kept)


def without_sudo(argv: Sequence[str]) -> list[str]:
    words = list(argv)
    while words and posixpath.basename(words[0]) == "sudo":
        del words[0]
        while words and (words[0].startswith("-") or "=" in words[0]):
            del words[: 2 if words[0] in ("-u", "-g") else 1]
    return words


def inline_script(program: str, arguments: Sequence[str]) -> str | None:
    """The text in a plain `sh -c TEXT`."""
    return arguments[1] if runs_inline_script(program, arguments[:2]) else None


def runs_inline_script(program: str, arguments: Sequence[str]) -> bool:
    """Whether it is a shell with `-c`, after whatever other options."""
    return program in SHELLS and any(map(_SCRIPT_OPTION.fullmatch, arguments[:-1]))


def options_and_operands(words: Iterator[str], takes_a_value: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """Each option with its value, and each operand as a value with no option. It reads no further than it is asked."""
    for word in words:
        option, equals, value = word.partition("=")
        if not word.startswith("-"):
            yield "", word
        elif joined := _JOINED_ADDRESS.fullmatch(word):
            yield joined[1], joined[2]
        else:
            yield option, next(words, "") if not equals and takes_a_value(option) else value
