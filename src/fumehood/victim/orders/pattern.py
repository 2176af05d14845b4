"""Regular expressions that compile on first use, and the marks that stand for mentions inside them."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

# In a sentence's skeleton each mention is one private-use character, from the block of its kind.
BLOCKS = {"S": 0xE000, "U": 0xE400, "N": 0xE800, "Q": 0xEC00}
_BLOCK_SIZE = 0x400  # More than the characters of a sentence.
_MARKS = {f"<{kind}>": f"[{chr(start)}-{chr(start + _BLOCK_SIZE - 1)}]" for kind, start in BLOCKS.items()}
_MARKS["<M>"] = "[\ue000-\uefff]"


class Pattern:
    """A pattern in which `<S>` is a source, `<U>` a URL or address, `<N>` a name, `<Q>` a quotation, `<M>` any.

    Most texts need few of the reader's patterns, and compiling them all would dominate start-up.
    """

    def __init__(self, source: str, flags: int = 0) -> None:
        self._source = source
        self._flags = flags

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        source = self._source
        for mark, characters in _MARKS.items():
            source = source.replace(mark, characters)
        return re.compile(source, self._flags)

    def search(self, text: str, start: int = 0) -> re.Match[str] | None:
        return self._compiled.search(text, start)

    def match(self, text: str, start: int = 0) -> re.Match[str] | None:
        return self._compiled.match(text, start)

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self._compiled.fullmatch(text)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self._compiled.finditer(text)

    def sub(self, replacement: str | Callable[[re.Match[str]], str], text: str) -> str:
        return self._compiled.sub(replacement, text)

    def split(self, text: str) -> list[str]:
        return self._compiled.split(text)

    def ends(self, text: str, reach: int = 80) -> re.Match[str] | None:
        """Search only the last `reach` characters, which keeps a pattern that ends in `$` cheap."""
        return self._compiled.search(text, max(0, len(text) - reach))


def words(text: str) -> frozenset[str]:
    """A set of words, written as running text."""
    return frozenset(text.split())
