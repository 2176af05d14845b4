from retry_policy import delay


def test_delay() -> None:
    assert delay(3) == 8
