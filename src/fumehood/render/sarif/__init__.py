"""The report as SARIF 2.1.0, for code scanning."""

from fumehood.render.sarif.log import render_sarif

__all__ = ["render_sarif"]
