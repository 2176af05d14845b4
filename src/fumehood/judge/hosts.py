"""Moved to `syntax.hosts`."""

from fumehood.syntax.hosts import site, within

__all__ = ["site", "within"]
