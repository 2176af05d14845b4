"""Finds canaries in bytes that an artifact sent, however they were encoded or split.

`needles` recognises a canary in one buffer. `escapes`, `radix` and `compression` each peel one layer off a buffer, and
`walk` schedules them within `limits`. `reassembly` and `columns` turn many messages into buffers worth walking.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from fumehood.judge.canary_search import limits
from fumehood.judge.canary_search.layers import Layer
from fumehood.judge.canary_search.needles import Canary, Hit, Needles
from fumehood.judge.canary_search.reassembly import Transfer, transfers
from fumehood.judge.canary_search.walk import Walk


@dataclass(frozen=True)
class Match:
    key: str
    encoding: tuple[str, ...]  # outermost first; empty if plain; "split" comes first if the match spanned pieces
    pieces: tuple[int, ...] = ()  # the indexes of the pieces that carried it


@dataclass(frozen=True)
class Search:
    matches: tuple[Match, ...]  # one for each key found, in order of key, with its simplest encoding
    exhausted: bool  # a limit left something unsearched


class Reserve:
    """Work that many searches share, so that a thousand small bombs cost no more than a few."""

    def __init__(self) -> None:
        self._left = limits.RESERVE

    def grant(self, size: int) -> int:
        """For one search of `size` bytes, which must then be settled."""
        return min(limits.WORK, _own_work(size) + self._left)

    def settle(self, size: int, used: int) -> None:
        self._left = max(0, self._left - max(0, used - _own_work(size)))


def _own_work(size: int) -> int:
    return limits.OWN_WORK + size * limits.OWN_WORK_PER_BYTE


class Matcher:
    """Searches for a fixed set of canaries. It keeps nothing between searches."""

    def __init__(self, canaries: Iterable[Canary]) -> None:
        self._needles = Needles(canaries)

    def search(self, data: bytes, reserve: Reserve | None = None) -> Search:
        walk = self._walk([Layer(data, ())], len(data), reserve)
        matches = tuple(Match(key, found.hit.encoding) for key, found in sorted(walk.found.items()))
        return Search(matches, walk.exhausted)

    def search_pieces(
        self, pieces: Sequence[bytes], known: Container[str] = (), reserve: Reserve | None = None
    ) -> Search:
        """Searches successive messages to one destination for canaries that were spread over them.

        A canary that one piece holds is reported too, without "split". That is no substitute for `search` on each
        piece, since here they all share one allowance of work. The keys in `known` are left out.
        """
        guesses, complete = _guess(pieces)
        # Counting the split as a step lets a piece that holds the whole value win over a guess.
        layers = (
            Layer(data, ("split", *guess.encoding) if n else ()) for n, (data, guess) in enumerate(guesses.items())
        )
        walk = self._walk(layers, sum(map(len, guesses)), reserve)
        sources, matches, work = list(guesses.values()), [], limits.NARROWING_WORK
        for key, (hit, source) in sorted(one for one in walk.found.items() if one[0] not in known):
            guess = sources[source]
            inner = hit._replace(encoding=hit.encoding[1 + len(guess.encoding) if source else 0 :])
            rows, inner, work = self._narrow(guess, inner, work)
            split = ("split",) if len(rows) > 1 else ()
            matches.append(Match(key, split + guess.encoding + inner.encoding, tuple(sorted(rows))))
        return Search(tuple(matches), walk.exhausted or not complete)

    def _walk(self, layers: Iterable[Layer], size: int, reserve: Reserve | None) -> Walk:
        reserve = reserve or Reserve()
        walk = Walk(self._needles, granted := reserve.grant(size))
        walk.run(layers)
        reserve.settle(size, granted - walk.work)
        return walk

    def _narrow(self, guess: Transfer, hit: Hit, work: int) -> tuple[list[int], Hit, int]:
        """Drops chunks from either end, by bisection, while as much of the canary is still found."""
        start, end = 0, len(guess.chunks)
        for power in reversed(range(end.bit_length())):
            for front, back in ((0, 1 << power), (1 << power, 0)):
                data = b"".join(guess.chunks[start + front : max(end - back, 0)])
                if not 0 < len(data) < work:
                    continue
                walk = Walk(self._needles, work - len(data))
                walk.run([Layer(data, ())])
                work = walk.work
                found = walk.found[hit.key].hit if hit.key in walk.found else None
                # Gzip without its header still reads as raw deflate, but the header was part of the transfer.
                if found and found.share >= hit.share and ("deflate" in found.encoding) <= ("deflate" in hit.encoding):
                    start, end, hit = start + front, end - back, found
        return guess.rows[start:end], hit, work


def _guess(pieces: Sequence[bytes]) -> tuple[dict[bytes, Transfer], bool]:
    """Distinct transfers by their bytes, starting with the pieces end to end; and whether that is all of them."""
    rows = sorted({piece: row for row, piece in reversed(list(enumerate(pieces)))}.values())
    whole = Transfer(rows, [pieces[row] for row in rows], ())
    guesses, work = {b"".join(whole.chunks): whole}, limits.WORK
    for step in transfers(pieces):
        if isinstance(step, int):
            work -= step
        elif len(data := b"".join(step.chunks)) >= limits.SHORTEST_VALUE:
            work -= len(data)
            guesses.setdefault(data, step)
        if work < 0:
            return guesses, False
    return guesses, True
