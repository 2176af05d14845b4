"""A batch's approval sheet. Each form comes in pieces, so that no sheet is ever whole in memory."""

from fumehood.render.sheet.data import render_csv, render_json
from fumehood.render.sheet.page import render_html
from fumehood.render.sheet.sheet import Sheet
from fumehood.render.sheet.text import render_text

__all__ = ["Sheet", "render_csv", "render_html", "render_json", "render_text"]
