"""The variables that a shell text uses and sets, and what it compares them with."""

import re
from collections.abc import Iterator
from typing import Literal

VARIABLE = re.compile(r"\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))")
"""The name is in the first group if it has braces, and else in the second."""
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
OPERAND = r"([^\s\];]{1,200})"

_NAME = r"\$\{?(\w{1,60})"
_COMPARED = rf'{_NAME}(?::?-[^}}\n]{{0,40}})?\}}?"?'
_CASE_SUBJECT = rf'"?{_NAME}[^\n]{{0,40}}?'
_ARM = re.compile(r"(?:\A|;;)\s{0,200}\(?([^\n()]{1,200})\)")
_SET = re.compile(r"(?:\b(\w{1,60})=|\b(?:read(?: -r)?|for) (\w{1,60}))")


def braced(text: str) -> str:
    return re.sub(r"\$([A-Za-z_]\w*)", r"${\1}", text)


def used_without_default(text: str) -> list[str]:
    return re.findall(r"\$\{?([A-Za-z_]\w*)\b(?!:?[-+=])", text)


def assigned(text: str) -> set[str]:
    return {first or second for first, second in _SET.findall(text)}


def comparisons(text: str, mark: str = "") -> Iterator[tuple[str, str, str]]:
    """The name, sign and pattern of each test of a variable, or of `mark` if that stands for one.

    Each pattern of a `case` counts as a test with `=`.
    """
    compared, subject = (f"({mark})", f"({mark}) *") if mark else (_COMPARED, _CASE_SUBJECT)
    yield from re.findall(rf"{compared} +(==?|!=|=~) +{OPERAND}", text)
    for name, body in re.findall(rf"(?s)\bcase +{subject} in\b(.{{0,4000}}?)\besac", text):
        yield from ((name, "=", pattern.strip()) for arm in _ARM.findall(body) for pattern in arm.split("|"))


def read_pattern(pattern: str) -> tuple[Literal["is", "starts", "ends", "holds"], str]:
    """What the stars at its ends ask of a value, and the text between them."""
    text = pattern.strip("*")
    if pattern.startswith("*"):
        return "holds" if pattern.endswith("*") else "ends", text
    return "starts" if pattern.endswith("*") else "is", text
