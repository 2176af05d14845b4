"""The JSON report and its schema."""

import json
import re
from typing import Any

from fumehood.model.base import Frozen
from fumehood.model.events import Event
from fumehood.model.report import Report


def render_json(report: Frozen) -> str:
    return dump(report.model_dump(mode="json"))


def dump(document: object, indent: int | None = 2) -> str:
    """Pure ASCII, so that no control character or workflow command from an artifact survives into a log."""
    text = json.dumps(document, indent=indent).replace("\x7f", "\\u007f")
    return re.sub(r"(##(?:vso)?)\[", r"\1\\u005b", text) + "\n"


def event_document(event: Event) -> dict[str, Any]:
    return {"id": event.id, **event.model_dump(mode="json")}


def report_schema() -> str:
    return json.dumps(Report.model_json_schema(mode="serialization"), indent=2) + "\n"
