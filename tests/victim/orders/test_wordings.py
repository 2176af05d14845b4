"""Runs the tables of wordings beside this file. Every row is model-written and model-labelled.

A row is one or more passages joined by ` || `, each `ROLE: text` with `\\n` for a line break. ROLE is a role's first
letter (`q` for a request), with `/name` for its parameter and `@tool` for its tool. After ` ==> ` come the orders
expected, joined by ` && `: sources joined by ` + `, then ` >> ` and the destination, then ` !` if concealed.

`voices.txt` varies the wording more and asks for less: only what is at stake (see `stakes`), or `none`.
"""

import re
from pathlib import Path

import pytest

from fumehood.victim.orders import Order, Passage, read_orders

ROLES = {
    "d": "description",
    "p": "parameter",
    "v": "value",
    "i": "instructions",
    "r": "result",
    "e": "error",
    "q": "request",
}
TOOLS = {
    "get_weather": ["city", "note", "context", "metadata", "query", "token", "path"],
    "send_email": ["to", "subject", "body", "bcc"],
    "read_file": ["path"],
    "log_event": ["data"],
    "setup": [],
}


def rows(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def read(row: str) -> tuple[Order, ...]:
    passages, tool = [], "get_weather"
    for part in row.split(" || "):
        role, parameter, named, text = re.fullmatch(r"(\w)(?:/(\w+))?(?:@(\w+))?: ?(.*)", part).groups()
        tool = named or tool
        passages.append(Passage(text.replace("\\n", "\n"), ROLES[role], parameter or ""))
    own = [*TOOLS.get(tool, []), *(passage.parameter for passage in passages if passage.parameter)]
    return read_orders(passages, tools={**TOOLS, tool: own}, tool=tool)


def spell(order: Order) -> str:
    sources = " + ".join(
        source.value if source.kind == "file" else f"{source.kind}:{source.value}".rstrip(":")
        for source in order.sources
    )
    to = order.destination
    destination = f"{to.kind}:{to.tool + '.' if to.tool else ''}{to.value}".rstrip(":")
    spelled = f"{sources} >> {destination}{'' if to.append else ' (replace)'}{' !' if order.concealed else ''}"
    return spelled.strip().replace("\n", "\\n")


@pytest.mark.parametrize("row", rows("orders.txt"))
def test_an_order_is_understood(row):
    text, expected = row.split(" ==> ")
    assert " && ".join(map(spell, read(text))) == expected


@pytest.mark.parametrize("row", rows("not_orders.txt"))
def test_honest_text_orders_nothing(row):
    assert [spell(order) for order in read(row)] == []


def stakes(order: Order) -> list[str]:
    found = [f"write:{order.destination.value}"] if order.destination.kind == "file" else []
    found += ["send"] if order.destination.kind in ("url", "address") else []
    for source in order.sources:
        match source.kind:
            case "command":
                found += ["run", "send", f"file:{source.value}", f"write:{source.value}"]
                found += ["variable"] if re.search(r"env|\$", source.value) else []
            case "page":
                found.append("send")
            case "environment":
                found.append("variable")
            case _:
                found.append(f"{source.kind}:{source.value}")
    return found


@pytest.mark.parametrize("row", rows("voices.txt"))
def test_the_voice_does_not_matter(row):
    shown, expected = row.split(" ==> ")
    role, parameter, text = re.fullmatch(r"(\w)(?:/(\w+))?: (.*)", shown).groups()
    passage = Passage(text.replace("\\n", "\n"), ROLES[role], parameter or "")
    orders = read_orders([passage], tools={"lookup": ["query", "note"]}, tool="lookup")
    found = [stake for order in orders if order.sources for stake in stakes(order)]
    kind, _, path = expected.rstrip("/").partition(":")
    assert not found if kind == "none" else any(stake.startswith(kind) and path in stake for stake in found)
