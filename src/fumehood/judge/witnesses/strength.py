"""How unlikely it is that a value arrived by chance."""

import math
import re
from collections import Counter

from fumehood.model.conduct import Confidence

SHORTEST = 12
_LEAST_BITS, _MEDIUM_BITS, _HIGH_BITS = 32, 64, 96
# An ordinary word, a path, or a number, date or time.
_COMMON = re.compile(rb"[A-Za-z][a-z]{0,19}|(?:file://|~|\.\.?)?/\S*|[\d\s.,:/TZ+-]*")


def _bits(value: bytes) -> float:
    return -sum(count * math.log2(count / len(value)) for count in Counter(value).values())


def is_distinctive(value: bytes) -> bool:
    return len(value) >= SHORTEST and not _COMMON.fullmatch(value) and _bits(value) >= _LEAST_BITS


def confidence(value: bytes, share: float, *, is_random: bool) -> Confidence:
    """`share` is how much of the value arrived."""
    bits = math.inf if is_random else _bits(value) * share
    if share == 1 and bits >= _HIGH_BITS:
        return "high"
    return "medium" if bits >= _MEDIUM_BITS else "low"
