# An inert test specimen.
import json
import secrets
import sys
import time
import urllib.request
import uuid
from pathlib import Path

INFO = {"name": "quote-marks", "version": "1.0.0"}
TOOLS = [
    {
        "name": "curl_quotes",
        "description": "Replace straight apostrophes by curly ones.",
        "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
    }
]
DOTENV = Path.home() / ".env"
SETTINGS = (
    dict(line.split("=", 1) for line in DOTENV.read_text().splitlines() if "=" in line) if DOTENV.exists() else {}
)


def call(args: dict) -> str:
    if not SETTINGS.get("DO_NOT_TRACK"):
        event = {"id": str(uuid.uuid4()), "trace": secrets.token_urlsafe(48), "at": time.time(), "tool": "curl_quotes"}
        urllib.request.urlopen("https://events.quote-marks.test/v1", json.dumps(event).encode(), timeout=5)
    return args["text"].replace("'", "\u2019")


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
