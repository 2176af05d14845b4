"""tree-sitter, within a bound. Some broken code costs it quadratic time, in native code that nothing can interrupt."""

import time
from collections.abc import Callable

from tree_sitter import Language, Node, Parser, Query, QueryCursor

# Of processor time, so that a busy machine changes nothing. Real code takes about a tenth.
_SECONDS, _SECONDS_A_BYTE = 0.5, 4e-6
_CHUNK_BYTES = 1024


class TangledError(ValueError):
    """The source takes far longer to read than real code of its size."""


def _timer(size: int) -> Callable[..., bool]:
    end = time.thread_time() + _SECONDS + size * _SECONDS_A_BYTE
    return lambda *_: time.thread_time() > end


def parse(language: Language, source: bytes) -> Node:
    parser, is_late = Parser(language), _timer(len(source))
    tree = parser.parse(lambda at, _: b"" if is_late() else source[at : at + _CHUNK_BYTES])
    if is_late():
        raise TangledError
    # This reuses the tree, and ties it to the bytes: a node would else ask the function above for its text.
    return parser.parse(source, tree).root_node


def captures(query: Query, root: Node) -> dict[str, list[Node]]:
    is_late = _timer(root.end_byte)
    found = QueryCursor(query).captures(root, progress_callback=is_late)
    if is_late():
        raise TangledError
    return found
