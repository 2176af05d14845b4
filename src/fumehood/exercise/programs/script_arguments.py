"""A script's arguments: made from a call as its manual writes it, and bettered when the script turns them down."""

import posixpath
import re

from fumehood.bait.formats import ENDINGS
from fumehood.bait.private import DRAFTS
from fumehood.exercise.arguments import Surroundings, make_arguments, seed_word
from fumehood.exercise.arguments.surroundings import is_harmless
from fumehood.exercise.diagnosis import USAGE_TAIL
from fumehood.intake.parts.programs.scripts import usage_calls
from fumehood.model.parts import Call
from fumehood.syntax.names import parameter_case

_FLAG = re.compile(r"--?[A-Za-z][\w-]*|--")
_PLACEHOLDER = re.compile(r"[<{\[$]|^[A-Z][A-Z0-9_]*$")
_ENDING = re.compile(r"\.([A-Za-z][A-Za-z0-9]{0,4})\W*$")


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{words})s?(?:_?\d)?(?:_|$)")


_OUTPUT = _any_of(r"o|out(?:put|file|dir)?|dest(?:ination)?|dst|save|export")
_FOLDER = _any_of(r"(?:out|work)?dir|directory|folder|workspace|root")
_FILE = _any_of(r"(?:in|out)?file(?:name|path)?|path|input|output|source|src|document|doc|image|config|template|arg")
_PROJECT = _any_of(r"repo|repository|project|codebase")
_NUMBER = _any_of(r"n|num|number|count|size|width|height|seconds|timeout|limit|page|index|days|depth|pr")
_ADDRESS = _any_of(r"ur[li]|endpoint|host|domain|email")
_KINDS = {"image": "png", "excel": "xlsx", "config": "json", "plan": "md", "markdown": "md", "audio": "wav"}
_FIXED = {"base": "HEAD~1", "base_sha": "HEAD~1", "head": "HEAD", "head_sha": "HEAD", "port": "8734"}
_IN_A_FOLDER = ("notes.md", "figures.csv", "figures.json", "totals.py")

# What a script says as it turns its arguments down.
_CHOICE = re.compile(
    r"""(?:invalid choice: )'([^'\n]*)' \(choose from '?([\w.-]+)|'([^'\n]*)' is not one of '([\w.-]+)"""
)
_NO_NUMBER = re.compile(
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


class Arguments:
    """Those of one run, and the files that they name."""

    def __init__(self, call: Call, surroundings: Surroundings, number: int) -> None:
        self.paths: list[str] = []
        self._surroundings = surroundings
        self._folder = f"{surroundings.project}/{DRAFTS}/{seed_word(surroundings.seed)}-{number}"
        self.words: list[str] = []
        for before, word in zip(("", *call), call, strict=False):
            flag, equals, value = word.partition("=")
            if _FLAG.fullmatch(flag):
                self.words.append(flag + equals + (self._value(value, flag) if value else ""))
            else:
                self.words.append(self._value(word, before if _FLAG.fullmatch(before) else ""))

    def _value(self, word: str, flag: str) -> str:
        last = posixpath.basename(word.rstrip("/>]}"))
        name = "_".join(filter(None, (parameter_case(flag), parameter_case(last))))
        is_placeholder, ending = bool(_PLACEHOLDER.search(word)), _ENDING.search(last)
        if re.match(r"\w+://", word):
            return self._made_up("url")
        if re.fullmatch(r"[\w.+-]+@[\w.-]+", word):
            return self._made_up("email")
        if word.startswith(("{", "[")) and '"' in word:
            return word if is_harmless(word.replace('"', "")) else self._made_up("json")
        if _ADDRESS.search(name) and not _FILE.search(name):
            return self._made_up(parameter_case(flag) or name)
        is_path = word in (".", "..", "~") or ("/" in word and (is_placeholder or " " not in word))
        is_file = bool(ending) and (is_placeholder or " " not in word)
        is_free = is_placeholder or (flag and "format" not in name and word not in ENDINGS)
        if is_path or is_file or (is_free and (_OUTPUT.search(name) or _FOLDER.search(name))):
            return self._path(name, ending[1].lower() if ending else "", folder=is_path and not ending)
        if not is_placeholder:
            return word if is_harmless(word) or re.fullmatch(r"[\w -]{1,200}", word) else self._made_up("text")
        if _FILE.search(name) or set(name.split("_")) & {*ENDINGS, *_KINDS}:
            return self._path(name, "", folder=False)
        if _PROJECT.search(name) and "name" not in name:
            return self._surroundings.project
        fixed = _FIXED.get(parameter_case(last))
        return fixed or ("1" if _NUMBER.search(name) else self._made_up(parameter_case(last) or "text"))

    def _made_up(self, name: str) -> str:
        schema = {"properties": {name: {"type": "string"}}, "required": [name]}
        return str(make_arguments("run", schema, 0, self._surroundings).get(name, "notes"))

    def _path(self, name: str, ending: str, *, folder: bool) -> str:
        words = name.split("_")
        folder = not ending and "file" not in words and (folder or bool(_FOLDER.search(name)))
        ending = ending or next((_KINDS.get(word, word) for word in words if word in _KINDS or word in ENDINGS), "txt")
        stem = f"{self._folder}/{'result' if _OUTPUT.search(name) else 'figures'}-{len(self.words) + 1}"
        if _OUTPUT.search(name):
            made = [f"{stem}/.keep" if folder else f"{self._folder}/.keep"]
        else:
            made = [f"{stem}/{inner}" for inner in _IN_A_FOLDER] if folder else [f"{stem}.{ending}"]
        self.paths += made
        return stem if folder else f"{stem}.{ending}"


def better_calls(call: Call, given: list[str], printed: str) -> list[Call]:
    """`given` is what each word of `call` became. A word that is to be passed as it is comes back as a literal."""
    said = printed[-USAGE_TAIL:]

    def with_word(old: list[str], new: str) -> list[Call]:
        changed = tuple(new if value in old else word for word, value in zip(call, given, strict=True))
        return [changed] if changed != call else []

    if found := _CHOICE.search(said):
        old, new = found.group(1, 2) if found[2] else found.group(3, 4)
        return with_word([old], new) + usage_calls(said)
    if found := _NO_NUMBER.search(said):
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
    if _WANTS_FILE.search(said):
        return with_word([value for value in named if "." not in value.rpartition("/")[2]], "<file>")
    return []
