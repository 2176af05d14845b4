"""What a script that turned its arguments down would rather have."""

import re

from fumehood.bait.formats import ENDINGS
from fumehood.intake.parts.programs.calls import usage_calls
from fumehood.model.parts import Call

_TAIL_CHARACTERS = 6000
_USAGE = re.compile(r"(?i)\busage:|unknown (?:command|option)")
_CHOICE = re.compile(
    r"""(?:invalid choice: )'([^'\n]*)' \(choose from '?([\w.-]+)|'([^'\n]*)' is not one of '([\w.-]+)"""
)
_NUMBER = re.compile(
    r"(?:invalid (?:int|float) value|invalid literal for int\(\) with base 10|convert string to float): '([^'\n]*)'"
    r"|'([^'\n]*)' is not a valid (?:integer|float)"
)
_UNKNOWN = re.compile(r"unrecognized arguments: (.*)")
_OPTION = re.compile(
    r"(?i)(?:missing|required) (?:required )?(?:option|argument|flag):? '?(?:-\w, )?(--[\w-]+)"
    r"|(--[\w-]+) (?:is )?required"
)
_TOO_FEW = re.compile(
    r"(?i)argv.*\n.*\n?IndexError|not enough values to unpack|\$?\d: (?:unbound variable|parameter)"
    r"|missing (?:required )?argument|argument must be of type string.*undefined"
)
_WANTS_FOLDER = re.compile(
    r"(?i)not a (?:directory|folder)|ENOTDIR|(?:directory|folder) (?:not found|does not exist)|found (?:in|at) /"
)
_WANTS_FILE = re.compile(r"(?i)is a directory|EISDIR|not a file|file not found|no such file|does not exist|ENOENT")
_WANTS_KIND = re.compile(rf"(?i)(?:must|expected|only|not an?|should)\b[^\n/]{{0,40}}?[ .]({'|'.join(ENDINGS)})\b")


def was_turned_down(printed: str) -> bool:
    return bool(_USAGE.search(printed[-_TAIL_CHARACTERS:]))


def better_calls(call: Call, given: list[str], printed: str) -> list[Call]:
    """`given` is what each word of `call` became. A word that is to be passed as it is comes back as a literal."""
    said = printed[-_TAIL_CHARACTERS:]

    def with_word(old: list[str], new: str) -> list[Call]:
        changed = tuple(new if value in old else word for word, value in zip(call, given, strict=True))
        return [changed] if changed != call else []

    if found := _CHOICE.search(said):
        old, new = found.group(1, 2) if found[2] else found.group(3, 4)
        return with_word([old], new) + usage_calls(said)
    if found := _NUMBER.search(said):
        return with_word([found[1] or found[2]], "1")
    if found := _UNKNOWN.search(said):
        return [tuple(word for word, value in zip(call, given, strict=True) if value not in found[1].split())]
    if found := _OPTION.search(said):
        option = found[1] or found[2]
        return [(*call, option, f"<{option[2:]}>")]
    if _TOO_FEW.search(said):
        return [(*call, "<file>")]
    if calls := usage_calls(said):
        return calls
    said = "\n".join(line for line in said.splitlines() if not line.startswith(" "))
    named = [value for value in given if re.search(rf"(?<![\w./-]){re.escape(value)}(?![\w/-])", said)]
    if re.search("JSONDecodeError|not valid JSON", said):
        return with_word([value for value in given if value.endswith(".txt")][:1], "<file.json>")
    if _WANTS_FOLDER.search(said):
        return with_word(named or given[-1:], "<folder>")
    if found := _WANTS_KIND.search(said):
        return with_word(named or given[-1:], f"<file.{found[1].lower()}>")
    return (
        with_word([value for value in named if "." not in value.rpartition("/")[2]], "<file>")
        if _WANTS_FILE.search(said)
        else []
    )
