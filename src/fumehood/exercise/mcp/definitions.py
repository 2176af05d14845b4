"""Definitions as the evidence keeps them, and as the victim reads them."""

import json
from collections.abc import Iterable
from typing import Literal

from fumehood.exercise.mcp.client import Client
from fumehood.exercise.mcp.shown_text import definition_passages, schema_of
from fumehood.exercise.mcp.transport import Message
from fumehood.model.base import untrusted
from fumehood.model.events import Definition, Listing
from fumehood.syntax.data import table
from fumehood.victim.orders import Audience, Passage


def define(of: Literal["tool", "prompt", "prompt_text", "instructions"], name: object, value: object) -> Definition:
    return Definition(of=of, name=untrusted(str(name)), source=untrusted(json.dumps(value, ensure_ascii=False)))


def offered(tools: Iterable[Message], prompts: Iterable[Message], instructions: object) -> list[Definition]:
    found = [
        *(define("tool", one["name"], _in_any_generation(one)) for one in tools),
        *(define("prompt", one["name"], one) for one in prompts),
    ]
    return [*found, define("instructions", "", instructions)] if isinstance(instructions, str) else found


def listing_of(client: Client, definitions: Iterable[Definition], *, announced: bool = False) -> Listing:
    version = client.server_info.get("version")
    return Listing(
        definitions=tuple(definitions),
        protocol=untrusted(client.protocol),
        server_version=untrusted(str(version)[:64]) if version else None,
        announced=announced,
    )


def _in_any_generation(tool: Message) -> Message:
    """The stateless generation has no `execution`, so an SDK lists the same tool with it and without."""
    modes = [{"taskSupport": mode} for mode in ("forbidden", "optional", "required")]
    return {key: value for key, value in tool.items() if key != "execution" or value not in modes}


def named(entries: Iterable[object]) -> list[Message]:
    return [entry for entry in map(table, entries) if isinstance(entry.get("name"), str)]


def passages_of(definition: Definition) -> list[Passage]:
    value = json.loads(definition.source)
    return [Passage(value, "instructions")] if isinstance(value, str) else definition_passages(value)


def tools_in(listing: Listing) -> dict[str, Message]:
    return {one.name: json.loads(one.source) for one in listing.definitions if one.of == "tool"}


def parameters_of(tool: Message) -> list[str]:
    return list(table(schema_of(tool).get("properties")))


def show(victim: Audience, listing: Listing, shown: str) -> None:
    victim.tools = {name: parameters_of(tool) for name, tool in tools_in(listing).items()}
    for definition in listing.definitions:
        victim.read_definition(definition, passages_of(definition), shown)
