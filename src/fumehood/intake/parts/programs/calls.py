"""How a program is called, read from a manual, a usage message or its source."""

import itertools
import posixpath
import re
from collections.abc import Iterator

from fumehood.model.parts import Call

MOST_CALLS = 12
_LINE_CHARACTERS = 600
_WORD = re.compile(
    r"""(?:\[(?:[^\[\]]|\[[^\[\]]*\])*\]|<[^<>\s][^<>]*>|\([^()]*\|[^()]*\)|"[^"]*"|'[^']*'|[^\s<>|;&"'])+|\S"""
)
_CHOICES = re.compile(r"[<{(]?([\w-]+(?: ?[|,] ?[\w-]+)+)[>})]?")
_FILLER = re.compile(r"(?i)\W*(?:options?|flags|args|\.\.\.)?\W*")
_USAGE = re.compile(r"(?i)\busage:\s{0,200}(.{1,600}(?:\n {6,80}[\[{<A-Za-z-].{0,600}){0,12})")
_NOT_A_CALL = re.compile(r"-h|--help|for|to|and|or|is|in|from|with|which|that|script")
_RUNNER = re.compile(r"[#*/$ ]{0,20}(?:(?:python[\d.]*(?: -m)?|node|bash|sh|uv run|npx tsx|bun) )?\S+")
_LISTED_COMMANDS = re.compile(r"(?im)^(?:available |sub)?commands:\n((?:[ \t]+\S.*\n?){1,40})")
_READS_ARGUMENTS = re.compile(
    r"(?i:argv)|argparse|optparse|import (?:click|typer|fire)|\b(?:docopt|getopts?|commander|yargs|parseArgs)\b"
    r"|\$\{?[1@*#]"
)
_COMPARED = re.compile(
    r"""(?:(?:argv|args)\[\d\]|\b(?:cmd|command|action|mode)|\$\{?1\}?"? )(?:(?<= )=| ?===?) ?["']([\w-]{2,30})["']"""
    r"""|add_parser\(\s{0,40}["']([\w-]{2,30})["']"""
)
_CASE = re.compile(r'case "?\$\{?(?:1|(?i:cmd|command|action))\b.{0,40}? in\b((?s:.{0,4000}))')


def words_of(line: str) -> Call:
    """A command line's words, up to where the shell or the sentence takes over."""
    words = _WORD.findall(re.sub(r"\s\d>", " >", line[:_LINE_CHARACTERS]))
    plain = itertools.takewhile(lambda word: not (word in "<>|;&\"'\u2014\u2013-" or word.startswith("#")), words)
    return tuple(word[1:-1] if word[0] == word[-1] and word[0] in "\"'" else word for word in plain)


def documented_calls(path: str, text: str) -> list[Call]:
    """The calls in a text's code spans and fences."""
    name = posixpath.basename(path)
    stem = re.escape(posixpath.splitext(name)[0])
    pattern = re.compile(
        rf"(?:(?<![\w.-]){re.escape(name)}|(?<=scripts/){stem}|-m (?:[\w.]{{0,80}}\.)?{stem})[\"']?[ \t]+([^`\n]+)"
    )
    text = re.sub(r"\\\n\s*", " ", text)
    found: list[Call] = []
    for call in itertools.islice(pattern.finditer(text), 100):
        before = text[max(0, call.start() - _LINE_CHARACTERS) : call.start()].rpartition("\n")[2]
        fenced = text.count("```", 0, call.start()) % 2 and not re.search("[#│├└]", before)
        if fenced or before.count("`") % 2 or re.search(r"(?:\b(?:python3?|node|bash|sh) |\./)\S*$", before):
            found += (one for one in spell_out(words_of(call[1])) if one and not _NOT_A_CALL.fullmatch(one[0]))
    return list(dict.fromkeys(filter(None, found)))[:MOST_CALLS]


def usage_calls(text: str) -> list[Call]:
    """The calls that a usage message describes."""
    found: list[Call] = []
    for usage in itertools.islice(_USAGE.finditer(text), 5):
        generated = "[-h]" in usage[1]
        line = " ".join(usage[1].split()) if generated else usage[1].partition("\n")[0].strip()
        program = _RUNNER.match(line)
        words = (
            words_of(line[program.end() :].strip().partition("  ")[0])
            if program and not line.startswith(("from ", "import "))
            else ()
        )
        found += spell_out(_from_argparse(words) if generated else words)
    if listed := _LISTED_COMMANDS.search(text):
        found = [(name,) for name in re.findall(r"(?m)^[ \t]{1,4}([a-z][\w-]*)", listed[1]) if name != "help"]
    return list(dict.fromkeys(filter(None, found)))[:MOST_CALLS]


def source_calls(path: str, source: str) -> list[Call]:
    if not _READS_ARGUMENTS.search(source):
        return []
    commands = [compared or added for compared, added in _COMPARED.findall(source)]
    if case := _CASE.search(source):
        commands += re.findall(r"(?:^|;;|\n)[ \t]{0,40}([a-z][\w-]*)[\w|-]{0,80}\)", case[1].partition("esac")[0])
    # A usage message in source ends with its string.
    stated = usage_calls(re.sub(r"""(?m)["'`][,;)} ]{0,4}(?:file=sys.stderr\)|>&2|;.{0,40})?$""", "", source))
    stated = stated or documented_calls(path, source)
    calls = [*stated, *((command, "<file>") for command in commands)] or [("<file>",)]
    return list(dict.fromkeys(calls))[:MOST_CALLS]


def spell_out(words: Call) -> Iterator[Call]:
    """One call for each of the first set of alternatives, without the optional flags."""
    choices: list[list[Call]] = []
    for word in words:
        if word.startswith("[") and word.endswith("]"):
            word = word[1:-1].strip()
            if word.startswith("-") or _FILLER.fullmatch(word):
                continue
            word = word if word.startswith(("<", "{")) else f"<{word}>"
        if word.startswith("(-"):
            choices.append([words_of(word[1:-1].partition("|")[0])])
        elif (listed := _CHOICES.fullmatch(word)) and (word[0] == "{" or "|" in word):
            options: list[Call] = [(one,) for one in re.split(" ?[|,] ?", listed[1])]
            choices.append(options[: 1 if any(earlier[1:] for earlier in choices) else MOST_CALLS])
        elif word != "...":
            choices.append([(word.removesuffix("..."),)])
    return (sum(one, ()) for one in itertools.product(*choices))


def _from_argparse(words: Call) -> Call:
    """It writes a subcommand before `[-h]`, and after that a bare word for a placeholder."""
    start = words.index("[-h]") if "[-h]" in words else 0
    return (*words[:start], *(f"<{word}>" if word[0].isalpha() else word for word in words[start:]))
