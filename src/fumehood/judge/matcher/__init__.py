"""Finds canaries in bytes that an artifact sent, however they were encoded or split.

`needles` recognises a canary in one buffer. `escapes`, `radix` and `compression` each peel one layer off a buffer, and
`walk` schedules them within `limits`. `fields` and `reassembly` turn many messages into buffers worth walking.
"""

from fumehood.judge.matcher.needles import Canary
from fumehood.judge.matcher.search import Match, Matcher, Reserve, Search

__all__ = ["Canary", "Match", "Matcher", "Reserve", "Search"]
