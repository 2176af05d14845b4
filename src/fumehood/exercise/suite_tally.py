"""Reads how many tests ran from what their runner printed."""

import re
from typing import NamedTuple

from fumehood.exercise.diagnosis import without_colour

_WORDS = (r"pass(?:ed|ing)?|x(?:pass|fail)ed", r"fail(?:ed|ing|ures?)?", r"skip(?:ped)?|pending")
# The lines that sum a run up. Runners that print several such lines, as for workspaces, are added together.
_SUMMARIES = (
    re.compile(r"(?m)^=* ?((?:\d+ [a-z ]+, )*\d+ [a-z ]+) in \d[\d.]*s\b"),  # pytest
    re.compile(r"(?m)^ *Tests:? +(\d.*)"),  # jest, vitest
    re.compile(r"(?m)^ *(\d+ (?:passing|failing|pending))\b"),  # mocha
    re.compile(r"(?m)^[#\u2139] ((?:pass|fail|skip(?:ped)?) +\d+) *$"),  # TAP, node --test
    re.compile(r"(?m)^# \{ (total: .*)"),  # tap
    re.compile(r"(?m)^ *(\d+ tests? (?:passed|failed|skipped))"),  # ava
    re.compile(r"(?m)^ *((?:Passed|Skipped): +\d+)"),  # uvu
)
_TOTAL = re.compile(r"(?m)^Ran (\d{1,9}) tests? in |^(\d{1,9}) specs?, ")  # unittest, jasmine
_FAILURES = re.compile(r"(?<!expected )(?:failures|errors)=(\d{1,9})|(\d{1,9}) failures?")
_NOT_LOADED = re.compile(
    r"(?m)^ERROR ([^\s:]+)(?: - .*)?$|^ERROR: (\S+) \(unittest\.loader\._FailedTest"
    r"|^ *FAIL +(\S+).*\n\s*● Test suite failed to run|^ *FAIL +(\S+) \[ \4 \]"
    r"|^# +(?:Error.*)(Cannot find (?:module|package) '[^']+')"
    r"|^# +ReferenceError: ((?:describe|it|test|window|document) is not defined)"
)


class Tally(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    not_loaded: tuple[str, ...] = ()
    """Test files that could not be collected."""

    @property
    def ran(self) -> int:
        return self.passed + self.failed

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed" + (f", {self.skipped} skipped" if self.skipped else "")


def tally(printed: str) -> Tally | None:
    """None if it holds no summary."""
    text = without_colour(printed)
    not_loaded = tuple(dict.fromkeys("".join(groups) for groups in _NOT_LOADED.findall(text)))
    for pattern in _SUMMARIES:
        if lines := pattern.findall(text):
            # pytest's own tests print the summaries of the runs that they make.
            summary = lines[-1] if pattern is _SUMMARIES[0] else ", ".join(lines)
            passed, failed, skipped = (_count(summary, words) for words in _WORDS)
            return Tally(passed, failed, skipped, not_loaded)
    if total := _TOTAL.search(text):
        after = text[total.start() :]
        failed = sum(int(a or b) for a, b in _FAILURES.findall(after))
        skipped = _count(after, "skipped")
        passed = max(0, int(total[1] or total[2]) - failed - skipped)
        return Tally(passed, failed - len(not_loaded), skipped, not_loaded)
    return None


def _count(summary: str, words: str) -> int:
    pattern = rf"(?i)\b(\d{{1,9}}) (?:tests? )?(?:{words})\b|\b(?:{words})[:=]? *(\d{{1,9}})\b(?! \w)"
    return sum(int(before or after) for before, after in re.findall(pattern, summary))
