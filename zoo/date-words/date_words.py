"""Spells out dates."""


def month(number: int) -> str:
    return ("January", "February", "March")[number - 1]
