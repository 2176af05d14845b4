"""Gaps: what was withheld, and never ran in any other way. `coverage.py` lists them beside what did run."""
