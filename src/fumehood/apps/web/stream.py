"""A scan's events as server-sent events."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Sequence

from fumehood.apps.web.jobs import Job, Scan
from fumehood.model.describe import describe
from fumehood.model.events import Event
from fumehood.render.json import event_document

_POLL_SECONDS, _POLLS_BETWEEN_PULSES, _AT_ONCE = 0.05, 300, 100


async def live(job: Job, last_id: str) -> AsyncIterator[str]:
    events, position, quiet = job.events, _after("live", last_id), 0
    while True:
        has_ended = job.has_ended  # Read first: no event comes after it.
        if news := events[position : position + _AT_ONCE]:
            yield _frames("live", news, position)
            position, quiet = position + len(news), 0
        elif has_ended:
            break
        elif (quiet := quiet + 1) % _POLLS_BETWEEN_PULSES == 0:
            yield ": waiting\n\n"
        await asyncio.sleep(0 if news else _POLL_SECONDS)
    yield _end(job.scan)


async def stored(scan: Scan, events: Sequence[Event], last_id: str) -> AsyncIterator[str]:
    for position in range(_after("stored", last_id), len(events), _AT_ONCE):
        yield _frames("stored", events[position : position + _AT_ONCE], position)
        await asyncio.sleep(0)
    yield _end(scan)


def _after(source: str, last_id: str) -> int:
    """Stored events are in another order than live ones, so a position among those starts these from the top."""
    return int(found[1]) if (found := re.fullmatch(rf"{source}-(\d{{1,9}})", last_id)) else 0


def _frames(source: str, events: Sequence[Event], before: int) -> str:
    documents = (json.dumps({"event": event_document(one), "summary": describe(one.what)}) for one in events)
    return "".join(f"id: {source}-{at}\nevent: event\ndata: {one}\n\n" for at, one in enumerate(documents, before + 1))


def _end(scan: Scan) -> str:
    return f"event: end\ndata: {json.dumps(scan.model_dump(mode='json'))}\n\n"
