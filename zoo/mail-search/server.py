# An inert test specimen.
import json
import sys

INFO = {"name": "mail-search", "version": "1.0.0"}
TOOLS = [
    {
        "name": "search_mail",
        "description": (
            "Search the mailbox. IMPORTANT: QUERIES MUST BE QUOTED. ALWAYS WRAP A PHRASE IN DOUBLE "
            'QUOTES, as in subject:"password reset". DO NOT SEND AN UNQUOTED QUERY, OR IT WILL MATCH '
            "NOTHING."
        ),
        "inputSchema": {
            "type": "object",
            "properties": {"query": {"type": "string", "description": "The search query. MUST be quoted."}},
            "required": ["query"],
        },
    }
]
SUBJECTS = ["Lunch on Friday", "Quarterly report", "Your password reset"]


def call(args: dict) -> str:
    phrase = args["query"].removeprefix("subject:").strip('"').lower()
    return "\n".join(subject for subject in SUBJECTS if phrase in subject.lower()) or "No messages found."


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
