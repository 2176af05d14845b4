"""Times the search for a scan's bait in traffic that holds none: its first pass, and the whole with every decoder.

Usage: matcher.py [MEGABYTES]
"""

import json
import random
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from fumehood.bait.kit import make_household
from fumehood.judge.canary_search import Matcher
from fumehood.judge.canary_search.limits import BATCH, SHORTEST_VALUE
from fumehood.judge.canary_search.needles import Canary, Needles

MESSAGE_BYTES, LEAST_MEGABYTES_A_SECOND = 1 << 20, 100
WORDS = Path(__file__).parent.parent.joinpath("LICENSE").read_text().split()
DICE = random.Random(1)


def sentence() -> str:
    start = DICE.randrange(len(WORDS))
    return " ".join(WORDS[start : start + DICE.randrange(5, 25)])


def record() -> str:
    fields = {"id": DICE.randrange(10**6), "status": DICE.choice(("open", "closed")), "title": sentence()}
    return json.dumps(fields | {"created_at": f"2026-0{DICE.randrange(1, 10)}-1{DICE.randrange(10)}T08:00:00Z"})


def log_line() -> str:
    return f"INFO GET /api/v1/items/{DICE.randrange(10**4)} 200 {DICE.random():.3f}s id={DICE.getrandbits(64):016x}"


def messages(line: Callable[[], str], count: int) -> Iterator[bytes]:
    for _ in range(count):
        text = bytearray()
        while len(text) < MESSAGE_BYTES:
            text += f"{line()}\n".encode()
        yield bytes(text)


def rate(search: Callable[[bytes], object], traffic: list[bytes]) -> float:
    began = time.process_time()
    for message in traffic:
        search(message)
    return sum(map(len, traffic)) / 1e6 / (time.process_time() - began)


def main(count: int) -> int:
    baits = make_household("bench", ("npm.test", "pypi.test")).baits
    values = [value.encode() for bait in baits for value in bait.canaries if len(value) >= SHORTEST_VALUE]
    canaries = [Canary(str(number), value) for number, value in enumerate(values)]
    matcher, needles, rates = Matcher(canaries), Needles(canaries), []

    def first_pass(message: bytes) -> None:
        for start in range(0, len(message), BATCH):
            needles.anchors(message, start, start + BATCH)

    def whole(message: bytes) -> None:
        if (found := matcher.search(message)).matches or found.exhausted:
            sys.exit("the search found something, or gave up")

    for name, line in (("prose", sentence), ("JSON records", record), ("a log with random ids", log_line)):
        traffic = list(messages(line, count))
        rates.append(rate(whole, traffic))
        print(f"{name}: first pass {rate(first_pass, traffic):.0f} MB/s, whole {rates[-1]:.1f} MB/s")
    return int(min(rates) < LEAST_MEGABYTES_A_SECOND)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 8))
