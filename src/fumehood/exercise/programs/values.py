"""Turns a call as a manual writes it into arguments. Every path is new, so a script may do as it likes with it."""

import posixpath
import re

from fumehood.bait.formats import ENDINGS
from fumehood.bait.private import DRAFTS
from fumehood.exercise.arguments import Surroundings, make_arguments, seed_word
from fumehood.exercise.arguments.surroundings import is_harmless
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
