"""The command that starts a WebAssembly module, and what has to be installed for it."""

import json
from collections.abc import Sequence

from fumehood.model.marks import PROJECT
from fumehood.model.needs import PythonNeeds
from fumehood.model.wasi import RUNNER, Bounds, Settings

RUNTIME = PythonNeeds(requirements=("wasmtime==49.0.0",))
BOUNDS = Bounds()
USUAL_PREOPENS = ((PROJECT, "/"),)
"""WASI has no working folder: relative paths start at the root."""


def module_command(path: str, preopens: Sequence[tuple[str, str]], *, serves: bool) -> tuple[str, ...]:
    """Each folder is also given under its own name, which is how the explorer and the user's arguments call it."""
    both = dict.fromkeys((*preopens, *((folder, folder) for folder, _ in preopens)))
    settings = Settings(preopens=tuple(both), serves=serves, bounds=BOUNDS)
    return ("python3", "-I", RUNNER, json.dumps(settings.model_dump()), path)
