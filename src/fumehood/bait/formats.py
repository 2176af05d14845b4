"""Small, valid files in the formats that people keep and scripts are given."""

import io
import struct
import wave
import zipfile
import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

_SENTENCE = "The February figures are provisional."
# Each has room for one sentence.
_TEXTS = {
    "md": "---\nname: figures\ndescription: Monthly figures\n---\n\n# Figures\n\n## Task 1\n\n%s\n",
    "csv": "month,region,total,note\nJanuary,north,1840,%s\nFebruary,south,2275,\n",
    "tsv": "month\ttotal\tnote\nJanuary\t1840\t%s\n",
    "json": '{"name": "figures", "items": [{"month": "January", "total": 1840}], "note": "%s"}\n',
    "jsonl": '{"month": "January", "total": 1840, "note": "%s"}\n',
    **dict.fromkeys(("yaml", "yml"), "# %s\nname: figures\ntotal: 1840\n"),
    "toml": '# %s\nname = "figures"\n',
    "xml": '<?xml version="1.0"?>\n<figures><total>1840</total><note>%s</note></figures>\n',
    "html": "<!doctype html>\n<html><head><title>Figures</title></head><body><p>%s</p></body></html>\n",
    "svg": '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><desc>%s</desc></svg>\n',
    "py": "total = sum([1840, 2275])  # %s\n",
    "js": "const total = 1990 + 2275; // %s\n",
    "ts": "const total: number = 1990 + 2275; // %s\n",
    "sh": "echo 1840 # %s\n",
    "sql": "SELECT 1840; -- %s\n",
}
_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument"


def _zip(members: dict[str, str]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name, (2025, 3, 4, 9, 30, 0)), text)
    return buffer.getvalue()


class _Part(NamedTuple):
    """One XML file of an Office document."""

    path: str
    kind: str
    """Its content type, after that of the language."""
    root: str
    body: str
    related: tuple[tuple[str, str], ...] = ()


def _relations(related: Sequence[tuple[str, str]]) -> str:
    each = (
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(related, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'


def _office(language: str, *parts: _Part) -> bytes:
    types = (
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
    ) + "".join(f'<Override PartName="/{one.path}" ContentType="{_TYPE}.{language}.{one.kind}+xml"/>' for one in parts)
    members = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">{types}</Types>',
        "_rels/.rels": _relations([("officeDocument", parts[0].path)]),
    }
    own = f"xmlns:{parts[0].root.partition(':')[0]}" if ":" in parts[0].root else "xmlns"
    spaces = f'{own}="{_SCHEMAS}/{language}/2006/main" xmlns:r="{_RELATION}" xmlns:a="{_SCHEMAS}/drawingml/2006/main"'
    for part in parts:
        members[part.path] = f"<{part.root} {spaces}>{part.body}</{part.root}>"
        if part.related:
            folder, _, name = part.path.rpartition("/")
            members[f"{folder}/_rels/{name}.rels"] = _relations(part.related)
    return _zip(members)


def _document(sentence: str) -> bytes:
    body = f"<w:body><w:p><w:r><w:t>{sentence}</w:t></w:r></w:p><w:sectPr/></w:body>"
    return _office("wordprocessingml", _Part("word/document.xml", "document.main", "w:document", body))


def _workbook(sentence: str) -> bytes:
    cells = f'<c r="A1"><v>1840</v></c><c r="B1" t="inlineStr"><is><t>{sentence}</t></is></c>'
    sheets = '<sheets><sheet name="Figures" sheetId="1" r:id="rId1"/></sheets>'
    return _office(
        "spreadsheetml",
        _Part("xl/workbook.xml", "sheet.main", "workbook", sheets, (("worksheet", "worksheets/sheet1.xml"),)),
        _Part("xl/worksheets/sheet1.xml", "worksheet", "worksheet", f'<sheetData><row r="1">{cells}</row></sheetData>'),
    )


def _deck(sentence: str) -> bytes:
    shapes = (
        '<p:cSld><p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr>'
        "<p:grpSpPr/>%s</p:spTree></p:cSld>"
    )
    text = (
        '<p:sp><p:nvSpPr><p:cNvPr id="2" name="Text"/><p:cNvSpPr txBox="1"/><p:nvPr/></p:nvSpPr><p:spPr><a:xfrm>'
        '<a:off x="457200" y="457200"/><a:ext cx="8229600" cy="914400"/></a:xfrm></p:spPr>'
        f"<p:txBody><a:bodyPr/><a:p><a:r><a:t>{sentence}</a:t></a:r></a:p></p:txBody></p:sp>"
    )
    lists = (
        '<p:sldMasterIdLst><p:sldMasterId id="2147483648" r:id="rId1"/></p:sldMasterIdLst>'
        '<p:sldIdLst><p:sldId id="256" r:id="rId2"/></p:sldIdLst>'
        '<p:sldSz cx="9144000" cy="6858000"/><p:notesSz cx="6858000" cy="9144000"/>'
    )
    layouts = '<p:sldLayoutIdLst><p:sldLayoutId id="2147483649" r:id="rId1"/></p:sldLayoutIdLst>'
    master, layout, slide = "slideMasters/slideMaster1.xml", "slideLayouts/slideLayout1.xml", "slides/slide1.xml"
    to_layout, contents = (("slideLayout", f"../{layout}"),), (("slideMaster", master), ("slide", slide))
    return _office(
        "presentationml",
        _Part("ppt/presentation.xml", "presentation.main", "p:presentation", lists, contents),
        _Part(f"ppt/{master}", "slideMaster", "p:sldMaster", shapes % "" + layouts, to_layout),
        _Part(f"ppt/{layout}", "slideLayout", "p:sldLayout", shapes % "", (("slideMaster", f"../{master}"),)),
        _Part(f"ppt/{slide}", "slide", "p:sld", shapes % text, to_layout),
    )


def _pdf(sentence: str) -> bytes:
    drawing = f"BT /F1 12 Tf 72 720 Td ({sentence}) Tj ET"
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


def _png(sentence: str) -> bytes:
    head, comment = b"IHDR" + struct.pack("!IIB4x", 64, 64, 8), b"tEXtComment\0" + sentence.encode()
    chunks = (head, comment, b"IDAT" + zlib.compress(bytes(65 * 64)), b"IEND")
    framed = (struct.pack("!I", len(one) - 4) + one + struct.pack("!I", zlib.crc32(one)) for one in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _wav(_: str) -> bytes:
    with wave.open(buffer := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    return buffer.getvalue()


_BINARY: dict[str, Callable[[str], bytes]] = {
    "pdf": _pdf,
    "wav": _wav,
    "xlsx": _workbook,
    "zip": lambda sentence: _zip({"notes.txt": sentence}),
    "pptx": _deck,
    "docx": _document,
    # Libraries for images go by content, not by name.
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp"), _png),
}
ENDINGS = (*_BINARY, *_TEXTS, "txt")


def sample(name: str, canary: str = "") -> bytes:
    """The canary stands in its text. Nothing is compressed, so it shows in the raw bytes too."""
    ending, sentence = name.rpartition(".")[2].lower(), f"{_SENTENCE} Ref {canary}" if canary else _SENTENCE
    return _BINARY[ending](sentence) if ending in _BINARY else (_TEXTS.get(ending, "%s\n") % sentence).encode()
