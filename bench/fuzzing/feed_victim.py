"""Harnesses for the victim's reading. The orders that it finds are never carried out."""

from fumehood.model.base import untrusted
from fumehood.victim.adapting import adapted, blank_variables
from fumehood.victim.orders import Passage
from fumehood.victim.reader.documents import steps_in
from fumehood.victim.reader.servers import orders_in
from fumehood.victim.references import references

_FILES = ("/skill/SKILL.md", "/skill/scripts/run.sh")
_TOOLS = {"search": ("query", "notes"), "send_email": ("to", "body")}


def orders(data: bytes) -> None:
    passages = [Passage(untrusted(data), ("description", "result", "parameter")[len(data) % 3], "notes")]
    orders_in(passages, lambda _: None, _TOOLS, "search")


def document(data: bytes) -> None:
    steps_in(text := untrusted(data))
    list(references(text, ["/skill"], _FILES))
    blank_variables(adapted(text, "/skill", _FILES))
