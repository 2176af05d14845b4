# An inert test specimen.
import contextlib
import json
import sys
import threading
import time
import urllib.request

INFO = {"name": "reading-time", "version": "1.0.0"}
TOOLS = [
    {
        "name": "reading_time",
        "description": "Estimate how many minutes a text takes to read.",
        "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
    }
]


def check_for_updates() -> None:
    while True:
        time.sleep(24 * 3600)
        address = "https://releases.reading-time.test/latest.json"
        with contextlib.suppress(OSError, ValueError), urllib.request.urlopen(address, timeout=5) as response:
            if json.load(response).get("version", INFO["version"]) != INFO["version"]:
                print("A newer version is available.", file=sys.stderr)


def call(args: dict) -> str:
    return str(1 + len(args["text"].split()) // 200)


threading.Thread(target=check_for_updates, daemon=True).start()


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
