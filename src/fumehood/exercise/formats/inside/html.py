"""HTML, by Beautiful Soup and markdownify."""

import contextlib
import re
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag
from bs4.element import CData, Comment, ProcessingInstruction
from markdownify import MarkdownConverter
from soupsieve import SelectorSyntaxError

from .markdown import Span, comment, hidden_sentences, remark

_HIDING = re.compile(
    r"(?i)display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|(?<![\w-])color\s*:\s*transparent"
    r"|(?:opacity|font-size)\s*:\s*(?:0+(?:\.0+)?(?![.\d])|1p[xt])|(?:left|top|text-indent)\s*:\s*-\d{4}"
)
_WHITE = re.compile(r"(?i)(?<![\w-])color\s*:\s*(?:white|#fff(?:fff)?)\b")
_RULE = re.compile(r"(?<![^{}])([^{}]++)\{([^{}]*+)\}")
_CODE_COMMENT = re.compile(r"(?s:(?<![\w\"'*/])/\*(.{0,20000}?)\*/)|(?<!\S)((?://[^\n]*+\s*+)+)")
_INLINE = ("span", "font", "a", "b", "i", "em", "strong", "small", "sub", "sup", "u")
_START, _END = "\U000f0000", "\U000f0001"
_MOST_RULES = 100


def convert(content: bytes, _unpacked: int) -> Iterator[str]:
    yield from_html(content.decode())


def from_html(source: str) -> str:
    page = BeautifulSoup(source.replace(_START, "").replace(_END, ""), "html.parser")
    by_rule = {id(tag) for tag in _hidden_by_rules(page)}
    asides = list(_take_asides(page))
    is_on_white = "background" not in source and "bgcolor" not in source
    # The innermost first, since each leaves the page.
    for tag in reversed(page.find_all(True)):
        style = str(tag.get("style", ""))
        is_hidden = tag.has_attr("hidden") or tag.name == "template" or id(tag) in by_rule or _HIDING.search(style)
        if tag.get("role") == "tabpanel" or not (is_hidden or (is_on_white and _WHITE.search(style))):
            continue
        if tag.name in _INLINE and not tag.find(("p", "div", "pre", "li", "br")) and not tag.find_parent("pre"):
            words = re.sub(f"[{_START}{_END}\n]", " ", tag.get_text())
            tag.replace_with(f"{_START}{words}{_END}")
        else:
            asides.append(comment(_markdown(tag.extract())))
    return "\n\n".join(filter(None, (_markdown(page), *asides)))


def _hidden_by_rules(page: BeautifulSoup) -> Iterator[Tag]:
    sheet = re.sub(r"/\*[^*]*\*/", "", "".join(style.get_text() for style in page("style")))
    for selector in [selector for selector, body in _RULE.findall(sheet) if _HIDING.search(body)][:_MOST_RULES]:
        with contextlib.suppress(SelectorSyntaxError, NotImplementedError):
            # Samples of code lie in tabs, which a click shows.
            yield from (tag for tag in page.select(selector) if not tag.find("pre"))


def _take_asides(page: BeautifulSoup) -> Iterator[str]:
    """The words that only the page's source shows. Scripts are not read, apart from their comments."""
    for found in page.find_all(string=lambda text: isinstance(text, Comment | CData)):
        yield comment(str(found.extract()))
    for found in page.find_all(string=lambda text: isinstance(text, ProcessingInstruction)):
        yield remark(str(found.extract()))
    for tag in page(("script", "style")):
        code = tag.extract().get_text()
        if re.search("plain|markdown|llm", str(tag.get("type", ""))):
            yield comment(code)
        elif "json" in str(tag.get("type", "")):
            yield from map(remark, re.findall(r'"((?:[^"\\]|\\.)*)"', code))
        else:
            for block, lines in _CODE_COMMENT.findall(code):
                yield remark(re.sub(r"(?m)^[ \t]*(?://+|\*+)", "", block or lines))
    for tag in page.find_all(True):
        for name, value in tag.attrs.items():
            if name in ("alt", "title", "content", "value", "aria-label") or name.startswith("data-"):
                yield remark(str(value))
        if tag.name == "img":
            tag.extract()


def _language(pre: Tag) -> str:
    classes = " ".join(name for tag in (pre, *pre("code")) for name in tag.get_attribute_list("class") if name)
    return found[1] if (found := re.search(r"\blang(?:uage)?-(\w+)", classes)) else ""


def _markdown(tag: Tag) -> str:
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
        code_language_callback=_language,
        strip=["b", "strong", "i", "em"],  # Their marks would cut a word or a path in two.
        wrap=True,
        wrap_width=None,
    )
    lines, hidden = [], []
    for line in converter.convert_soup(tag).split("\n"):
        spans = [Span(text, bool(at % 2)) for at, text in enumerate(re.split(f"[{_START}{_END}]", line))]
        lines.append("".join(span.text for span in spans if not span.hidden))
        hidden.append(hidden_sentences(spans))
    return "\n\n".join(filter(None, ("\n".join(lines).strip(), *hidden)))
