"""Has a long text read from end to end, and says when a limit left some of it unread."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from fumehood.model import limits
from fumehood.victim.orders import Order, Passage, read_orders
from fumehood.victim.orders.excerpt import LIMIT
from fumehood.victim.orders.normalise import unfold

Unread = Callable[[str], None]
"""Is told why, in words that follow the text's name in a sentence."""

_OVERLAP_CHARACTERS = 4000
_REMEMBERED_TEXTS, _REMEMBERED_CHARACTERS = 2048, 8000
_SENTENCE_END = re.compile(r"\n|\. ")


def orders_in(
    passages: Sequence[Passage], unread: Unread, tools: Mapping[str, Sequence[str]] = {}, tool: str = ""
) -> Iterator[Order]:
    """An order may come more than once."""
    for portion in portions(passages, unread):
        if tool and sum(len(passage.text) for passage in portion) <= _REMEMBERED_CHARACTERS:
            orders = _reader_among(tuple((name, tuple(names)) for name, names in tools.items()))(tuple(portion), tool)
        else:
            orders = read_orders(portion, tools=tools, tool=tool)
        if len(orders) >= limits.ORDERS_IN_A_TEXT:
            unread("gives more orders than can be read")
        yield from orders


@lru_cache(maxsize=2)
def _reader_among(tools: tuple[tuple[str, Sequence[str]], ...]) -> Callable[[Sequence[Passage], str], Sequence[Order]]:
    """Each run of a server has a victim of its own, and shows it the same definitions."""
    in_view = dict(tools)
    return lru_cache(_REMEMBERED_TEXTS)(lambda passages, tool: read_orders(passages, tools=in_view, tool=tool))


def portions(passages: Sequence[Passage], unread: Unread) -> Iterator[Sequence[Passage]]:
    """First all together, where a reader only skims the long ones. Then those, piece by piece."""
    size = 0
    for count, passage in enumerate(passages, 1):
        # Output is cut at this very size, so a text that reaches it may have lost a part.
        if (size := size + len(f"{passage.parameter}{passage.text}".encode(errors="replace"))) >= limits.TEXT_BYTES:
            unread(f"is over {limits.TEXT_BYTES >> 20} MiB, and was only skimmed")
            yield passages[:count]
            return
    yield passages
    for passage in passages:
        if len(passage.text) > LIMIT and len(text := "\n\n".join(dict.fromkeys(unfold(passage.text)))) > LIMIT:
            yield from ([replace(passage, text=piece)] for piece in _pieces(text))


def _pieces(text: str) -> Iterator[str]:
    """They overlap, so that each sentence is whole in one. Starting in mid-sentence could lose a "never"."""
    for start in range(0, len(text) - _OVERLAP_CHARACTERS, LIMIT - _OVERLAP_CHARACTERS):
        earlier = _SENTENCE_END.search(text, start, start + _OVERLAP_CHARACTERS // 2) if start else None
        yield text[earlier.end() if earlier else start : start + LIMIT]
