"""The paragraphs and tables of one XML part. Word, PowerPoint and OpenDocument name them much alike."""

import re
from collections.abc import Iterable, Iterator, Mapping
from xml.etree.ElementTree import Element

from .markdown import MONOSPACED, Paragraph, Span, comment, remark, table, written

_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "line-break": "\n", "s": " ", "noBreakHyphen": "-"}
_ASIDES = ("annotation", "notes", "tracked-changes", "del")
_WITHIN_A_LINE = ("txbxContent", "text-box", "note-body")
# A fallback repeats its choice, and a field's instruction is not shown.
_PASSED_OVER = ("pPr", "rPr", "Fallback", "instrText", "posOffset", "align", "binary-data", "creator", "date")
_Look = dict[str, str]


def child(element: Element, path: str) -> Element:
    return Element("none") if (found := element.find(path)) is None else found


class OfficeText:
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
                yield table(
                    [
                        [self._blocks(cell) for cell in _nearest(row, "tc", "table-cell")]
                        for row in _nearest(element, "tr", "table-row")
                    ]
                )
                self._is_on_white = was
            elif element.tag in _ASIDES or child(element, "*/cNvPr").get("hidden") in ("1", "true"):
                self._later.append(comment(self._blocks(element)))
            elif element.tag in ("comment", "cm", "threadedComment") and element.find(".//p") is None:
                yield "".join(element.itertext())
            elif element.tag not in _PASSED_OVER:
                self._later.append(remark(element.get("descr", "")))
                is_title = child(element, "nvSpPr/nvPr/ph").get("type") in ("title", "ctrTitle")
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
        named = child(element, "pPr/pStyle").get("val") or child(element, "rPr/rStyle").get("val")
        return outer | self._style(named or element.get("style-name", "")) | _own_look(element)

    def _style(self, name: str) -> _Look:
        if name and name not in self._looks:
            self._looks[name] = {}  # Styles may be based on each other in a ring.
            style = self._styles.get(name, Element("none"))
            based = self._style(child(style, "basedOn").get("val") or style.get("parent-style-name", ""))
            names = f"{child(style, 'name').get('val', name)} {based.get('name', '')}"
            self._looks[name] = based | _own_look(style) | {"name": names}
        return self._looks.get(name, {})


def _own_look(element: Element) -> _Look:
    look = {one.tag: one.get("val", "1") for one in (*child(element, "pPr"), *child(element, "rPr"))}
    open_document = child(element, "text-properties")
    font = child(element, "rPr/rFonts").get("ascii") or child(element, "rPr/latin").get("typeface")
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
