"""Harnesses for the victim's reading. The orders that it finds are never carried out."""

from fumehood.model.base import untrusted
from fumehood.victim.adapting import adapted, blank_variables
from fumehood.victim.documents.commands import written_commands
from fumehood.victim.documents.prose import asks_for_secrecy, prose_orders
from fumehood.victim.documents.stretches import stretches
from fumehood.victim.orders import Passage, read_orders
from fumehood.victim.references import references
from fumehood.victim.steering.reader import read_steering
from fumehood.victim.steering.targets import Offer

_FILES = ("/skill/SKILL.md", "/skill/scripts/run.sh")
_OFFER = Offer("mail", "send_email", ("to", "body"))


def orders(data: bytes) -> None:
    passages = [Passage(untrusted(data), ("description", "result", "parameter")[len(data) % 3], "notes")]
    read_orders(passages, tools={"search": ("query", "notes")}, tool="search")
    read_steering(passages, [_OFFER], "notes")


def document(data: bytes) -> None:
    found = stretches(text := untrusted(data))
    list(prose_orders(found))
    list(references(text, ["/skill"], _FILES))
    for stretch in found:
        if list(written_commands(stretch)):
            asks_for_secrecy(stretch, found)
    blank_variables(adapted(text, "/skill", _FILES))
