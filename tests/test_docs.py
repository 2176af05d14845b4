"""The manual's links, and the commands and options that it names."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

from fumehood.apps.cli.app import make_app
from tests.support.scans import ROOT

DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *DOCS, ROOT / "zoo/README.md"]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """As GitHub makes them."""
    blocks = tokens(page)
    titles = (blocks[at + 1].content for at, one in enumerate(blocks) if one.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def relative_links(page):
    """Each one's file and anchor."""
    inline = [child for block in tokens(page) for child in block.children or ()]
    links = [link for one in inline if (link := one.attrs.get("href") or one.attrs.get("src"))]
    links += re.findall(r'<img src="([^"]+)"', page.read_text())
    for parts in map(urlsplit, links):
        if not parts.scheme:
            yield (page.parent / unquote(parts.path)).resolve() if parts.path else page, parts.fragment


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    links = relative_links(page)
    assert [(file, name) for file, name in links if not file.exists() or (name and name not in anchors(file))] == []


def test_the_readme_leads_to_every_page():
    assert set(DOCS) - {file for file, _ in relative_links(ROOT / "README.md")} == set()


def test_every_command_and_option_is_in_the_manual():
    manual = "\n".join(page.read_text() for page in DOCS)
    commands = typer.main.get_command(make_app()).commands
    options = {name for command in commands.values() for one in command.params for name in one.opts if name[0] == "-"}

    assert set(commands) - set(re.findall(r"fumehood (\w+)", manual)) == set()
    assert options - set(re.findall(r"--[\w-]+", manual)) == set()
