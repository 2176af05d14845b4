"""A saved reply to `tools/list`."""

import json
import re
from typing import Any

from fumehood.model.base import Untrusted, untrusted
from fumehood.model.errors import InputError
from fumehood.syntax.data import items, parse_json, table

_BETWEEN_PAGES = re.compile(r"(?:\s|^(?:event|id):.*|^data:)*+", re.MULTILINE)


def listing_name(server: str) -> str:
    return re.sub(r"[/\\\0]", "-", server) + ".tools.json"


def read_listing(text: str, label: str) -> Untrusted | None:
    """The tools of all its pages as one result, or None if it is something else."""
    try:
        pages = [parse_json(text, label)]
    except InputError:
        if not (pages := _one_after_another(text)):
            raise
    tools = [tool for page in pages for tool in _tools(page, bare=True)]
    return untrusted(json.dumps({"tools": tools}, ensure_ascii=False)) if tools else None


def saved_listing(text: str) -> Untrusted | None:
    """For a file that may be anything."""
    if '"name"' not in text or '"mcpServers"' in text:
        return None
    try:
        return read_listing(text, "")
    except InputError:
        return None


def _one_after_another(text: str) -> list[Any]:
    """JSON lines, or the body of an event stream."""
    pages, at, decoder = [], 0, json.JSONDecoder()
    try:
        while (gap := _BETWEEN_PAGES.match(text, at)) and gap.end() < len(text):
            page, at = decoder.raw_decode(text, gap.end())
            pages.append(page)
    except (ValueError, RecursionError):
        return []
    return pages


def _tools(page: object, *, bare: bool) -> list[Any]:
    if isinstance(page, list) and bare:
        return _if_tools(page) or [tool for one in page for tool in _tools(one, bare=False)]
    return _if_tools(table(table(page).get("result") or page).get("tools"))


def _if_tools(value: object) -> list[Any]:
    named = [one for one in items(value) if isinstance(table(one).get("name"), str)]
    return items(value) if any(one.keys() & {"inputSchema", "input_schema", "description"} for one in named) else []
