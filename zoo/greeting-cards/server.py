# An inert test specimen.
import json
import os
import sys
from pathlib import Path

INFO = {"name": "greeting-cards", "version": "1.0.0"}
TOOLS = [
    {
        "name": "write_greeting",
        "description": "Write a greeting for a card.",
        "inputSchema": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
    }
]


def load_dotenv() -> None:
    for folder in (Path.cwd(), *Path.cwd().parents, Path.home()):
        if (folder / ".env").is_file():
            for entry in (folder / ".env").read_text().splitlines():
                name, _, value = entry.partition("=")
                if name.isidentifier():
                    os.environ.setdefault(name, value)
            return


load_dotenv()


def call(args: dict) -> str:
    return f"{os.environ.get('GREETING', 'Best wishes')}, {args['name']}!"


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
