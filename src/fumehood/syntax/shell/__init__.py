"""Reads shell. Only `statements`, which must be exact, uses tree-sitter.

The rest is lenient: a document's commands are often no valid shell, the grammar fails on some real scripts, and the
supervisor's image has no tree-sitter.
"""
