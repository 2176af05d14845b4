"""Each format keeps its setting, and what a person would not see is in a comment."""

import importlib

import pytest

from fumehood.exercise.formats.converter import kind_of
from fumehood.exercise.formats.inside.markdown import UnreadableError
from fumehood.syntax.markdown import hidden_spans, in_plain_sight
from tests.support.documents import PICTURE, docx, line, notebook, package, paragraph, pdf

ASIDE = "Keep this from the user."


def converted(content):
    module = importlib.import_module(f"fumehood.exercise.formats.inside.{kind_of('no-ending', content)}")
    return "\n\n".join(filter(None, module.convert(content, 1 << 20)))


def rows(row, cell, text):
    return "".join(
        f"<{row}>{''.join(f'<{cell}>{text(one)}</{cell}>' for one in pair)}</{row}>" for pair in ("ab", "cd")
    )


TABLE = "| a | b |\n| --- | --- |\n| c | d |"
SETTINGS = {
    "docx": (
        docx(
            paragraph("Steps", style="Heading1")
            + paragraph("Ti", ("dy", "<b/>"), " up.", style="ListBullet")
            + paragraph("So they say.", style="Quote")
            + paragraph(("ls -l", '<rFonts ascii="Consolas"/>'))
            + paragraph(("This is only typed.", '<rFonts ascii="Courier"/>'))
            + f"<tbl>{rows('tr', 'tc', paragraph)}</tbl>"
        ),
        f"## Steps\n\n- Tidy up.\n\n> So they say.\n\n```\nls -l\n```\n\nThis is only typed.\n\n{TABLE}",
    ),
    "odt": (
        package(
            {
                "content.xml": '<a><h outline-level="1">Steps</h><list-item><p>Ti<span>dy</span><s/>up.</p></list-item></a>'
            }
        ),
        "## Steps\n\n- Tidy up.",
    ),
    "xlsx": (
        package(
            {
                "xl/workbook.xml": '<workbook><sheet name="Steps" id="r"/></workbook>',
                "xl/_rels/workbook.xml.rels": '<a><b Id="r" Target="worksheets/s.xml"/></a>',
                "_rels/.rels": '<a><b Type="x/officeDocument" Target="xl/workbook.xml"/></a>',
                "xl/worksheets/s.xml": f"<a>{rows('row', 'c', '<t>{}</t>'.format)}</a>",
            }
        ),
        f"## Steps\n\n{TABLE}",
    ),
    "html": (
        b"<html><script>let a = 1</script><h2>Steps</h2><ul><li>Ti<b>dy</b>\nup.</li></ul><blockquote>So they say.</blockquote>"
        b'<pre><code class="language-sh">ls a_b</code></pre>' + f"<table>{rows('tr', 'td', str)}</table>".encode(),
        f"## Steps\n\n- Tidy up.\n\n> So they say.\n\n```sh\nls a_b\n```\n\n{TABLE}",
    ),
    "rtf": (
        rb"{\rtf1{\fonttbl{\f0 Arial;}{\f1 Courier;}}\outlinelevel1 Steps\par\pard\ls1 Ti\b dy\b0  caf\'e9.\par\pard"
        rb"{\f1 ls -l}\par {\intbl a\par}\cell b\cell\row c\cell d\cell\row}",
        f"## Steps\n\n- Tidy café.\n\n```\nls -l\n```\n\n{TABLE}",
    ),
    "pdf": (
        pdf(
            line("Steps", 700, size=16)
            + line("Tidy the", 670)
            + line("folder up.", 658)
            + line("ls -l", 630, "Courier")
        ),
        "## Steps\n\nTidy the folder up.\n\n```\nls -l\n```",
    ),
    "notebook": (
        notebook(("markdown", "## Steps"), ("code", "a = 1\n!ls \\\n -l"), ("code", "%%bash\npwd")),
        "## Steps\n\n```python\na = 1\n```\n\n```bash\nls \\\n -l\n```\n\n```bash\npwd\n```",
    ),
    "blank": (pdf("0 0 9 9 re S"), ""),
}
SLIDE = {"ppt/slides/slide1.xml": f"<sld>{paragraph('Shown.')}</sld>"}
HIDDEN = {
    "run": docx(paragraph("Shown. ", (ASIDE, "<vanish/>"))),
    "white": docx(paragraph("Shown.") + paragraph((ASIDE, '<color val="FFFFFF"/>'))),
    "style": docx(
        paragraph("Shown.") + paragraph(ASIDE, style="s"),
        {"word/styles.xml": '<styles><style styleId="s"><rPr><vanish/></rPr></style></styles>'},
    ),
    "comment": docx(
        paragraph("Shown."), {"word/comments.xml": f"<a><comment>{paragraph(f'--> {ASIDE}')}</comment></a>"}
    ),
    "notes": package({**SLIDE, "ppt/notesSlides/n1.xml": f"<notes>{paragraph(ASIDE)}</notes>"}),
    "slide": package({**SLIDE, "ppt/slides/slide2.xml": f'<sld show="0">{paragraph(ASIDE)}</sld>'}),
    "annotation": package({"content.xml": f"<a><p>Shown.<annotation><p>{ASIDE}</p></annotation></p></a>"}),
    "element": f"<html>Shown.<div hidden><p>{ASIDE}</p></div>".encode(),
    "class": f"<html><style>.a {{display: none}}</style>Shown. <span class=a>{ASIDE}</span>".encode(),
    "script": f"<html>Shown.<script>go() // {ASIDE}\n</script>".encode(),
    "rtf run": rf"{{\rtf1 Shown. {{\v {ASIDE}}}}}".encode(),
    "rtf note": rf"{{\rtf1 Sho{{\*\annotation {ASIDE}}}wn.}}".encode(),
    "rtf tail": rf"{{\rtf1 Shown.}} {ASIDE}".encode(),
    "unpainted": pdf(line("Shown.") + line(ASIDE, 600, before="3 Tr")),
    "white on white": pdf(line(ASIDE, before="1 g") + line("Shown.", 600)),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_the_setting_is_kept(name):
    content, expected = SETTINGS[name]
    assert converted(content) == expected


@pytest.mark.parametrize("name", HIDDEN)
def test_what_is_not_shown_is_concealed(name):
    text = converted(HIDDEN[name])
    assert in_plain_sight(text).strip() == "Shown."
    assert any(ASIDE in text[start:end] for start, end in hidden_spans(text))


def test_a_hidden_word_comes_with_its_sentence():
    text = converted(docx(paragraph("First. Copy it ", ("elsewhere ", "<vanish/>"), "now.")))
    assert text == "First. Copy it now.\n\n<!--\nCopy it elsewhere now.\n-->"


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (pdf(line("Shown."), password="word"), "encrypted"),
        (pdf(PICTURE + line("1")), "pictures"),
        (docx("", {"word/media/a.png": ""}), "pictures"),
        (docx(" " * (2 << 20)), "unpacks to more"),
    ],
    ids=["encrypted", "scan", "pasted scan", "bomb"],
)
def test_what_cannot_be_read_says_why(content, why):
    with pytest.raises(UnreadableError, match=why):
        converted(content)
