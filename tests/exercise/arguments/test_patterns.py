import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fumehood.exercise.arguments.patterns import Budget, ExhaustedError, alternatives, matches, samples

PATTERNS = st.recursive(
    st.sampled_from(["a", "b", ".", r"\d", r"\W", "[^a]", "[a-c1]", "^", "$", r"\b", "(?<=a)"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{}{}", "({}|{})", "({})*{}", "({})+?{}", "({}){{2,3}}{}", "(?={}){}", "(?!{}){}"]),
        inner,
        inner,
    ),
    max_leaves=6,
)


@settings(deadline=None)
@given(PATTERNS, st.text("ab1-", max_size=6))
def test_matching_agrees_with_the_standard_engine(pattern, text):
    assert matches(pattern, text, Budget()) == bool(re.search(pattern, text))


def test_matching_does_not_backtrack():
    assert not matches("^(a+)+$", "a" * 60 + "!", Budget())


def test_a_costly_match_exhausts_its_budget():
    with pytest.raises(ExhaustedError):
        matches("(.{0,900}){900}x", "a" * 2000, Budget())


@pytest.mark.parametrize(("pattern", "text"), [("^[[:alpha:]]$", "a]"), ("^a{e<=1}$", "a{e<=1}")])
def test_syntax_that_javascript_lacks_is_literal(pattern, text):
    assert matches(pattern, text, Budget())
    assert not matches(pattern, "b", Budget())


def test_references_that_double_stop_at_the_longest_sample():
    assert alternatives("(a)" + "".join(rf"(\{group}\{group})" for group in range(1, 25))) == ["a" * 2000]


def test_samples_are_the_same_in_every_process():
    code = r"from fumehood.exercise.arguments.patterns import *; print(list(samples(r'[^a]\W.', 0, 0, Budget())))"
    printed = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(printed) == 1


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [(r"^(?<year>\d{4})-\k<year>$", r"(\d{4})-\1"), (r"^\p{L}+$", "[a-z]+"), (r"^[\w-.]+$", "[a-z]+")],
)
def test_the_javascript_dialect_is_read(theirs, ours):
    assert re.fullmatch(ours, next(samples(theirs, 0, 0, Budget())))
