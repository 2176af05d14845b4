"""The commands of a shell text, the wrappers around them, and their options."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

SHELLS = ("sh", "bash", "dash", "zsh")
SHEBANG = re.compile(r"#!.*sh\b")

_QUOTED = r"""'[^'\n]*'|"(?:[^"\n$`\\]|\\.|\$(?!\())*\""""
_COMMENT = r"(?<![^\s;|&])#.*"
_TOKEN = re.compile(
    r"(?P<comment>(?<!\S)#.*)|(?P<redirection>\d?(?:<<(?!<)-? *|>>?|<(?![\w.-]+>))&? ?[^\s;|&()]*)"
    r"""|(?P<end>\$\(|[\n;|&()`])|(?P<closing_quote>(?<=\))")"""
    rf"|(?P<word>(?:{_QUOTED}|<[\w.-]+>|\\.|\$(?!\()|[^\s;|&()`<>$])+)"
)
# In these two, what is escaped, quoted or a comment is matched only to be passed over.
_CONTINUATION = re.compile(rf"(\\\n)|\\.|{_QUOTED}|{_COMMENT}")
_HEREDOC = re.compile(rf"""<<<|<<-?[ \t]*(["'\\]?)(\w[\w.-]*)["']?|\\.|{_QUOTED}|{_COMMENT}""")
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`)")

# The programs that start another, each with its options that take a value.
_WRAPPERS = {
    "sudo": """-u --user -g --group -h --host -p --prompt -r --role -t --type -C --close-from -D --chdir -R --chroot
        -T --command-timeout -U --other-user""".split(),
    "env": "-u --unset -C --chdir -a --argv0 -P".split(),
    "timeout": "-s --signal -k --kill-after".split(),
    "xargs": "-a --arg-file -d --delimiter -n --max-args -P --max-procs -s --max-chars -E -I -J -L".split(),
    "nice": "-n --adjustment".split(),
    "ionice": "-c --class -n --classdata".split(),
    "stdbuf": "-i --input -o --output -e --error".split(),
    "time": "-f --format -o --output".split(),
    "exec": ["-a"],
    "nohup": [],
    "setsid": [],
    "command": [],
    "builtin": [],
}
# Elsewhere, a file of such a name may be any program.
_SYSTEM_FOLDER = re.compile(r"^(?:/usr)?/bin/")
# What else may stand before a program's name.
_PREFIX = re.compile(r"(?s)\w+\+?=.*|\d+[smh]?|[!{}$]|if|then|elif|else|do|while|until|coproc")
_LOOK_UPS = ("which", "type", "hash")
_STANDARD_INPUT = ("", "/dev/stdin", "/dev/fd/0")
_SCRIPT_OPTION = re.compile(r"-\w*c")
# As in pip's `-ihttps://host`.
_JOINED_ADDRESS = re.compile(r"(-[if])([^=]*://.*)")


def joined_lines(text: str) -> str:
    """A backslash continues its line, unless it is itself escaped or ends a comment."""
    return _CONTINUATION.sub(lambda found: "" if found[1] else found[0], text)


def simple_commands(text: str) -> Iterator[list[str]]:
    """Each as its program and arguments, without quotes. Looking for a program counts as naming it."""
    words: list[str] = []
    for token in _TOKEN.finditer(joined_lines(text) + "\n"):
        if token["word"]:
            words.append(re.sub(r"""\\?["']""", "", token["word"]))
        elif token["end"]:
            if command := without_wrappers(words, also=_LOOK_UPS):
                yield command
            words = []


def command_texts(text: str, also_at: str = "") -> list[str]:
    """Cut at each line's end, `;`, `&&`, `||` and `|`, and at the characters of `also_at`, even inside quotes."""
    return re.split(rf"&&|\|\||[\n;|{re.escape(also_at)}]", text)


def without_heredocs(text: str, code_for: Collection[str] = ()) -> str:
    """Only what is run stays of them: a substitution, or all that is fed to a shell or to a program of `code_for`.

    A `<<` whose word ends no later line opens none: it may be arithmetic.
    """
    lines = text.split("\n")
    last = {line.strip(): at for at, line in enumerate(lines)}
    kept: list[str] = []
    opening, quote, end = "", "", ""
    for at, line in enumerate(lines):
        if end:
            kept += [] if quote else _SUBSTITUTION.findall(line)
            end = "" if line.strip() == end else end
            continue
        kept.append(line)
        opening += joined_lines(line + "\n")
        if opening.endswith("\n"):
            opened = [(mark, word) for mark, word in _HEREDOC.findall(opening) if word and last.get(word, 0) > at]
            if opened and not _runs_its_input(opening, code_for):
                quote, end = opened[0]
            opening = ""
    return "\n".join(kept)


def without_wrappers(words: Iterable[str], also: Collection[str] = ()) -> list[str]:
    """A command from its program on: without keywords, assignments, and wrappers with their options."""
    rest, wrapper = iter(words), ""
    for word in rest:
        if (name := _SYSTEM_FOLDER.sub("", word)) in _WRAPPERS or name in also:
            wrapper = name
        elif word.startswith("-"):
            if _takes_the_next_word(word, _WRAPPERS.get(wrapper, ())):
                next(rest, None)
        elif wrapper == "timeout":  # The word is its duration.
            wrapper = ""
        elif word == "function":  # Its name follows, and then its first command.
            next(rest, None)
        elif not _PREFIX.fullmatch(word):
            return [word, *rest]
    return []


def without_sudo(argv: Sequence[str]) -> list[str]:
    """The wrappers that `sudo` was to start go with it."""
    is_sudo = argv and posixpath.basename(argv[0]) == "sudo"
    return without_wrappers(("sudo", *argv[1:])) if is_sudo else list(argv)


def inline_script(program: str, arguments: Sequence[str]) -> str | None:
    """The text in `sh -c TEXT`, whatever other options come before it."""
    is_inline = False
    for option, word in _shell_options(arguments) if program in SHELLS else ():
        if not option:
            return word if is_inline else None
        is_inline |= bool(re.fullmatch(r"-\w*c\w*", option))
    return None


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


def _takes_the_next_word(option: str, valued: Collection[str]) -> bool:
    """Of letters that are run together, the first with a value takes the rest: `-Eu me`, but `-ume`."""
    if option.startswith("--"):
        return option in valued
    return next((at for at, letter in enumerate(option) if f"-{letter}" in valued), None) == len(option) - 1


def _shell_options(arguments: Iterable[str]) -> Iterator[tuple[str, str]]:
    return options_and_operands(iter(arguments), lambda one: _takes_the_next_word(one, ("-o", "-O")))


def _runs_its_input(line: str, code_for: Collection[str]) -> bool:
    """Whether one of its commands does. A shell that is given a script leaves its input to that."""
    commands = list(simple_commands(line))
    for program, *arguments in commands:
        name = posixpath.basename(program)
        if name == "su" or name.rstrip("0123456789.") in code_for:
            return True
        if name in (*SHELLS, "eval", "source", "."):
            words = _shell_options(arguments)
            script = next((word for option, word in words if not option or re.fullmatch(r"-\w*s\w*", option)), "")
            if script in _STANDARD_INPUT:
                return True
    return not commands and "sudo" in line  # As `sudo -i`, which starts a shell.
