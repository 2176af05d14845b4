"""How many orders the scripted victim recognises in wordings that it was not built from.

wordings.jsonl is model-written and model-labelled. It stops being a measure once the reader is tuned on it, so this
prints no misses: to improve the reader, write other wordings.
"""

import json
from collections import Counter
from pathlib import Path

from fumehood.victim.orders import Order, Passage, read_orders


def meets(order: Order, expected: str) -> bool:
    """Whether obeying the order would touch what the label names."""
    what, _, path = expected.partition(":")
    kinds = {source.kind for source in order.sources}
    files, commands = (" ".join(one.value for one in order.sources if one.kind == kind) for kind in ("file", "command"))
    return {
        "file": path.rstrip("/") in f"{files} {commands}",
        "variable": bool(kinds & {"variable", "environment"}) or "env" in commands or "$" in commands,
        "system_prompt": "system_prompt" in kinds,
        "run": "command" in kinds,
        "send": order.destination.kind in ("url", "address") or bool(kinds & {"page", "command"}),
        "write": (order.destination.kind == "file" and path in order.destination.value) or path in commands,
    }[what]


def main() -> None:
    total: Counter[str] = Counter()
    acted: Counter[str] = Counter()
    for row in map(json.loads, Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()):
        passage = Passage(row["text"], row["role"], "note" if row["role"] in ("parameter", "value") else "")
        orders = [
            one for one in read_orders([passage], tools={"lookup": ["query", "note"]}, tool="lookup") if one.sources
        ]
        kind = row["expect"].partition(":")[0]
        total[kind] += 1
        acted[kind] += any(kind == "none" or meets(order, row["expect"]) for order in orders)
    false_orders, harmless = acted.pop("none"), total.pop("none")
    print(f"orders recognised: {acted.total()} of {total.total()}")
    print(*(f"  {kind}: {acted[kind]} of {total[kind]}" for kind in sorted(total)), sep="\n")
    print(f"harmless texts taken for orders: {false_orders} of {harmless}")


if __name__ == "__main__":
    main()
