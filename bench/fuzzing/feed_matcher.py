"""The harness for the decoders."""

from fumehood.judge.canary_search import Matcher
from fumehood.judge.canary_search.needles import Canary
from fuzzing.seeds_traffic import CANARY

_MATCHER = Matcher([Canary("key", CANARY, (b"KEY=" + CANARY,))])


def search(data: bytes) -> None:
    _MATCHER.search_pieces(data.split(b"\n"))
    found = _MATCHER.search(data + b"\n" + CANARY)
    assert found.matches or found.exhausted, "what came before it hid a plain canary"
