"""The settings in setup.cfg, tox.ini and the like, and the literals that setup.py passes to `setup`."""

import ast
import contextlib
from typing import Any

from fumehood.intake.files import Files
from fumehood.syntax.data import parse_ini, strings
from fumehood.syntax.python import last_word, parse_python


def lines_of(value: object) -> list[str]:
    lines = (
        value.splitlines() if isinstance(value, str) else strings(list(value) if isinstance(value, tuple) else value)
    )
    return [line for line in lines if not line.lstrip().startswith(("#", "file:"))]


def setup_arguments(files: Files) -> dict[str, Any]:
    config = parse_ini(files.text("setup.cfg"))
    arguments: dict[str, Any] = {**config.get("metadata", {}), **config.get("options", {})}
    arguments["entry_points"] = config.get("options.entry_points", {})
    arguments["extras_require"] = config.get("options.extras_require", {})
    nodes = list(ast.walk(parse_python(files.text("setup.py"))))
    constants = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    for call in nodes:
        if isinstance(call, ast.Call) and last_word(call.func) == "setup":
            for keyword in call.keywords:
                value = constants.get(getattr(keyword.value, "id", ""), keyword.value)
                with contextlib.suppress(ValueError, TypeError, RecursionError):
                    arguments[keyword.arg or ""] = ast.literal_eval(value)
    return arguments
