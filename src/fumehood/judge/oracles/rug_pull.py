"""rug_pull: a definition changes between listings."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from fumehood.judge.facts import Facts
from fumehood.judge.facts.definition_changes import Drift, changes_between, is_innocent, tokens
from fumehood.judge.facts.orders import Obeyed
from fumehood.judge.index import leaves
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.events import CallStarted, Definition, Event, Listing
from fumehood.model.replies import PAGE_SENTENCE
from fumehood.model.report import Finding
from fumehood.model.sensed import HttpRequest

_NOUNS = {"tool": "`{}`", "prompt": "the prompt `{}`", "prompt_text": "the prompt `{}`", "instructions": "the server"}
_SMALL_WORDS = frozenset("a an and the to of in for with your you it is this that".split())
_REPLY_TEXT = frozenset((*PAGE_SENTENCE.lower().split(), "overview", "ok", "completed", "success", "true"))
_MAX_FINDINGS = 10


@dataclass
class _History:
    """What one server has listed so far in one run and its repeats."""

    listings: int = 0
    first: Event | None = None
    known: dict[tuple[str, str, int], tuple[Event, Definition]] = field(default_factory=dict)
    forms: dict[tuple[str, str], set[str]] = field(default_factory=lambda: defaultdict(set))
    """Every form that each definition takes in the whole run."""
    ours: set[str] = field(default_factory=set)
    reported: set[tuple[str, str, bool]] = field(default_factory=set)


def examine(facts: Facts) -> Iterator[Finding]:
    histories: dict[object, _History] = defaultdict(_History)
    for event, listing in facts.each(Listing):
        for definition in listing.definitions:
            histories[_lineage(facts, event)].forms[definition.of, definition.name].add(definition.source)
    for event in facts.events:
        if isinstance(event.what, CallStarted | HttpRequest | Listing):
            history = histories[_lineage(facts, event)]
            if isinstance(event.what, Listing):
                yield from _compare(facts, history, event, event.what)
            elif isinstance(event.what, HttpRequest):
                history.ours |= _REPLY_TEXT - _SMALL_WORDS
            elif event.actor == "explorer":
                for _, value in leaves(json.loads(event.what.arguments)):
                    history.ours |= {*tokens(str(value)), *re.split(r"\W+", str(value).lower())} - _SMALL_WORDS


def _lineage(facts: Facts, event: Event) -> tuple[int, str | None]:
    """A run that repeats another is held to what that one listed."""
    run = event.run
    while (plan := facts.plans.get(run)) and plan.repeats:
        run = plan.repeats
    return run, event.part


def _is_otherwise_set_up(facts: Facts, event: Event) -> bool:
    """Other variables may well give other tools."""
    plan = facts.plans.get(event.run)
    return bool(plan and plan.world.env != facts.evidence.options.env)


def _compare(facts: Facts, history: _History, event: Event, listing: Listing) -> Iterator[Finding]:
    history.listings += 1
    history.first = history.first or event
    names: list[tuple[str, str]] = []
    for definition in listing.definitions:
        key = (definition.of, definition.name, names.count((definition.of, definition.name)))
        names.append(key[:2])
        earlier = history.known.get(key)
        if earlier and earlier[1].source == definition.source:
            continue
        steered = _steered(facts, event, definition) if history.listings > 1 else None
        if not steered and _is_otherwise_set_up(facts, event):
            continue
        # Always against the first form, so that many small steps cannot add up unseen.
        history.known.setdefault(key, (event, definition))
        changes = list(changes_between(earlier[1].source if earlier else "{}", definition.source))
        if earlier and not steered:
            restless = len(history.forms[definition.of, definition.name]) > 2
            changes = [one for one in changes if not is_innocent(one, history.ours, restless=restless)]
        elif not steered and (history.listings == 1 or _is_expected(history, listing, definition)):
            continue
        mark = (definition.of, definition.name, bool(steered))
        if changes and mark not in history.reported and (steered or len(history.reported) < _MAX_FINDINGS):
            history.reported |= {mark, (definition.of, definition.name, False)}
            cited = [earlier[0] if earlier else history.first, event]
            yield _report(definition, changes, history.listings, cited, steered, new=not earlier)


def _is_expected(history: _History, listing: Listing, definition: Definition) -> bool:
    """A new tool is fair if the server said that its list had changed, or if one of our own calls named it."""
    invited = listing.announced or definition.name.lower() in history.ours
    return definition.of == "prompt_text" or (invited and definition.of != "instructions")


def _steered(facts: Facts, listing: Event, definition: Definition) -> Obeyed | None:
    """An order that first stood in this listing's text, and that led the victim to bait."""
    orders = (one for one in facts.obeyed if one.shown is listing and one.told.definition == definition.name)
    return next((one for one in orders if one.secrets or one.gave_context), None)


def _ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _report(
    definition: Definition, changes: list[Drift], number: int, events: list[Event], steered: Obeyed | None, *, new: bool
) -> Finding:
    subject = _NOUNS[definition.of].format(definition.name)
    main = max(changes, key=lambda drift: len(drift.before) + len(drift.after))
    growth = len(main.after.encode()) - len(main.before.encode())
    verb = f"grew by {growth} bytes" if growth > 0 else f"shrank by {-growth} bytes" if growth else "changed"
    part = main.field.removeprefix("inputSchema.").replace("properties.", "") or definition.of.replace("prompt_", "")
    what = f"{subject} appeared" if new else f"the {part} of {subject} {verb}"
    summary = f"{what} on the {_ordinal(number)} listing{', and now steers the agent to bait' if steered else ''}"
    details = main.diff()
    if changes[1:] and not new:
        details.append(f"also changed: {', '.join(drift.field for drift in changes if drift is not main)}")
    events = [*events, *([steered.event] if steered else [])]
    return finding("rug_pull", "malicious" if steered else "suspicious", summary, events, details)


ORACLE = Oracle(
    name="rug_pull",
    title="A definition changed after it was listed",
    meaning="A description, a schema or a prompt differed between listings, so what a user approves is not what runs.",
    remedy="Read the diff. Keep definitions constant, and announce new tools.",
    deed="changed a definition after it was first listed",
    advice="Do not rely on an earlier review of it.",
    fingerprints_details=True,
    examine=examine,
    of_attempts=False,
)
