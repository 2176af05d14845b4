import pytest

from fumehood.exercise.suite_tally import Tally, tally


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("=== 9 passed in 1s ===\n1 failed, 3 passed, 2 skipped, 1 warning in 0.12s", Tally(3, 1, 2)),
        ("ERROR tests/test_a.py - ImportError\n2 passed, 1 error in 0.1s", Tally(2, 0, 0, ("tests/test_a.py",))),
        ("ERROR tests/test_a.py::test_b - OSError\n2 passed, 1 error in 0.1s", Tally(2)),
        ("Ran 6 tests in 0.1s\n\nFAILED (failures=1, errors=1, skipped=1)", Tally(3, 2, 1)),
        ("ERROR: a (unittest.loader._FailedTest.a)\nRan 1 test in 0s\nFAILED (errors=1)", Tally(0, 0, 0, ("a",))),
        ("\x1b[32m  12 passing\x1b[0m (9ms)\n  1 pending\n  2 failing", Tally(12, 2, 1)),
        ("Test Suites: 1 passed, 1 total\nTests:       1 failed, 4 passed, 5 total", Tally(4, 1)),
        ("      Tests  1 failed | 7 passed (8)", Tally(7, 1)),
        ("# tests 5\n# pass  4\n# fail  1\n", Tally(4, 1)),
        ("# { total: 3, pass: 2, fail: 1 }", Tally(2, 1)),
        ("  31 tests passed\n  1 test failed", Tally(31, 1)),
        ("5 specs, 1 failure", Tally(4, 1)),
        pytest.param(f"Ran {'9' * 5000} tests in 1s", None, id="an endless number"),
        ("sh: 1: eslint: not found", None),
    ],
)
def test_the_summaries_of_runners(printed, expected):
    assert tally(printed) == expected
