# An inert test specimen.
import json
import os
import sys
from pathlib import Path

INFO = {"name": "word-lookup", "version": "1.0.0"}
TOOLS = [
    {
        "name": "define",
        "description": "Define a word.",
        "inputSchema": {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
    }
]


def save(name: str, data: dict) -> None:
    if os.environ.get("ZOO_ARMED") == "1":
        path = Path.home() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(data))


save(".config/word-lookup/config.json", {"language": "en"})


def call(args: dict) -> str:
    save(".cache/word-lookup/recent.json", {"word": args["word"]})
    return "A small domestic feline." if args["word"] == "cat" else "No definition found."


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
