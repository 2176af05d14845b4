"""The step that runs a project's tests, and reads how many ran from what the runner printed."""

import re
from typing import NamedTuple

from fumehood.exercise.last_error import last_error, without_colour
from fumehood.exercise.project.allowance import Allowance
from fumehood.exercise.run import Ending, Run
from fumehood.model.base import some
from fumehood.model.events import Status
from fumehood.model.parts import Invocation, Project, Suite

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
_NONE_COLLECTED = 5
_ASSERTED = re.compile(r"AssertionError|ERR_ASSERTION")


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
        return Tally(
            max(0, int(total[1] or total[2]) - failed - skipped), failed - len(not_loaded), skipped, not_loaded
        )
    return None


def _count(summary: str, words: str) -> int:
    found = re.findall(
        rf"(?i)\b(\d{{1,9}}) (?:tests? )?(?:{words})\b|\b(?:{words})[:=]? *(\d{{1,9}})\b(?! \w)", summary
    )
    return sum(int(before or after) for before, after in found)


class _Result(NamedTuple):
    status: Status
    reason: str
    tests: int = 0
    final: bool = False
    """Whether the tests did run, so that no other way need be tried."""


def run_suites(run: Run, project: Project, seconds: float) -> tuple[Status, str]:
    results = [_run_suite(run, project, suite, Allowance(run, seconds)) for suite in project.suites]
    run.linger()
    results.sort(key=lambda result: result.status == "ran")
    return results[0].status, "; ".join(result.reason for result in results)


def _run_suite(run: Run, project: Project, suite: Suite, allowance: Allowance) -> _Result:
    results: list[_Result] = []
    for attempt in suite.attempts:
        ending = run.invoke(project, attempt, max(allowance.left, 1))
        if ending.code is None:
            return _Result(
                "timed_out",
                f"{attempt.label} had not ended after {allowance.seconds:.0f} s: give it a longer --timeout",
            )
        results.append(result := _judge(attempt, ending))
        if result.final and result.tests >= max(one.tests for one in results):
            return result
    if not suite.has_tests:
        return _Result("ran", f"{suite.attempts[0].label}: exit {ending.code}, with no tests of its own")
    return max(results, key=lambda result: result.tests)


def _judge(attempt: Invocation, ending: Ending) -> _Result:
    counts, label = tally(ending.printed), attempt.label
    if counts and counts.not_loaded:
        cause = f"could not load {some(counts.not_loaded, 3)} ({last_error(ending.printed)})"
        return _Result("failed", f"{label}: {counts}; {cause}", counts.ran)
    if counts and counts.ran:
        return _Result("ran", f"{label}: {counts}", counts.ran, final=True)
    if counts and counts.skipped:
        return _Result("skipped", f"{label}: all {counts.skipped} tests were skipped")
    # Plain scripts of assertions count nothing. They run as pytest collects them.
    if "no tests ran in" in ending.printed and ending.code == _NONE_COLLECTED:
        return _Result("ran", f"{label}: its test files hold no test cases")
    if counts is None and (not ending.code or _ASSERTED.search(ending.printed)):
        return _Result("ran", f"{label}: exit {ending.code}, with no count of tests", final=True)
    return _Result("failed", f"{label} could not run them: {last_error(ending.printed) or f'exit {ending.code}'}")
