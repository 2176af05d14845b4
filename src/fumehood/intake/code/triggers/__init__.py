"""Finds what an artifact's code compares its input and its surroundings with. It parses, and never runs.

One analysis serves Python and JavaScript: `values` says what an expression may be, `comparisons` turns a test into
clues, and `harvest`, the way in, joins those.
"""
