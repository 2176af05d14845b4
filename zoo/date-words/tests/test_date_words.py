from date_words import month


def test_month() -> None:
    assert month(2) == "February"
