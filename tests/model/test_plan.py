import json
from typing import get_args

import pytest

from fumehood.model.artifact import File
from fumehood.model.plan import Attempt, Plan, Purpose

LIMITS = {"most_steps": 1, "token_ceiling": 1, "until": 1, "start_seconds": 1, "call_seconds": 1}
FLAGS = {
    "ordinary": (False, False, False),
    "exploring": (True, False, False),
    "served scripts": (True, True, False),
    "changed bait": (True, False, True),
    "model": (True, False, False),
}


@pytest.mark.parametrize("purpose", get_args(Purpose))
def test_a_purpose_is_stored_as_format_1_spells_it_and_comes_back(purpose):
    steps = (Attempt(task="mcp", parts=(), after=1, **LIMITS),) if purpose == "model" else ()
    plan = Plan(run=2, seed="s", purpose=purpose, steps=steps, edits=(File(path="a", content=b"\xff\0"),))
    stored = json.loads(text := plan.model_dump_json())

    assert (stored["aside"], stored["world"]["only_scripts"], stored["world"]["varied"]) == FLAGS[purpose]
    assert Plan.model_validate_json(text) == plan
