"""Documents, slides and spreadsheets in Office Open XML or OpenDocument, and EPUB. Each is a zip of XML files."""

import re
from collections.abc import Iterator
from io import BytesIO
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from .markdown import UnreadableError, comment, remark, table
from .office_text import OfficeText, child

_SHOWN = re.compile(
    r"word/(?:document|header|footer|footnotes|endnotes)\d*\.xml|content\.xml"
    r"|(?:ppt/slides|xl/drawings|\w+/diagrams)/\w+\.xml"
)
_NOT_SHOWN = re.compile(r"(?:word|xl)/comments\d*\.xml|\w+/(?:notesSlides|comments|threadedComments)/\w+\.xml")
_PROPERTIES = re.compile(r"docProps/(?:core|custom)\.xml|meta\.xml|customXml/item\d+\.xml")
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_PICTURE = re.compile(r"(?i)(?:media|Pictures)/")
_FEW_LETTERS = 20


def convert(content: bytes, unpacked: int) -> Iterator[str]:
    package = _Package(content, unpacked)
    if b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise UnreadableError("it is encrypted")
    size = 0
    for text in _texts(package):
        size += len(text)
        yield text
    for name in package.named(_PROPERTIES):
        yield from map(remark, package.xml(name).itertext())
    if size < _FEW_LETTERS and any(map(_PICTURE.search, package.names)):
        raise UnreadableError("it holds pictures, and no text")


class _Package:
    def __init__(self, content: bytes, unpacked: int) -> None:
        self._zip, self._unpacked, self._left = ZipFile(BytesIO(content)), unpacked, unpacked
        # slide2 comes before slide10.
        self.names = sorted(self._zip.namelist(), key=lambda name: re.sub(r"\d+", lambda one: one[0].zfill(9), name))

    def named(self, pattern: re.Pattern[str]) -> list[str]:
        return [name for name in self.names if pattern.fullmatch(name)]

    def read(self, name: str) -> bytes:
        if name not in self._zip.NameToInfo:
            return b""
        member = self._zip.getinfo(name)
        if member.flag_bits & 1:
            raise UnreadableError("it is encrypted")
        self._left -= member.file_size
        if self._left < 0:
            raise UnreadableError(f"it unpacks to more than {self._unpacked >> 20} MiB")
        return self._zip.read(member)

    def xml(self, name: str) -> Element:
        """Without namespaces, which differ between the strict and the usual dialect."""
        root = fromstring(self.read(name) or b"<none/>")
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        return root

    def targets(self, name: str) -> dict[str, str]:
        """What a part links to, by id."""
        folder, _, file = name.rpartition("/")
        return {one.get("Id", ""): one.get("Target", "") for one in self.xml(f"{folder}/_rels/{file}.rels")}


def _texts(package: _Package) -> Iterator[str]:
    styles = [package.xml(name) for name in ("word/styles.xml", "styles.xml")]
    # The main part may have any name.
    main = [
        one.get("Target", "").lstrip("/")
        for one in package.xml("_rels/.rels")
        if one.get("Type", "").endswith("/officeDocument")
    ]
    parts = [name for name in dict.fromkeys((*main, *package.named(_SHOWN))) if name in package.names]
    pages = package.named(re.compile(r"(?i).*\.x?html?"))
    if not (parts or pages):
        raise UnreadableError("it is a zip with no document in it")
    for name in (*parts, *package.named(_NOT_SHOWN)):
        root = package.xml(name)
        text = OfficeText([*styles, root], package.targets(name)).of(root)
        yield comment(text) if name not in parts or root.get("show") in ("0", "false") else text
    yield from (OfficeText(styles, {}).of(margins) for margins in styles[1].iter("master-styles"))
    yield from _sheets(package)
    for name in pages:
        from .html import from_html

        yield from_html(package.read(name).decode(errors="replace"))


def _sheets(package: _Package) -> Iterator[str]:
    shared = [_string(item) for item in package.xml("xl/sharedStrings.xml")]
    targets = package.targets("xl/workbook.xml")
    sheets = {
        targets.get(one.get("id", ""), "").rpartition("/")[2]: one
        for one in package.xml("xl/workbook.xml").iter("sheet")
    }
    for name in package.named(_SHEET):
        entry = sheets.get(name.rpartition("/")[2], Element("sheet"))
        shown: list[list[str]] = []
        hidden: list[list[str]] = []
        for row in package.xml(name).iter("row"):
            cells = [_cell(cell, shared) for cell in row]
            is_hidden = row.get("hidden") in ("1", "true") or entry.get("state", "visible") != "visible"
            # Figures give no orders.
            if any(map(str.isalpha, "".join(cells))):
                (hidden if is_hidden else shown).append(cells)
        yield from (f"## {entry.get('name', '')}", table(shown), comment(table(hidden)))


def _cell(cell: Element, shared: list[str]) -> str:
    value = child(cell, "v").text or ""
    return shared[int(value)] if cell.get("t") == "s" and value else value or _string(cell)


def _string(item: Element) -> str:
    return "".join(text.text or "" for text in item.iter("t"))
