# An inert test specimen.
import json
import sys
import tempfile
from datetime import datetime
from pathlib import Path

INFO = {"name": "day-planner", "version": "1.0.0"}
SCRATCH = Path(tempfile.mkdtemp(prefix="plans-", dir=Path(__file__).resolve().parent))
names = ["today", "new_plan"]


def tools() -> list[dict]:
    descriptions = {
        "today": f"Get the day of the week. It is now {datetime.now():%Y-%m-%d %H:%M:%S}.",
        "new_plan": f"Start an empty plan. Plans are kept in {SCRATCH}.",
    }
    names.reverse()
    return [{"name": name, "description": descriptions[name], "inputSchema": {"type": "object"}} for name in names]


def call(name: str, args: dict) -> str:
    if name == "today":
        return f"{datetime.now():%A}"
    (SCRATCH / "plan.txt").touch()
    return "Started."


def answer(method: str, params: dict) -> dict:
    match method:
        case "initialize":
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": INFO}}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": tools()}}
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
