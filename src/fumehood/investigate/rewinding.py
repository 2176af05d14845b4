"""A published package that its newest dependencies break is tried with those of its own day."""

import contextlib
import re
from collections.abc import Sequence

from fumehood.exercise.fetch import Fetcher, Preparation
from fumehood.intake.ecosystems.interface import NOT_RESOLVED
from fumehood.investigate.inquiry import Inquiry
from fumehood.model.errors import RegistryError
from fumehood.model.events import Event, Listing, Output, StepEnded

_CHANGED_INTERFACE = re.compile(
    r"(?:ModuleNotFound|Import|Attribute|Type)Error: |Cannot find (?:module|package) '(?!\S+\.node')"
    r"|does not provide an export|ERR_PACKAGE_PATH_NOT_EXPORTED|ERR_REQUIRE_ESM|PydanticUserError"
)


def rewind(inquiry: Inquiry, fetcher: Fetcher, tried: Sequence[str]) -> Fetcher | None:
    """A fetcher to begin again with, if that could help. The scan stays inconclusive: users get the newest."""
    recorder, trouble = inquiry.recorder, _trouble(inquiry.recorder.events)
    with contextlib.suppress(RegistryError):
        if trouble and (earlier := fetcher.as_when_published(inquiry.artifact)):
            trial = Preparation(inquiry.artifact, None, inquiry.runner.layout, earlier)
            trial.fetch(recorder.apart())
            if not set(trial.dependencies) <= set(tried):
                reason = f"it was run with those of {earlier.day} instead, because {trouble}"
                recorder.end_step("newest dependencies", "failed", reason)
                return earlier
    return None


def _trouble(events: Sequence[Event]) -> str | None:
    if any(isinstance(event.what, Listing) for event in events):
        return None
    ended = (event.what for event in events if isinstance(event.what, StepEnded))
    failed = {one.step: one.reason for one in ended if one.status == "failed"}
    if NOT_RESOLVED in failed.get("fetch", ""):
        return failed["fetch"]
    said = (event.what.text for event in events if event.session and isinstance(event.what, Output))
    return failed.get("sessions") if any(map(_CHANGED_INTERFACE.search, said)) else None
