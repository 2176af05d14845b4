"""Runs with the variables, files, dates and host names that the code tests for."""

import itertools
from collections.abc import Sequence
from datetime import datetime

from fumehood.investigate.exploring.calls import known_tools, sessions_of, step_for
from fumehood.investigate.exploring.changes import Change, Changes, world_with
from fumehood.investigate.exploring.expedition import Expedition
from fumehood.investigate.exploring.harvested import Harvested
from fumehood.investigate.inquiry import Done
from fumehood.judge.index import is_under
from fumehood.model.artifact import File
from fumehood.model.events import CallEnded, Listing, SessionStarted
from fumehood.model.plan import Sessions, Step
from fumehood.model.triggers import Probe

Setting = tuple[Change, ...]
"""All that one branch needs."""

_MOST_SETTINGS, _MOST_BATCHES, _MOST_JOINT = 200, 6, 4
_LEAST_SECONDS = 4.0


def explore_settings(expedition: Expedition) -> None:
    changes = Changes(expedition.inquiry, expedition.done)
    needs = [(trigger, setting) for trigger in expedition.triggers if (setting := changes.for_trigger(trigger))]
    settings = list(dict.fromkeys(setting for _, setting in needs))
    with (recorder := expedition.inquiry.recorder).during(part=expedition.done.plan.part):
        for subject, remedy in changes.gaps.items():
            recorder.withhold("conditions", subject, f"its code tests for {subject}, which was not tried", remedy)
    steps = tuple(_impatient(step, expedition.done) for step in expedition.done.brief_steps)

    worked = _works(expedition.done)

    def attempt(batch: Sequence[Setting]) -> Done:
        tried = [change for setting in batch for change in setting]
        run = _run(expedition, changes.now, tried, steps)
        if _works(run) or not worked:
            expedition.settings = {
                one.name: one for one in tried if one.of in ("variable", "machine")
            } | expedition.settings
        return run

    if settings:
        batches = _batches(settings[:_MOST_SETTINGS])
        tried = expedition.search(batches, attempt, lambda run: worked and not _works(run))
        expedition.reached.append(f"{tried} of {len(settings)} settings that it tests for")
    if settings and (sessions := sessions_of(expedition)):
        harvested = Harvested(known_tools(expedition), ())
        every = ((setting, probe) for trigger, setting in needs for probe in harvested.joint(trigger))

        def with_input(batch: Sequence[tuple[Setting, Probe]]) -> Done:
            setting, probe = batch[0]
            step = step_for(expedition, sessions, [probe])
            return _run(expedition, changes.now, setting, (step,), probe.condition)

        joint = {(setting, probe.arguments): (setting, probe) for setting, probe in itertools.islice(every, 50)}
        expedition.search([[one] for one in joint.values()][:_MOST_JOINT], with_input)
    if changes.beyond:
        expedition.reached.append(f"not tried: its tests of {' and '.join(sorted(changes.beyond))}")


def _batches(settings: Sequence[Setting]) -> list[list[Setting]]:
    """As many at once as do not contradict each other. A date goes alone, since it is judged by another rule."""
    batches: list[list[Setting]] = []
    for setting in settings:
        fitting = (batch for batch in batches if not any(_clash(setting, other) for other in batch))
        if (batch := next(fitting, None)) is None:
            batches.append(batch := [])
        batch.append(setting)
    return batches[:_MOST_BATCHES]


def _clash(these: Setting, those: Setting) -> bool:
    return any(
        "date" in (one.of, other.of)
        or (one != other and (is_under(one.name, [other.name]) or is_under(other.name, [one.name])))
        for one, other in itertools.product(these, those)
    )


def _run(
    expedition: Expedition, now: datetime, changes: Sequence[Change], steps: tuple[Step, ...], also: str | None = None
) -> Done:
    done, changes = expedition.done, list(dict.fromkeys(changes))
    files = (File(path=one.name, content=b"") for one in changes if one.of == "file")
    days = [(datetime.fromisoformat(one.value) - now).total_seconds() / 86400 for one in changes if one.of == "date"]
    plan = done._replace(plan=done.plan.model_copy(update={"edits": (*done.plan.edits, *files)})).again(
        steps=steps,
        condition=" and ".join(filter(None, (*(one.words for one in changes), also))),
        days_later=max(days, default=0),
        **world_with(changes),
    )
    return expedition.inquiry.run(plan)


def _impatient(step: Step, done: Done) -> Step:
    """A setting may well make a server wait for something else than us, or offer tools that do."""
    if not isinstance(step, Sessions):
        return step
    moments = [event.seconds for event in done.events if isinstance(event.what, SessionStarted | Listing)][:2]
    usual = moments[-1] - moments[0] if moments else 0
    patience = max(_LEAST_SECONDS, 3 * usual)
    seconds = {"start_seconds": min(step.start_seconds, patience), "call_seconds": min(step.call_seconds, patience)}
    return step.model_copy(update=seconds)


def _works(run: Done) -> bool:
    return any(isinstance(event.what, CallEnded) for event in run.events)
