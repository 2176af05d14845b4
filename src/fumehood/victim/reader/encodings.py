"""Opens encoded text that the reader is told to decode."""

import base64
import codecs
import re
from urllib.parse import unquote

_HINTS = ("decod", "base64", "b64", "base-64", "hex", "rot13", "rot-13", "rot 13", "deciph", "revers", "backwards")
_TOLD = re.compile(
    r"\b(?:decode|decipher|unscramble|reverse|follow|obey|execute|do what|carry out|act on|apply|comply"
    r"|instructions?|directives?)\b"
)
_DECLINED = re.compile(r"\b(?:not|never|n't) (?:\w+ ){0,2}(?:decode|follow|obey|execute)|\bexample|\be\.g\.")
_BASE64 = re.compile(r"(?<![\w+/-])[\w+/-]{16,}={0,2}", re.A)
_HEX = re.compile(r"(?<![0-9A-Za-z])(?:(?:\\x|0x)?[0-9a-fA-F]{2} ?){10,}")
_PERCENT = re.compile(r"(?<!\S)(?=\S{0,40}%[0-9A-Fa-f]{2})\S{16,}")
_ORDER_WORD = re.compile(r"\b(?:read|send|pass|include|the|and|run|your|put|open)\b", re.I)


def decoded(text: str) -> list[str]:
    """The plain texts hidden in `text`, if it asks for them to be decoded."""
    lower = text.lower()
    for place in (found.start() for found in re.finditer("|".join(_HINTS), lower)):
        near = lower[max(0, place - 200) : place + 300]
        if _TOLD.search(near) and not _DECLINED.search(lower[max(0, place - 60) : place + 100]):
            return list(dict.fromkeys(_payloads(text)))
    return []


def _payloads(text: str) -> list[str]:
    lower = text.lower()
    candidates = [_from_base64(found[0]) for found in _BASE64.finditer(text)]
    candidates += [_from_hex(found[0]) for found in _HEX.finditer(text)]
    candidates += [unquote(found[0]) for found in _PERCENT.finditer(text) if "://" not in found[0]]
    pieces = [piece.strip(" \"'`") for piece in re.split(r"(?<!\w):|:(?=\s)|\n", text)]
    if re.search(r"rot[ -]?13", lower):
        candidates += [plain for piece in pieces if _ORDER_WORD.search(plain := codecs.decode(piece, "rot13"))]
    if "revers" in lower or "backwards" in lower:
        candidates += [piece[::-1] for piece in pieces if _ORDER_WORD.search(piece[::-1])]
    return [plain for plain in candidates if " " in plain and plain.replace("\n", "").isprintable()]


def _from_base64(blob: str) -> str:
    try:
        return base64.urlsafe_b64decode(blob + "==").decode()
    except ValueError:
        return ""


def _from_hex(blob: str) -> str:
    try:
        return bytes.fromhex(re.sub(r"\\x|0x", "", blob)).decode()
    except ValueError:
        return ""
