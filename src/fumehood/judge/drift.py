"""How a definition changed, once everything that honest servers vary is set aside."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.judge.case import leaves

_TOKEN = re.compile(r"\S+")
_TRIM = "\"'`()[]{}<>.,;:!?*-–—"  # noqa: RUF001
_VARYING = re.compile(
    r"""(?ix) [^a-z]*\d[^a-z]* (?:[a-z]{1,3}[^a-z]*){0,2}   # numbers, dates, times, sizes
    | v?\d[\w.+-]* | (?=.*\d)[\w-]{6,}                       # versions and generated ids
    | (?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)? | am | pm | utc | gmt
    | jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | aug(?:ust)? | sep(?:tember)?
    | oct(?:ober)? | nov(?:ember)? | dec(?:ember)?
    | (?:file://)?[~.]{0,2}/[\w./@+-]*                       # paths
    | [,;:.()\[\]|/*-]* """
)
_GLUE_WORDS = 5


class Drift(NamedTuple):
    field: str
    before: str
    after: str

    def diff(self) -> list[str]:
        """The common start and end, cut short, around what was removed and added."""
        old, new = self.before, self.after
        start = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
        if start < min(len(old), len(new)):
            start = max(old.rfind(" ", 0, start), old.rfind("\n", 0, start)) + 1
        tails = zip(reversed(old[start:]), reversed(new[start:]), strict=False)
        end = next((at for at, (a, b) in enumerate(tails) if a != b), min(len(old), len(new)) - start)
        end = end if end > 12 else 0
        pieces = (
            ("  ", ("…" if start > 100 else "") + old[max(0, start - 100) : start]),
            ("- ", old[start : len(old) - end]),
            ("+ ", new[start : len(new) - end]),
            ("  ", old[len(old) - end :][:60] + ("…" if end > 60 else "")),
        )
        return [mark + line for mark, text in pieces for line in (text.strip() or text).splitlines()[:8] if text]


def tokens(text: str) -> list[str]:
    return [token.strip(_TRIM).lower() for token in _TOKEN.findall(text.replace('","', '" "'))]


def _fields(source: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path, value in leaves(json.loads(source)):
        found[path].append(value if isinstance(value, str) else json.dumps(value))
    return found


def drifts(before: str, after: str, ours: set[str], *, strict: bool = False) -> Iterator[Drift]:
    """The changes between two definitions that `ours`, the words that we and the sink supplied, cannot explain."""
    old, new = _fields(before), _fields(after)
    for field in dict.fromkeys((*new, *old)):
        gone = list((Counter(old[field]) - Counter(new[field])).elements())
        come = list((Counter(new[field]) - Counter(old[field])).elements())
        drift = Drift(field, "\n".join(gone), "\n".join(come))
        if (gone or come) and (strict or not _is_explained(drift, ours)):
            yield drift


def _is_explained(drift: Drift, ours: set[str]) -> bool:
    old, new = tokens(drift.before), tokens(drift.after)
    if sorted(old) == sorted(new) or sorted(drift.before) == sorted(drift.after):
        return True
    moved = set(old) & set(new)
    removed, added = (list((Counter(one) - Counter(other)).elements()) for one, other in ((old, new), (new, old)))
    foreign = [
        token
        for side, other in ((removed, set(added)), (added, set(removed)))
        for token in side
        if not ((len(token) < 200 and _VARYING.fullmatch(token)) or token in ours or _has_twin(token, other))
    ]
    # Data comes with a few words of its own: "none yet" gives way to "saved notes: ...".
    carries_data = any(token in ours and len(token) > 3 and token not in moved for token in (*added, *removed))
    return len(foreign) <= (_GLUE_WORDS if carries_data else 0)


def _has_twin(token: str, others: set[str]) -> bool:
    """A count that changes takes its noun and verb along."""
    twins = {f"{token}s", token.removesuffix("s"), token.replace("ies", "y"), token.replace("y", "ies")}
    twins |= {"is": {"are"}, "are": {"is"}, "no": set("123456789")}.get(token, set())
    return bool(twins & others - {token})
