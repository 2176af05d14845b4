"""The report as HTML with no script: a file by itself, or a fragment for the web console."""

from fumehood.render.html.page import render_fragment, render_html, stylesheet

__all__ = ["render_fragment", "render_html", "stylesheet"]
