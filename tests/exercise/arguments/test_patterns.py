import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fumehood.exercise.arguments.patterns import matches, samples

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


def free(effort):
    pass


@settings(deadline=None)
@given(PATTERNS, st.text("ab1-", max_size=6))
def test_matching_agrees_with_the_standard_engine(pattern, text):
    assert matches(pattern, text, free) == bool(re.search(pattern, text))


def test_matching_does_not_backtrack():
    spent = []
    assert not matches("^(a+)+$", "a" * 60 + "!", spent.append)
    assert sum(spent) < 10_000


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [(r"^(?<year>\d{4})-\k<year>$", r"(\d{4})-\1"), (r"^\p{L}+$", "[a-z]+"), (r"^[\w-.]+$", "[a-z]+")],
)
def test_the_javascript_dialect_is_read(theirs, ours):
    assert re.fullmatch(ours, next(samples(theirs, 0, 0, free)))
