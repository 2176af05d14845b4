"""The step that runs a project's tests."""

import re
from typing import NamedTuple

from fumehood.exercise.last_error import last_error
from fumehood.exercise.project.allowance import Allowance
from fumehood.exercise.project.tally import tally
from fumehood.exercise.run import Ending, Run
from fumehood.model.base import some
from fumehood.model.events import Status
from fumehood.model.part import Invocation
from fumehood.model.project import Project, Suite

_NONE_COLLECTED = 5
_ASSERTED = re.compile(r"AssertionError|ERR_ASSERTION")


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
