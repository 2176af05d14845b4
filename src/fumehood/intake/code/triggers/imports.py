"""Which of an artifact's source files import which. It goes by names alone."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from fumehood.model.artifact import File

_IMPORTS = re.compile(r"""\b(?:import|require|from|source)\b[^\n]{0,200}|(?m:^[ \t]*\. .{0,200})""")
_INDEXES = ("__init__", "index")
_DEEPEST = 8
"""How many folders may lie between a module and the folder above its importer's."""


class Imports:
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
        lines = _IMPORTS.findall(self._sources[path].content.decode(errors="replace"))
        words = set(re.findall(r"[\w-]+", " ".join(lines)))
        above = posixpath.dirname(here := posixpath.dirname(path))
        wanted = words.union(_INDEXES)
        for folder in {here}.union(*(self._folders.get((above, word), ()) for word in words)):
            stems = self._stems[folder]
            fewer, more = (stems, wanted) if len(stems) < len(wanted) else (wanted, stems)
            yield from (one for stem in fewer if stem in more for one in stems[stem])
