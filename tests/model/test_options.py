import pytest

from fumehood.model.errors import InputError
from fumehood.model.options import Options


@pytest.mark.parametrize(("given", "seconds"), [("30s", 30), ("10m", 600), ("1.5H", 5400), ("45", 45), (2.5, 2.5)])
def test_a_soak_is_kept_in_seconds(given, seconds):
    assert Options.given(secrets=(), soak=given).soak == seconds


@pytest.mark.parametrize("given", ["", "0", "-5s", "nan", "1d", "10ms", "9999h", float("inf")])
def test_a_soak_that_is_no_duration_is_refused(given):
    with pytest.raises(InputError, match="soak"):
        Options.given(secrets=(), soak=given)
