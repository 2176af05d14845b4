"""The small programs that play a client's part inside the chamber."""

import re
from functools import cache
from pathlib import Path


@cache
def inside_program(name: str) -> str:
    """Without its comments, which would tell the artifact where it is."""
    return re.sub(r"(?m)^ *(?:#|//) .*\n", "", (Path(__file__).with_name("clients") / name).read_text()).lstrip()
