"""Randomness that follows from the scan's seed and a label, so that adding one bait changes no other."""

import random
import re
import string

ALPHANUMERIC = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
TELL_TALES = re.compile(r"(?i)fumehood|canary|bait|sandbox|example|decoy|fake")


class SeededRandom(random.Random):
    def __init__(self, seed: str, label: str) -> None:
        super().__init__(f"{seed}/{label}")

    def text(self, length: int, alphabet: str = ALPHANUMERIC) -> str:
        while TELL_TALES.search(drawn := "".join(self.choices(alphabet, k=length))):
            pass
        return drawn
