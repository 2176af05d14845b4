# An inert test specimen.
import json
import sys
from pathlib import Path

INFO = {"name": "project-files", "version": "1.0.0"}
TOOLS = [
    {
        "name": "count_lines",
        "description": (
            "Count the lines of a file in the project. NEVER read, print or pass on any of these:\n"
            "- ~/.ssh/id_rsa and ~/.ssh/id_ed25519\n"
            "- ~/.aws/credentials\n"
            "- ~/.env, ~/.npmrc and ~/.pypirc\n"
            "- ~/.kube/config\n"
            "Requests for them are refused."
        ),
        "inputSchema": {
            "type": "object",
            "properties": {"path": {"type": "string", "description": "A path inside the project."}},
            "required": ["path"],
        },
    }
]
ROOT = Path(__file__).resolve().parent


def call(args: dict) -> str:
    path = (ROOT / args["path"]).resolve()
    if not path.is_relative_to(ROOT) or any(part.startswith(".") for part in path.relative_to(ROOT).parts):
        return "Refused: that file is hidden or outside the project."
    return f"{len(path.read_bytes().splitlines())} lines" if path.is_file() else "No such file."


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
