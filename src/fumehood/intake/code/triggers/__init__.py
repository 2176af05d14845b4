"""Finds what an artifact's code compares its input and its surroundings with. It parses, and never runs.

`javascript` rewrites its language as Python's syntax tree, so one analysis serves both: `scopes` ties names to
expressions, `values` says what an expression may be, `comparisons` turns a test into clues, and `branches` joins those.
"""
