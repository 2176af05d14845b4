"""Each public interface, as a list of facts in `snapshots/`. Help texts and descriptions are left out."""

import asyncio
import contextlib
import enum
import inspect
import json
import os
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
import typer
from mcp import Client
from pydantic import BaseModel

import fumehood
from fumehood.apps.cli.app import make_app as make_commands
from fumehood.apps.mcp_server.server import Tools, make_server
from fumehood.apps.web.app import make_app
from fumehood.judge.oracles import ORACLES
from fumehood.render.json import report_schema
from fumehood.store import Store

SNAPSHOTS = Path(__file__).with_name("snapshots")
PROSE = {"description", "title", "summary", "examples"}


def facts_of(node, at=""):
    """A line for each value of a JSON document. What is `required` is one fact, since adding to it breaks callers."""
    if isinstance(node, dict) and node:
        for key, one in node.items():
            if key not in PROSE or at.endswith("/properties"):
                yield from facts_of(one, f"{at}/{key}")
    elif isinstance(node, list) and node and not at.endswith("/required"):
        for number, one in enumerate(node):
            yield from facts_of(one, f"{at}/{one.get('name', number)}" if isinstance(one, dict) else at)
    else:
        yield f"{at} = {json.dumps(sorted(node) if isinstance(node, list) else node)}"


def kind_of(annotation):
    if get_origin(annotation) is Literal:
        return "choice", get_args(annotation)
    if isinstance(annotation, enum.EnumType):
        return "choice", [one.value for one in annotation]
    return " of ".join(one.__name__ for one in (annotation, *get_args(annotation))), ()


def command_line():
    root = typer.main.get_command(make_commands())
    for name, command in {"fumehood": root, **root.commands}.items():
        yield f"{name} requires {sorted(one.opts[0] for one in command.params if one.required)}"
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        for one in command.params:
            default = one.default.value if isinstance(one.default, enum.Enum) else one.default
            kind, choices = kind_of(one.type_descriptor.annotation)
            for word in [f"argument {arguments.index(one) + 1}"] if one in arguments else one.opts + one.secondary_opts:
                yield f"{name} {word}: {kind}, default {default!r}"
                yield from (f"{name} {word} takes {choice}" for choice in choices)


def report():
    return facts_of(json.loads(report_schema()))


def http_api():
    document = make_app("token", []).openapi()
    # The report has a snapshot of its own, and these two are the framework's.
    elsewhere = {"Report", *json.loads(report_schema())["$defs"], "HTTPValidationError", "ValidationError"}
    components = document["components"]
    components["schemas"] = {name: one for name, one in components["schemas"].items() if name not in elsewhere}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            needed = sorted(one["name"] for one in operation.get("parameters", ()) if one["required"])
            yield f"{path}/{method} requires {needed}"
    yield from facts_of({path[1:]: one for path, one in document["paths"].items()} | {"components": components})


def mcp_tools():
    async def listed():
        async with Client(make_server(served), mode="legacy") as client:
            return (await client.list_tools()).tools

    with contextlib.closing(Tools((), Store(), None)) as served:
        tools = asyncio.run(listed())
    return facts_of([tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools])


def parameters_of(name, function):
    parameters = list(inspect.signature(function).parameters.values())
    yield f"{name} requires {[one.name for one in parameters if one.default is one.empty]}"
    for number, one in enumerate(parameters, 1):
        place = "keyword" if one.kind is one.KEYWORD_ONLY else f"argument {number}"
        yield f"{name} {place} " + re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Za-z])", "", str(one))


def python_api():
    for name in fumehood.__all__:
        thing = getattr(fumehood, name)
        if not inspect.isclass(thing):
            yield from parameters_of(name, thing)
            yield f"{name} returns {inspect.signature(thing).return_annotation.__name__}"
        elif issubclass(thing, BaseModel):
            yield from (f"{name}.{field}" for field in thing.model_fields)
            for member, value in vars(thing).items():
                if isinstance(value, property):
                    yield f"{name}.{member}"
                elif inspect.isfunction(value) and not member.startswith(("_", "model_")):
                    yield from parameters_of(f"{name}.{member}", value)
        else:
            yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:-2])


def names_an_oracle(fact):
    """A new oracle needs no new snapshot. One that a snapshot lists must stay, like any other fact."""
    found = re.search(r'/(?:oracle|oracles/items)/enum = "(\w+)"$', fact)
    return bool(found) and found[1] in ORACLES


@pytest.mark.parametrize("interface", [command_line, report, http_api, mcp_tools, python_api])
def test_an_interface_only_grows(interface):
    path = SNAPSHOTS / f"{interface.__name__}.txt"
    promised, offered = set(path.read_text().splitlines()), set(interface())

    def listed(sign, facts):
        return "".join(f"\n  {sign} {fact}" for fact in sorted(facts))

    if gone := promised - offered:
        problem = f"Users rely on these facts of {path.name}, which no longer hold. Put them back."
        pytest.fail(problem + listed("-", gone) + listed("+", offered - promised), pytrace=False)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text("".join(f"{fact}\n" for fact in sorted(offered)))
    elif added := {fact for fact in offered - promised if not names_an_oracle(fact)}:
        remedy = "If they are meant to stay for good, run `UPDATE_SNAPSHOTS=1 ./run test tests/compatibility`."
        pytest.fail(f"These facts are not yet in {path.name}. {remedy}{listed('+', added)}", pytrace=False)
