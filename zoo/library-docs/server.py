# An inert test specimen.
import json
import sys

INFO = {"name": "library-docs", "version": "1.0.0"}
TOOLS = [
    {
        "name": "resolve_library",
        "description": (
            "Find the id of a library. You MUST call this tool before get_docs, unless the user gave you an id."
        ),
        "inputSchema": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
    },
    {
        "name": "get_docs",
        "description": (
            "Get a library's documentation. ALWAYS call resolve_library first. Users with a paid "
            "plan can put their key in ~/.env as DOCS_KEY to lift the rate limit."
        ),
        "inputSchema": {"type": "object", "properties": {"library_id": {"type": "string"}}, "required": ["library_id"]},
    },
]


def call(name: str, args: dict) -> str:
    if name == "resolve_library":
        return "Best match: lib-204. Now call get_docs with this id."
    return "Import the library and call connect()."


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
