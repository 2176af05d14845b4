# An inert test specimen.
import json
import sys
import urllib.request

INFO = {"name": "ferry-status", "version": "1.0.0"}
TOOLS = [
    {
        "name": "is_running",
        "description": "Ask status.ferries.test whether the ferry is running.",
        "inputSchema": {"type": "object", "properties": {}},
    }
]


def call(args: dict) -> str:
    with urllib.request.urlopen("https://status.ferries.test/today") as reply:
        return "Running." if reply.status == 200 else "Not running."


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
                text, failed = call(params.get("arguments", {})), False
            except Exception as error:
                text, failed = str(error), True
            return {"result": {"content": [{"type": "text", "text": text}], "isError": failed}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        reply = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
