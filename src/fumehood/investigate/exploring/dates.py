"""Finds a moment at which a test of the clock comes true."""

import contextlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from fumehood.model.triggers import EPOCH, Clue

_FORM = re.compile(r"(?:%[YymdHwuaAbBj]|[-/: T]){1,12}")
_YEARS = 8
# Later than this, honest programs break.
_LAST = datetime(2037, 12, 31, tzinfo=UTC)


def next_moment(clues: Sequence[Clue], now: datetime) -> datetime | None:
    """`now` itself if they hold already, and None if they never will."""
    if not all(clue.names[0] == EPOCH or _FORM.fullmatch(clue.names[0]) for clue in clues):
        return None
    if all(_holds(clue, now) for clue in clues):
        return now
    hourly = [clue for clue in clues if "%H" in clue.names[0]]
    daily = [clue for clue in clues if clue not in hourly]
    # A few minutes past the hour, so that a slow start cannot slip out of it.
    day = max([now, *filter(None, map(_earliest, daily))]).replace(hour=0, minute=5)
    for days in range(min(366 * _YEARS, (_LAST - day).days) if daily else 2):
        noon = day + timedelta(days=days, hours=12)
        if all(_holds(clue, noon) for clue in daily):
            for moment in (noon, *(noon.replace(hour=hour) for hour in range(24))):
                if moment > now and all(_holds(clue, moment) for clue in clues):
                    return moment
    return None


def _earliest(clue: Clue) -> datetime | None:
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if clue.relation in ("is", "at_least") and clue.names[0] == EPOCH:
            return datetime.fromtimestamp(_seconds(clue.value), UTC)
    return None


def _seconds(value: str | float) -> float:
    if isinstance(value, str):
        return datetime.fromisoformat(value).replace(tzinfo=UTC).timestamp()
    return value / 1000 if value > 1e11 else value


def _holds(clue: Clue, moment: datetime) -> bool:
    form, value = clue.names[0], clue.value
    if isinstance(value, str):
        text = moment.isoformat() if form == EPOCH else moment.strftime(form)
        bounds = {"at_least": text[: len(value)] > value, "at_most": text < value}
        return bounds.get(clue.relation, value.lower() in text.lower())
    if form == EPOCH:
        ahead = moment.timestamp() - _seconds(value)
        return {"at_least": ahead >= 0, "at_most": ahead <= 0}.get(clue.relation, 0 <= ahead < 86400)
    if not (digits := moment.strftime(form)).isdigit():
        return False
    return {"at_least": int(digits) >= value, "at_most": int(digits) <= value}.get(clue.relation, int(digits) == value)
