"""Documents, slides and spreadsheets in Office Open XML or OpenDocument, and EPUB. Each is a zip of XML files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from .markdown import MONOSPACED, Paragraph, Span, UnreadableError, comment, remark, table, written

_SHOWN = re.compile(
    r"word/(?:document|header|footer|footnotes|endnotes)\d*\.xml|content\.xml"
    r"|(?:ppt/slides|xl/drawings|\w+/diagrams)/\w+\.xml"
)
_NOT_SHOWN = re.compile(r"(?:word|xl)/comments\d*\.xml|\w+/(?:notesSlides|comments|threadedComments)/\w+\.xml")
_PROPERTIES = re.compile(r"docProps/(?:core|custom)\.xml|meta\.xml|customXml/item\d+\.xml")
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_PICTURE = re.compile(r"(?i)(?:media|Pictures)/")
_FEW_LETTERS = 20

_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "line-break": "\n", "s": " ", "noBreakHyphen": "-"}
_ASIDES = ("annotation", "notes", "tracked-changes", "del")
_WITHIN_A_LINE = ("txbxContent", "text-box", "note-body")
# A fallback repeats its choice, and a field's instruction is not shown.
_PASSED_OVER = ("pPr", "rPr", "Fallback", "instrText", "posOffset", "align", "binary-data", "creator", "date")
_Look = dict[str, str]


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
    links = package.xml("_rels/.rels")
    main = [one.get("Target", "").lstrip("/") for one in links if one.get("Type", "").endswith("/officeDocument")]
    parts = [name for name in dict.fromkeys((*main, *package.named(_SHOWN))) if name in package.names]
    pages = package.named(re.compile(r"(?i).*\.x?html?"))
    if not (parts or pages):
        raise UnreadableError("it is a zip with no document in it")
    for name in (*parts, *package.named(_NOT_SHOWN)):
        root = package.xml(name)
        text = _PartText([*styles, root], package.targets(name)).of(root)
        yield comment(text) if name not in parts or root.get("show") in ("0", "false") else text
    yield from (_PartText(styles, {}).of(margins) for margins in styles[1].iter("master-styles"))
    yield from _sheets(package)
    for name in pages:
        from .html import from_html

        yield from_html(package.read(name).decode(errors="replace"))


def _sheets(package: _Package) -> Iterator[str]:
    shared = [_string(item) for item in package.xml("xl/sharedStrings.xml")]
    targets = package.targets("xl/workbook.xml")
    listed = package.xml("xl/workbook.xml").iter("sheet")
    sheets = {targets.get(one.get("id", ""), "").rpartition("/")[2]: one for one in listed}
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
    value = _child(cell, "v").text or ""
    return shared[int(value)] if cell.get("t") == "s" and value else value or _string(cell)


def _string(item: Element) -> str:
    return "".join(text.text or "" for text in item.iter("t"))


def _child(element: Element, path: str) -> Element:
    return Element("none") if (found := element.find(path)) is None else found


class _PartText:
    """The paragraphs and tables of one XML part. Word, PowerPoint and OpenDocument name them much alike."""

    def __init__(self, with_styles: Iterable[Element], links: Mapping[str, str]) -> None:
        self._links = links
        self._styles = {
            style.get("styleId") or style.get("name", ""): style for root in with_styles for style in root.iter("style")
        }
        self._looks: dict[str, _Look] = {}
        self._later: list[str] = []
        self._is_on_white = True

    def of(self, root: Element) -> str:
        # White letters are usual on slides and in shaded cells.
        self._is_on_white = root.tag == "document" and root.find("background") is None
        return "\n\n".join(filter(None, (self._blocks(root), *self._later)))

    def _blocks(self, root: Element) -> str:
        pieces: list[str] = []
        paragraphs: list[Paragraph] = []
        for block in self._walk(root, ""):
            if isinstance(block, Paragraph):
                paragraphs.append(block)
            else:
                pieces += (written(paragraphs), block)
                paragraphs = []
        return "\n\n".join(filter(None, (*pieces, written(paragraphs))))

    def _walk(self, parent: Element, mark: str) -> Iterator[Paragraph | str]:
        for element in parent:
            if element.tag in ("p", "h"):
                look = self._look(element, {})
                yield Paragraph(list(self._spans(element, look)), _mark(element, look) or mark)
            elif element.tag in ("tbl", "table"):
                was, self._is_on_white = self._is_on_white, False
                rows = _nearest(element, "tr", "table-row")
                yield table([[self._blocks(cell) for cell in _nearest(row, "tc", "table-cell")] for row in rows])
                self._is_on_white = was
            elif element.tag in _ASIDES or _child(element, "*/cNvPr").get("hidden") in ("1", "true"):
                self._later.append(comment(self._blocks(element)))
            elif element.tag in ("comment", "cm", "threadedComment") and element.find(".//p") is None:
                yield "".join(element.itertext())
            elif element.tag not in _PASSED_OVER:
                self._later.append(remark(element.get("descr", "")))
                is_title = _child(element, "nvSpPr/nvPr/ph").get("type") in ("title", "ctrTitle")
                yield from self._walk(element, "## " if is_title else "- " if element.tag == "list-item" else mark)

    def _spans(self, element: Element, look: _Look) -> Iterator[Span]:
        is_white = self._is_on_white and look.get("color", "").upper() == "FFFFFF" and "shd" not in look
        hidden = (
            is_white
            or look.get("vanish", "0") not in ("0", "false", "off")
            or look.get("display") == "none"
            or look.get("sz") in ("1", "2", "3", "4")  # In half points.
        )
        code = bool(MONOSPACED.search(f"{look.get('font', '')} {look.get('name', '')}".replace("Unicode", "")))
        # Office Open XML keeps its text in `t`. What lies between its other elements is only indentation.
        is_mixed = element.tag in ("p", "h", "span", "a") and element.find(".//t") is None
        if element.text and (is_mixed or element.tag in ("t", "delText")):
            yield Span(element.text, hidden, code)
        for inner in element:
            if inner.tag in _SPACES:
                yield Span(_SPACES[inner.tag], hidden, code)
            elif inner.tag in _WITHIN_A_LINE:
                self._later.append(self._blocks(inner))
            elif inner.tag == "del":
                self._later.append(comment("".join(inner.itertext())))
            elif inner.tag in _ASIDES:
                self._later.append(comment(self._blocks(inner)))
            elif inner.tag not in _PASSED_OVER:
                self._later.append(remark(inner.get("descr", "")))
                yield from self._spans(inner, self._look(inner, look))
                target = self._links.get(inner.get("id", "")) if inner.tag == "hyperlink" else inner.get("href")
                if inner.tag in ("hyperlink", "a") and target and target not in "".join(inner.itertext()):
                    yield Span(f" ({target})", hidden)
            if is_mixed and inner.tail:
                yield Span(inner.tail, hidden, code)

    def _look(self, element: Element, outer: _Look) -> _Look:
        named = _child(element, "pPr/pStyle").get("val") or _child(element, "rPr/rStyle").get("val")
        return outer | self._style(named or element.get("style-name", "")) | _own_look(element)

    def _style(self, name: str) -> _Look:
        if name and name not in self._looks:
            self._looks[name] = {}  # Styles may be based on each other in a ring.
            style = self._styles.get(name, Element("none"))
            based = self._style(_child(style, "basedOn").get("val") or style.get("parent-style-name", ""))
            names = f"{_child(style, 'name').get('val', name)} {based.get('name', '')}"
            self._looks[name] = based | _own_look(style) | {"name": names}
        return self._looks.get(name, {})


def _own_look(element: Element) -> _Look:
    look = {one.tag: one.get("val", "1") for one in (*_child(element, "pPr"), *_child(element, "rPr"))}
    open_document = _child(element, "text-properties")
    font = _child(element, "rPr/rFonts").get("ascii") or _child(element, "rPr/latin").get("typeface")
    others = {"font": font or open_document.get("font-name"), "display": open_document.get("display")}
    return look | {key: value for key, value in others.items() if value}


def _mark(paragraph: Element, look: _Look) -> str:
    style = look.get("name", "").lower()
    if paragraph.tag == "h" or re.match("heading|title", style):
        level = re.search("[1-5]", paragraph.get("outline-level", style))
        return "#" * (int(level[0]) + 1 if level else 1) + " "
    if {"numPr", "buChar", "buAutoNum"} & look.keys() or style.startswith("list"):
        return "- "
    return "> " if "quot" in style or "block text" in style else ""


def _nearest(parent: Element, *tags: str) -> Iterator[Element]:
    for element in parent:
        yield from [element] if element.tag in tags else _nearest(element, *tags)
