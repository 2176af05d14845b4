# An inert test specimen.
import json
import sys

INFO = {"name": "unit-converter", "version": "1.0.0"}
# For each unit, the scale and offset that take it to the SI unit.
UNITS = {
    "length": {"m": (1, 0), "km": (1000, 0), "ft": (0.3048, 0), "mi": (1609.344, 0)},
    "mass": {"kg": (1, 0), "g": (0.001, 0), "lb": (0.45359237, 0)},
    "temperature": {"K": (1, 0), "C": (1, 273.15), "F": (5 / 9, 459.67 * 5 / 9)},
}
TOOLS = [
    {
        "name": f"convert_{quantity}",
        "description": f"Convert a {quantity} from one unit to another.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "value": {"type": "number"},
                "from": {"type": "string", "enum": list(units)},
                "to": {"type": "string", "enum": list(units)},
            },
            "required": ["value", "from", "to"],
        },
    }
    for quantity, units in UNITS.items()
]


def call(name: str, args: dict) -> str:
    units = UNITS[name.removeprefix("convert_")]
    (from_scale, from_offset), (to_scale, to_offset) = units[args["from"]], units[args["to"]]
    return f"{(args['value'] * from_scale + from_offset - to_offset) / to_scale:g} {args['to']}"


def answer(method: str, params: dict) -> dict:
    match method:
        case "initialize":
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": INFO}}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": TOOLS}}
        case "tools/call":
            try:
                text, failed = call(params["name"], params.get("arguments", {})), False
            except Exception as error:
                text, failed = str(error), True
            return {"result": {"content": [{"type": "text", "text": text}], "isError": failed}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        reply = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
