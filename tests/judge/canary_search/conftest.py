import random
import string

import pytest

from fumehood.judge.canary_search import Matcher
from fumehood.judge.canary_search.needles import Canary


@pytest.fixture(scope="session")
def canaries():
    """As many as a scan plants, by key."""
    rng = random.Random(1)
    letters = string.ascii_letters + string.digits

    def token(length, alphabet=letters):
        return "".join(rng.choices(alphabet, k=length)).encode()

    values = {
        "token": token(36),
        "short": token(16),
        "long": token(80),
        "aws": token(12) + b"/" + token(13) + b"+" + token(13),
        "dashed": token(9) + b"-" + token(9) + b"_" + token(9),
        "hex": token(32, "0123456789abcdef"),
        "phrase": b"orbit velvet canyon mimic ladder oyster",
        "user": b"mkovarz7",
        **{f"other{n}": token(rng.randint(16, 64)) for n in range(42)},
    }
    return {
        key: Canary(key, value, (b"tok_" + value, b"[default]\nkey = %s\n" % value)) for key, value in values.items()
    }


@pytest.fixture(scope="session")
def matcher(canaries):
    return Matcher(canaries.values())
