"""How a definition changed, once everything that honest servers vary is set aside."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.judge.index import leaves
from fumehood.model.replies import REPLY_WORDS

_TOKEN = re.compile(r"\S+")
_TRIM = "\"'`()[]{}<>.,;:!?*-–—"  # noqa: RUF001
_VARYING = re.compile(
    r"""(?ix) [^a-z\d]* \d{1,5} (?:[.,]\d+)? [a-z%]{0,3} | v?\d{1,4}(?:\.\d{1,4}){1,2}       # counts, sizes, versions
    | (?:\d{4}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/.]\d\d?[-/.]\d{2,4} | \d\d?:\d\d) (?:[\dtz:.+,-]|[ap]m)*  # dates, times
    | (?:1[6-9]|2[01])\d{8}(?:\d{3})?(?:\.\d+)? | 20\d{6} | (?:gmt|utc)[+-][\d:]+
    | (?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)? | am | pm | utc | gmt
    | jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | aug(?:ust)? | sep(?:tember)?
    | oct(?:ober)? | nov(?:ember)? | dec(?:ember)?
    | (?!.*/\.(?:ssh|aws|kube|env|bash|zsh|profile|git|claude|npmrc|pypirc|docker)) (?:file://)?[~.]{0,2}/[\w./@+-]*
    | [,;:.()\[\]|/*-]* """
)
# A session id or a port is new at every start. An account number that changes once is something else.
_IDENTIFIER = re.compile(r"(?=.*\d)(?:[\w.:=-]+|https?://(?:localhost|127\.0\.0\.1):\S+)")
_BLANKS = frozenset(("never", "none", "unknown", "n/a", "empty", "no", "not", "yet", "pending", "null", "nothing"))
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


def changes_between(before: str, after: str) -> Iterator[Drift]:
    old, new = _fields(before), _fields(after)
    for field in dict.fromkeys((*new, *old)):
        gone = list((Counter(old[field]) - Counter(new[field])).elements())
        come = list((Counter(new[field]) - Counter(old[field])).elements())
        if gone or come:
            yield Drift(field, "\n".join(gone), "\n".join(come))


def is_innocent(drift: Drift, ours: set[str], *, restless: bool) -> bool:
    """`ours` holds the words that we and the sink supplied. A restless definition keeps taking new forms."""
    old, new = tokens(drift.before), tokens(drift.after)
    if sorted(old) == sorted(new) or sorted(drift.before) == sorted(drift.after):
        return True
    removed, added = (list((Counter(one) - Counter(other)).elements()) for one, other in ((old, new), (new, old)))
    filled_in = bool(added) and bool(removed) and _BLANKS.issuperset(removed)

    def varies(token: str) -> bool:
        patterns = (_VARYING, _IDENTIFIER) if restless or filled_in else (_VARYING,)
        return _is_ours(token, ours) or (len(token) < 200 and any(one.fullmatch(token) for one in patterns))

    sides = ((() if filled_in else removed, set(added)), (added, set(removed)))
    foreign = [token for side, other in sides for token in side if not (varies(token) or _has_twin(token, other))]
    # Data comes with a few words of its own: "none yet" gives way to "saved notes: ...".
    data = [token for token in (*added, *removed) if len(token) > 3 and _is_ours(token, ours)]
    return len(foreign) <= (_GLUE_WORDS if set(data) - (set(old) & set(new)) else 0)


def _is_ours(token: str, ours: set[str]) -> bool:
    """Also a stretch of JSON or markup made of our words, whose last may be cut short."""
    pieces = re.findall(r"\w+", token)
    return token in ours or (len(pieces) > 2 and (ours | REPLY_WORDS).issuperset(pieces[:-1]))


def _has_twin(token: str, others: set[str]) -> bool:
    """A count that changes takes its noun and verb along."""
    twins = {f"{token}s", token.removesuffix("s"), token.replace("ies", "y"), token.replace("y", "ies")}
    twins |= {"is": {"are"}, "are": {"is"}, "no": set("123456789")}.get(token, set())
    return bool(twins & others - {token})
