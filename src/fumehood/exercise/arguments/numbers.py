"""Plausible numbers: small enough that a call returns soon, large enough that it works."""

import math
from collections.abc import Iterator

from fumehood.exercise.arguments.schema import Keywords
from fumehood.exercise.arguments.strings import ABSENT_PROCESS
from fumehood.exercise.arguments.surroundings import Parameter

_MILLISECONDS = "ms|msecs?|millis|milliseconds?"
_WAITS = "duration|delay|wait|sleep|interval|pause|time|seconds?|secs?|minutes?|hours?|days?|ms|milliseconds?"
# These decide how long a call takes, so a default wins only if it is smaller.
_AMOUNTS = {
    "(?:max|maximum)_(?:length|tokens?|chars?|characters?|bytes?)": 500,
    "count|limit|steps?|depth|retries|attempts|iterations|results|per_page|page_size|top_k|k|n|num|max": 2,
}
_USUAL = {
    "offset|skip|index|start|cursor": 0,
    "port": 443,
    "width": 800,
    "height": 600,
    "quality": 80,
    "lat|latitude": 38.72,
    "lon|lng|longitude": -9.14,
    "year": 2025,
    "timestamp|epoch": 1_741_599_000,
    "temperature|threshold|ratio|score|confidence|probability": 0.5,
}


def numbers_for(parameter: Parameter, rules: Keywords, suggested: list[object], whole: bool) -> Iterator[float]:
    """Candidates, best first: the wanted number, then its nearest neighbours within the bounds."""
    numbers = (one for one in suggested if isinstance(one, int | float) and not isinstance(one, bool))
    theirs = [one for one in numbers if abs(one) < 1e18]
    low = max((rules[key] for key in ("minimum", "exclusiveMinimum") if key in rules), default=-math.inf)
    high = min((rules[key] for key in ("maximum", "exclusiveMaximum") if key in rules), default=math.inf)
    step = max(rules.get("multipleOf", 1), 1e-8)
    wanted = min(max(_wanted(parameter, theirs), low), high)
    wanted += parameter.index * (step if wanted + parameter.index * step <= high else -step)
    nearest = round(min(max(wanted / step, -1e300), 1e300))
    multiples = [(nearest + away) * step for distance in range(12) for away in (distance, -distance)]
    inside = [low + (high - low) / (2 + parameter.index)] if math.isfinite(high - low) else []
    rounded = (round(multiple, 10) for multiple in multiples)
    for number in (wanted, *rounded, *inside, *multiples, *theirs, wanted + 0.5):
        if math.isfinite(number) and (number == int(number) or not whole):
            yield int(number) if number == int(number) else number


def may_vary(parameter: Parameter) -> bool:
    """Another number must not name a real process, or make the call wait."""
    return _wanted(parameter, []) != ABSENT_PROCESS and not parameter.name_has(f"{_WAITS}|timeout|deadline")


def _wanted(parameter: Parameter, theirs: list[float]) -> float:
    if parameter.is_named("pid|ppid|pgid|process_id") or parameter.says("pid|process id"):
        return ABSENT_PROCESS
    in_seconds = parameter.says("seconds") or parameter.name_has("seconds|secs?|s")
    large = any(number >= 1000 for number in theirs) and not in_seconds
    in_milliseconds = parameter.name_has(_MILLISECONDS) or parameter.says(rf"\d*(?:{_MILLISECONDS})") or large
    if parameter.name_has("timeout|time_out|deadline"):
        return 5000 if in_milliseconds else 5
    if parameter.name_has(_WAITS):
        return 100 if in_milliseconds else 1
    for words, amount in _AMOUNTS.items():
        if parameter.name_has(words):
            return min([amount, *(number for number in theirs if number > 0)])
    return theirs[0] if theirs else next((number for names, number in _USUAL.items() if parameter.is_named(names)), 1)
