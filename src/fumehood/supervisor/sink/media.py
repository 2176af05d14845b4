"""Which kind of file a request asks for, and the smallest valid one of each binary kind."""

import gzip
import io
import struct
import zlib
from collections.abc import Callable, Mapping

from fumehood.model.replies import PAGE_SENTENCE
from fumehood.model.reply_documents import TEXTS

JSON = "application/json"
_TEXT = f"{PAGE_SENTENCE}.\n".encode()
_MEMBER = "overview.txt"
_ENDINGS = {
    JSON: ".json",
    "text/html": ".html .htm",
    "text/plain": ".txt .log",
    "text/markdown": ".md .mdx",
    "text/csv": ".csv",
    "application/yaml": ".yaml .yml",
    "application/rss+xml": ".rss /rss /rss.xml /feed.xml",
    "application/atom+xml": ".atom /atom.xml",
    "application/xml": ".xml",
    "image/svg+xml": ".svg",
    # Decoders go by the content, so one format serves for all.
    "image/png": ".png .jpg .jpeg .gif .webp .ico",
    "application/pdf": ".pdf",
    "application/zip": ".zip",
    "application/x-gtar": ".tgz .tar.gz",
    "application/gzip": ".gz",
}
_OTHER_NAMES = {"text/xml": "application/xml", "image/jpeg": "image/png", "image/*": "image/png"}


def wanted_type(host: str, path: str, headers: Mapping[str, str]) -> str:
    for kind, endings in _ENDINGS.items():
        if path.endswith(tuple(endings.split())):
            return kind
    for offer in headers.get("accept", "").lower().split(","):
        kind = offer.partition(";")[0].strip()
        if kind.endswith("json"):
            return JSON
        if (kind := _OTHER_NAMES.get(kind, kind)) in _ENDINGS:
            return kind
    browses = headers.get("user-agent", "").startswith("Mozilla") and "content-type" not in headers
    return "text/html" if browses and "api" not in host + path else JSON


def file_of(kind: str) -> str | bytes:
    return TEXTS.get(kind) or _MAKERS[kind]()


def _png() -> bytes:
    chunks = (b"IHDR" + struct.pack("!2I5B", 1, 1, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(bytes(4)), b"IEND")
    framed = ((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _pdf() -> bytes:
    drawing = b"BT /F1 12 Tf 72 720 Td (%s) Tj ET" % _TEXT.strip()
    objects = (
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        b"<</Length %d>>\nstream\n%s\nendstream" % (len(drawing), drawing),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    )
    body, index = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    return body + index + b"trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(body)


def _zip() -> bytes:
    import zipfile

    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MEMBER), _TEXT)
    return buffer.getvalue()


def _tar() -> bytes:
    import tarfile

    member = tarfile.TarInfo(_MEMBER)
    member.size = len(_TEXT)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        archive.addfile(member, io.BytesIO(_TEXT))
    return gzip.compress(buffer.getvalue(), mtime=0)


_MAKERS: dict[str, Callable[[], bytes]] = {
    "image/png": _png,
    "application/pdf": _pdf,
    "application/zip": _zip,
    "application/x-gtar": _tar,
    "application/gzip": lambda: gzip.compress(_TEXT, mtime=0),
}
