"""Tells a document's format. Only its first bytes and a few marks are looked at: nothing is parsed."""

import re
from typing import Literal

from fumehood.intake.files import decode

Kind = Literal["pdf", "office", "rtf", "notebook", "html", "closed", "absent", "broken"]
"""`closed` is the container of old and of encrypted office files. `absent` is a pointer to Git LFS."""

_HEAD_BYTES = 4096
_OFFICE_MEMBER = re.compile(rb"\[Content_Types\]\.xml|word/document|ppt/slides/|xl/work|content\.xml|epub\+zip")
_HTML = re.compile(r"(?is)\s*+(?><\?xml[^>]*>\s*|<!--.*?-->\s*)*<(?:!doctype html|html|head|body)[\s>]")
_BINARY_ENDING = re.compile(r"(?i)\.(?:pdf|(?:do[ct]|p[po]t|xl[st])[xm]?|o[dt][tps]|epub|rtf)$")


def kind_of(name: str, content: bytes) -> Kind | None:
    """None for plain text, and for whatever is no document."""
    head = decode(content[:_HEAD_BYTES])
    if content.startswith(b"PK\x03\x04") and _OFFICE_MEMBER.search(content):
        return "office"
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        return "closed"
    # A viewer takes a PDF whose mark comes a little late.
    if content.startswith(b"%PDF-") or (b"%PDF-" in content[:1024] and b"endobj" in content):
        return "pdf"
    if head.lstrip().startswith("{\\rtf"):
        return "rtf"
    if head.lstrip().startswith("{") and (
        name.lower().endswith(".ipynb") or all(key in decode(content) for key in ('"cells"', '"cell_type"'))
    ):
        return "notebook"
    if _HTML.match(head) or name.lower().endswith((".html", ".htm", ".xhtml")):
        return "html"
    if _BINARY_ENDING.search(name):
        if head.startswith("version https://git-lfs"):
            return "absent"
        return None if is_text(content) else "broken"
    return None


def is_text(content: bytes) -> bool:
    head = decode(content[:_HEAD_BYTES])
    return not content.startswith(b"PK\x03\x04") and len(re.findall("[\0-\x08\ufffd]", head)) * 10 <= len(head)
