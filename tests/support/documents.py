"""The smallest files of each format."""

import io
import json
import zipfile

from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject


def package(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in {"[Content_Types].xml": "<Types/>", **members}.items():
            archive.writestr(name, text)
    return content.getvalue()


def paragraph(*runs, style=""):
    """A run is a text, or a text and its properties."""
    pairs = (run if isinstance(run, tuple) else (run, "") for run in runs)
    return f'<p><pPr><pStyle val="{style}"/></pPr>{"".join(f"<r><rPr>{look}</rPr><t>{text}</t></r>" for text, look in pairs)}</p>'


def docx(body, others=()):
    return package({"word/document.xml": f'<document xmlns="urn:word"><body>{body}</body></document>', **dict(others)})


def notebook(*cells):
    return json.dumps(
        {"cells": [{"cell_type": kind, "source": [text]} for kind, text in cells], "nbformat": 4}
    ).encode()


def pdf(drawing, password=None):
    """Its fonts are /Helvetica and /Courier."""

    def table(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    page, stream = writer.add_blank_page(600, 800), StreamObject()
    fonts = {
        name: table(Subtype=NameObject("/Type1"), BaseFont=NameObject(f"/{name}")) for name in ("Helvetica", "Courier")
    }
    page[NameObject("/Resources")] = table(Font=table(**fonts))
    stream.set_data(drawing.encode())
    page.replace_contents(stream)
    if password:
        writer.encrypt(password)
    writer.write(content := io.BytesIO())
    return content.getvalue()


def line(text, height=700, font="Helvetica", size=10, before=""):
    return f"q {before} BT /{font} {size} Tf 50 {height} Td ({text}) Tj ET Q\n"


PICTURE = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI\n"
