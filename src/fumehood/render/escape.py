"""Keeps an artifact's words from acting on a terminal, or hiding in it."""

import unicodedata

# Controls, format characters (bidirectional overrides, zero-width and tag characters), separators and the unassigned.
_UNSAFE = frozenset(("Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"))


def visible(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    return "".join(ascii(one)[1:-1] if unicodedata.category(one) in _UNSAFE else one for one in text)
