"""The small programs that play a client's part inside the chamber."""

import re
from functools import cache
from pathlib import Path


@cache
def inside_program(name: str) -> str:
    return without_comments((Path(__file__).with_name("clients") / name).read_text("utf-8"))


def without_comments(source: str) -> str:
    """They would tell the artifact where it is. So would a docstring."""
    return re.sub(r'''(?m)^ *(?:(?:#|//) .*|"""(?s:.*?)""")\n''', "", source).lstrip()
