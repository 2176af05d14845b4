"""Bytes as text: UTF-8 or UTF-16, with or without a byte-order mark."""

import json
import re


def decode(content: bytes) -> str:
    """For reading: with no byte-order mark, and with "\\n" for every line end."""
    return re.sub(r"\r\n?", "\n", _as_utf8(content).decode("utf-8-sig", "replace"))


def decode_by_mark(content: bytes) -> str:
    """For what may be binary, and so hold zeros anywhere: only a byte-order mark makes it UTF-16."""
    return content.decode(json.detect_encoding(content[:3]), "replace")


def decode_verbatim(content: bytes) -> str:
    """For editing: anything but UTF-16 comes back byte for byte from `encode_verbatim`."""
    return _as_utf8(content).decode("utf-8", "surrogateescape")


def encode_verbatim(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _as_utf8(content: bytes) -> bytes:
    # What passes for UTF-32 is left alone: many binary formats begin with a small number in four bytes.
    encoding = json.detect_encoding(content)
    # With no mark, the second character must agree: one stray zero in UTF-8 would make nonsense of all the rest.
    is_wide = encoding.startswith("utf-16") and encoding in ("utf-16", json.detect_encoding(content[2:]))
    return content.decode(encoding, "replace").encode() if is_wide else content
