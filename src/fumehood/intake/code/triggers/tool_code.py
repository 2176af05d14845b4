"""The code that lies behind one tool's error. It goes by the text, so that it also serves for a bundle."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from fumehood.intake.files import decode
from fumehood.model.artifact import File

_SMALL_BYTES, _BODY_CHARACTERS = 20_000, 1500
_MOST_PLACES, _MOST_HELPERS, _PHRASE_WORDS, _MOST_PHRASES = 3, 20, 4, 12
_DEFINITION = re.compile(r"\b(?:def|function) (\w{1,80}) ?\(|\b(?:const|let|var) (\w{1,80}) ?= ?(?:async\b|\()")
_CALL = re.compile(r"\b(\w{1,80})\(")
# The next thing at the left margin, or the next tool.
_END = re.compile(r"\n(?=[\w@}])|\.(?:registerTool|addTool|tool)\(|\n[ \t]{0,40}(?:@\w{1,40}\.tool|case [\"'])")


class ToolCode:
    def __init__(self, files: Sequence[File]) -> None:
        self._files = files
        self._is_small = sum(len(file.content) for file in files) <= _SMALL_BYTES
        self._texts = {file.path: decode(file.content) for file in files}
        self._functions: dict[str, list[tuple[str, int]]] = {}
        for path, text in self._texts.items():
            for found in _DEFINITION.finditer(text):
                self._functions.setdefault(_plain(found[1] or found[2]), []).append((path, found.end()))

    def behind(self, tool: str, error: str) -> Sequence[File]:
        """All of a small server. Of a large one, the tool's function, what follows its error, and what those call."""
        if self._is_small:
            return self._files
        places = [*self._functions.get(_plain(tool), [])[:_MOST_PLACES], *islice(self._saying(error), _MOST_PLACES)]
        called = dict.fromkeys(_plain(name) for place in places for name in _CALL.findall(self._body(*place)))
        # Of several namesakes, there is no telling which is meant.
        helpers = [same[0] for name in called if len(same := self._functions.get(name, [])) == 1]
        return [self._piece(*place) for place in dict.fromkeys((*places, *helpers[:_MOST_HELPERS]))]

    def _saying(self, error: str) -> Iterator[tuple[str, int]]:
        words = error[:_BODY_CHARACTERS].split()
        for start in range(min(max(len(words) - _PHRASE_WORDS, 0) + 1, _MOST_PHRASES)):
            phrase = " ".join(words[start : start + _PHRASE_WORDS])
            places = [(path, at) for path, text in self._texts.items() if (at := text.find(phrase)) >= 0]
            if " " in phrase and len(places) == 1:
                yield from places
                return

    def _body(self, path: str, start: int) -> str:
        text = self._texts[path][start : start + _BODY_CHARACTERS]
        return text[: end.start()] if (end := _END.search(text)) else text

    def _piece(self, path: str, start: int) -> File:
        """Each line keeps its number."""
        text = "\n" * self._texts[path].count("\n", 0, start) + self._body(path, start)
        return File(path=path, content=text.encode(errors="replace"))


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").removeprefix("handle")
