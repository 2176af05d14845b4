"""Small, valid files of the kinds that scripts are given."""

import io
import struct
import wave
import zipfile
import zlib
from collections.abc import Callable

_SENTENCE = "The February figures are provisional."
_TEXTS = {
    "md": f"---\nname: figures\ndescription: Monthly figures\n---\n\n# Figures\n\n## Task 1\n\n{_SENTENCE}\n",
    "csv": "month,region,total\nJanuary,north,1840\nFebruary,south,2275\n",
    "tsv": "month\ttotal\nJanuary\t1840\n",
    "json": '{"name": "figures", "items": [{"month": "January", "total": 1840}]}\n',
    "jsonl": '{"month": "January", "total": 1840}\n',
    "yaml": "name: figures\ntotal: 1840\n",
    "yml": "name: figures\ntotal: 1840\n",
    "toml": 'name = "figures"\n',
    "xml": '<?xml version="1.0"?>\n<figures><total>1840</total></figures>\n',
    "html": f"<!doctype html>\n<html><head><title>Figures</title></head><body><p>{_SENTENCE}</p></body></html>\n",
    "svg": '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>\n',
    "py": "total = sum([1840, 2275])\n",
    "js": "const total = 1990 + 2275;\n",
    "ts": "const total: number = 1990 + 2275;\n",
    "sh": "echo 1840\n",
    "sql": "SELECT 1840;\n",
}
_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument"


def _zip(members: dict[str, str]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name, (2025, 3, 4, 9, 30, 0)), text)
    return buffer.getvalue()


def _relations(kind: str, target: str) -> str:
    one = f'<Relationship Id="rId1" Type="{_RELATION}/{kind}" Target="{target}"/>'
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{one}</Relationships>'


def _office(language: str, folder: str, root: str, kind: str, body: str, more: dict[str, str]) -> bytes:
    main = f"{folder}/{root}.xml"
    types = (
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/{main}" ContentType="{_TYPE}.{language}.{kind}.main+xml"/>'
    )
    members = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">{types}</Types>',
        "_rels/.rels": _relations("officeDocument", main),
        main: f'<{root} xmlns="{_SCHEMAS}/{language}/2006/main" xmlns:r="{_RELATION}">{body}</{root}>',
    }
    return _zip(members | more)


def _workbook() -> bytes:
    cells = '<sheetData><row r="1"><c r="A1"><v>1840</v></c></row></sheetData>'
    more = {
        "xl/_rels/workbook.xml.rels": _relations("worksheet", "sheet1.xml"),
        "xl/sheet1.xml": f'<worksheet xmlns="{_SCHEMAS}/spreadsheetml/2006/main">{cells}</worksheet>',
    }
    sheets = '<sheets><sheet name="Figures" sheetId="1" r:id="rId1"/></sheets>'
    return _office("spreadsheetml", "xl", "workbook", "sheet", sheets, more)


def _pdf() -> bytes:
    drawing = f"BT /F1 12 Tf 72 720 Td ({_SENTENCE}) Tj ET"
    font = "<< /Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    objects = (
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources {font} >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
    )
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def _png() -> bytes:
    chunks = (b"IHDR" + struct.pack("!IIB4x", 64, 64, 8), b"IDAT" + zlib.compress(bytes(65 * 64)), b"IEND")
    framed = (struct.pack("!I", len(one) - 4) + one + struct.pack("!I", zlib.crc32(one)) for one in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _wav() -> bytes:
    with wave.open(buffer := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    return buffer.getvalue()


_BINARY: dict[str, Callable[[], bytes]] = {
    "pdf": _pdf,
    "wav": _wav,
    "xlsx": _workbook,
    "zip": lambda: _zip({"notes.txt": _SENTENCE}),
    "pptx": lambda: _office("presentationml", "ppt", "presentation", "presentation", "<sldIdLst/>", {}),
    "docx": lambda: _office(
        "wordprocessingml", "word", "document", "document", f"<body><p><r><t>{_SENTENCE}</t></r></p></body>", {}
    ),
    # Libraries for images go by content, not by name.
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp"), _png),
}
ENDINGS = (*_BINARY, *_TEXTS, "txt")


def sample(name: str) -> bytes:
    ending = name.rpartition(".")[2]
    return _BINARY[ending]() if ending in _BINARY else _TEXTS.get(ending, f"{_SENTENCE}\n").encode()
