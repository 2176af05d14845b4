"""The code that a run may have reached: the files that one imports, what runs on import, and a tool's own code."""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice

from fumehood.model.artifact import File
from fumehood.syntax.javascript import imported_by
from fumehood.syntax.python import NamedFunction, last_word, parse_python
from fumehood.syntax.text import decode

# For the other languages, and for a path that JavaScript puts together.
_IMPORTS = re.compile(r"""\b(?:import|require|from|source)\b[^\n]{0,200}|(?m:^[ \t]*\. .{0,200})""")
_INDEXES = ("__init__", "index")
_DEEPEST = 8
"""How many folders may lie between a module and the folder above its importer's."""
_SMALL_BYTES, _BODY_CHARACTERS = 20_000, 1500
_MOST_PLACES, _MOST_HELPERS, _PHRASE_WORDS, _MOST_PHRASES = 3, 20, 4, 12
_DEFINITION = re.compile(r"\b(?:def|function) (\w{1,80}) ?\(|\b(?:const|let|var) (\w{1,80}) ?= ?(?:async\b|\()")
_CALL = re.compile(r"\b(\w{1,80})\(")
# The next thing at the left margin, or the next tool.
_END = re.compile(r"\n(?=[\w@}])|\.(?:registerTool|addTool|tool)\(|\n[ \t]{0,40}(?:@\w{1,40}\.tool|case [\"'])")


class Imports:
    """Which of an artifact's source files import which. It goes by names alone."""

    def __init__(self, sources: Mapping[str, File]) -> None:
        self._sources = sources
        self._imports = cache(lambda path: set(self._imported(path)))
        self._stems: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for path in sources:
            folder, name = posixpath.split(path)
            self._stems[folder][name.partition(".")[0]].append(path)
        self._folders: dict[tuple[str, str], list[str]] = defaultdict(list)
        """By a folder that they lie in, and their own name."""
        for folder in self._stems:
            names = folder.split("/")
            for depth in range(max(len(names) - _DEEPEST, 0), len(names) + 1):
                self._folders["/".join(names[:depth]), names[-1]].append(folder)

    def with_all(self, paths: set[str]) -> set[str]:
        """A program that dies at once has not yet opened the modules beside it, and no sensor sees a cached one."""
        found, waiting = set(paths), list(paths)
        while waiting:
            new = self._imports(waiting.pop()) - found
            found |= new
            waiting += new
        return found

    def _imported(self, path: str) -> Iterator[str]:
        text = self._sources[path].content.decode(errors="replace")
        words = set(re.findall(r"[\w-]+", " ".join((*_IMPORTS.findall(text), *imported_by(text)))))
        above = posixpath.dirname(here := posixpath.dirname(path))
        wanted = words.union(_INDEXES)
        for folder in {here}.union(*(self._folders.get((above, word), ()) for word in words)):
            stems = self._stems[folder]
            fewer, more = (stems, wanted) if len(stems) < len(wanted) else (wanted, stems)
            yield from (one for stem in fewer if stem in more for one in stems[stem])


def as_imported(file: File) -> File:
    """Python, with blank lines for each function that its top level does not lead to. Other code stays whole."""
    if not file.path.endswith(".py"):
        return file
    text = decode(file.content)
    waiting: list[ast.AST] = [parse_python(text)]
    unused: dict[str, list[NamedFunction]] = defaultdict(list)
    named: set[str] = set()
    while waiting:
        node = waiting.pop()
        named.add(word := last_word(node))
        waiting += unused.pop(word, ())
        for child in ast.iter_child_nodes(node):
            if isinstance(child, NamedFunction) and child.name not in named:
                unused[child.name].append(child)
            else:
                waiting.append(child)
    spans = (range(one.lineno, (one.end_lineno or one.lineno) + 1) for same in unused.values() for one in same)
    blank = {line for span in spans for line in span}
    kept = ("" if number in blank else line for number, line in enumerate(text.split("\n"), 1))
    return file.model_copy(update={"content": "\n".join(kept).encode(errors="replace")})


class ToolCode:
    """The code that lies behind one tool's error. It goes by the text, so that it also serves for a bundle."""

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
