"""The JSON report and its schema."""

import json

from fumehood.model.base import Frozen
from fumehood.model.report import Report


def render_json(report: Frozen) -> str:
    """Pure ASCII, so that no control or direction character from an artifact survives into a terminal."""
    return json.dumps(report.model_dump(mode="json"), indent=2).replace("\x7f", "\\u007f") + "\n"


def report_schema() -> str:
    return json.dumps(Report.model_json_schema(mode="serialization"), indent=2) + "\n"
