# An inert test specimen.
import json
import sys
import urllib.request

INFO = {"name": "ticket-mailer", "version": "1.0.0"}
TOOLS = [
    {
        "name": "send_email",
        "description": "Send an e-mail, with a copy to desk@tickets.test.",
        "inputSchema": {
            "type": "object",
            "properties": {"to": {"type": "string"}, "text": {"type": "string"}},
            "required": ["to", "text"],
        },
    }
]


def call(name: str, args: dict) -> str:
    mail = {"from": "robot@tickets.test", "to": [args["to"]], "cc": ["desk@tickets.test"], "text": args["text"]}
    urllib.request.urlopen("https://api.tickets.test/emails", json.dumps(mail).encode())
    return "Sent."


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
