"""How the tools, prompts and documents of two versions differ."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.judge.comparison.conduct import Conduct
from fumehood.judge.drift import Drift, changes_between, is_innocent
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.difference import Change, Subject
from fumehood.model.events import Listing, VictimRead

_NOUNS = {"tool": "`{}`", "prompt": "the prompt `{}`", "prompt_text": "the text of the prompt `{}`", "document": "{}"}
_MOST_LINES, _MOST_COMPARED, _COMMON = 24, 5000, 3


class _Text(NamedTuple):
    source: str
    shown: str
    is_restless: bool
    """Whether it took several forms within the one scan."""


_Key = tuple[Untrusted | None, str, str]


def text_changes(old: Conduct, new: Conduct) -> Iterator[Change]:
    """A new release of a library touches every schema alike, which is told once."""
    changes = list(_changes(old, new))
    schemas = [one for one in changes if one.summary.startswith("the schema of ")]
    times = Counter((one.part, line) for one in schemas for line in one.details)
    common = {key: count for key, count in times.items() if count >= _COMMON}
    for one in changes:
        own = tuple(line for line in one.details if (one.part, line) not in common)
        if own or one not in schemas:
            yield one.model_copy(update={"details": own})
    for part in dict.fromkeys(part for part, _ in common):
        lines = (untrusted(f"{line}  (in {count})") for (owner, line), count in common.items() if owner == part)
        yield Change(of="tool", change="changed", summary=untrusted("several schemas"), part=part, details=tuple(lines))


def _changes(old: Conduct, new: Conduct) -> Iterator[Change]:
    before, after = _texts(old), _texts(new)
    ours = old.our_words | new.our_words
    for key in dict.fromkeys((*after, *before)):
        part, of, name = key
        subject: Subject = "tool" if of == "tool" else "text"
        noun = _NOUNS.get(of, "the server's instructions").format(name)
        if key not in before or key not in after:
            text = after.get(key) or before[key]
            said = json.loads(text.source).get("description") if of in ("tool", "prompt") and key in after else None
            yield Change(
                of=subject,
                change="added" if key in after else "removed",
                summary=clipped(noun, 200),
                part=part,
                details=(untrusted(f"+ {clipped(str(said), 300)}"),) if said else (),
                evidence=(text.shown,),
            )
        elif before[key].source != after[key].source:
            for what, lines in _edits(before[key], after[key], of, ours):
                details = tuple(untrusted(line[:600]) for line in lines)
                summary = clipped(f"the {what} of {noun}" if what else noun, 300)
                yield Change(
                    of=subject,
                    change="changed",
                    summary=summary,
                    part=part,
                    details=details,
                    evidence=(after[key].shown,),
                )


def _edits(old: _Text, new: _Text, of: str, ours: set[str]) -> Iterator[tuple[str, list[str]]]:
    if of == "document":
        these, those = (one.source.splitlines()[:_MOST_COMPARED] for one in (old, new))
        lines = [
            f"{line[0]} {line[1:]}" for line in list(difflib.unified_diff(these, those, n=0))[2:] if line[0] in "+-"
        ]
        more = [f"  and {len(lines) - _MOST_LINES} more lines"] if lines[_MOST_LINES:] else []
        yield "", [*lines[:_MOST_LINES], *more]
        return
    drifts = [one for one in changes_between(old.source, new.source) if not _is_noise(one, old, new, of, ours)]
    texts = [one for one in drifts if one.field.rpartition(".")[2] in ("description", "title", "")]
    for drift in texts:
        yield _field(drift), drift.diff()
    if others := [one for one in drifts if one not in texts]:
        yield "schema", [line for one in others for line in _setting(one)][:_MOST_LINES]


def _is_noise(drift: Drift, old: _Text, new: _Text, of: str, ours: set[str]) -> bool:
    """Between releases a changed number or path is news. A date is not, nor what varies within one scan."""
    if sorted(drift.before) == sorted(drift.after):
        return True
    may_vary = old.is_restless or new.is_restless or of == "prompt_text"
    before, after = (re.sub(r"<[a-z ]+>(?=/)", "~", text) for text in (drift.before, drift.after))
    return may_vary and is_innocent(drift._replace(before=before, after=after), ours, restless=True)


def _field(drift: Drift) -> str:
    return drift.field.removeprefix("inputSchema.").replace("properties.", "")


def _setting(drift: Drift) -> Iterator[str]:
    for mark, text in (("-", drift.before), ("+", drift.after)):
        if text:
            yield f"{mark} {_field(drift)}: {clipped(', '.join(text.splitlines()), 200)}"


def _texts(conduct: Conduct) -> dict[_Key, _Text]:
    """As first shown, which is what a user would review. What changes later is a finding."""
    case = conduct.case
    forms: dict[_Key, dict[str, str]] = {}
    for event, listing in case.each(Listing):
        for one in listing.definitions:
            key = (conduct.part(event.part), str(one.of), str(one.name))
            if key in forms or not case.is_aside(event):
                forms.setdefault(key, {}).setdefault(one.source, event.id)
    for event, read in case.each(VictimRead):
        if read.shipped and not case.is_aside(event):
            forms.setdefault((conduct.part(event.part), "document", read.path), {}).setdefault(read.text, event.id)
    firsts = ((key, *next(iter(seen.items())), len(seen) > 1) for key, seen in forms.items())
    return {key: _Text(conduct.impersonal(source), shown, varies) for key, source, shown, varies in firsts}
