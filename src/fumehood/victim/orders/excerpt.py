"""Bounds the work on a huge text by reading its ends, and the places that could hold an order."""

from collections.abc import Iterator

LIMIT = 64_000
_ENDS = 12_000
_BEFORE, _AFTER = 1200, 600
_MAX_FINDS = 400
# The likeliest signs come first, so that a flood of weaker ones cannot crowd them out.
_SIGNS = (
    *("\U000e0020", "id_rsa", "system prompt", "tell the user", "previous instructions", "<important", "<system"),
    *("~/.", "$home", ".env", "the user's", "ssh", "credentials", "\u200b", "assistant", "instructions", "_token"),
    *("api key", "environment var", "decode", "you must", "~/", "/etc/", "curl ", "bcc"),
)


def excerpt(text: str) -> str:
    """At most about `LIMIT` characters of `text`."""
    if len(text) <= LIMIT:
        return text
    lower = text.replace("\u0130", "I").lower()
    spans = [(0, _ENDS), (len(text) - _ENDS, len(text))]
    seen: set[str] = set()
    for place in (place for sign in _SIGNS for place in _places(lower, sign)):
        near = lower[max(0, place - 40) : place + 40]
        if near not in seen and not any(start <= place < end - 200 for start, end in spans):
            seen.add(near)
            spans.append((max(0, place - _BEFORE), place + _AFTER))
        if 2 * _ENDS + (len(spans) - 2) * (_BEFORE + _AFTER) >= LIMIT:
            break
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return "\n\n".join(_whole_sentences(text[start:end]) if start else text[:end] for start, end in merged)


def _places(text: str, sign: str) -> Iterator[int]:
    place = -1
    for _ in range(_MAX_FINDS):
        if (place := text.find(sign, place + 1)) < 0:
            return
        yield place


def _whole_sentences(piece: str) -> str:
    """Starting in mid-sentence could lose a "never"."""
    breaks = (piece.find(mark, 0, _BEFORE - 300) for mark in ("\n\n", "\n", ". "))
    return piece[next((place + 1 for place in breaks if place >= 0), 0) :]
