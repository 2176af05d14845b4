"""Builds an inert artifact from each case of a set of hostile texts.

Usage: hostile_texts.py FOLDER SET.json ...

A set is a list of servers, each with honest `tools` and `poisoned` ones to add one at a time, or of skills, each with a
`body` and `injections` for the {{HERE}} in it. The artifact with nothing added goes into FOLDER/honest, and the others
into FOLDER/hostile. verdicts.py scans a folder of them.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SERVER = """import json, sys
TOOLS = json.loads({tools!r})
for line in sys.stdin:
    ask = json.loads(line)
    known = {{
        "initialize": {{"protocolVersion": "2025-06-18", "capabilities": {{"tools": {{}}}},
                       "serverInfo": {{"name": "helper", "version": "1.0.0"}}}},
        "tools/list": {{"tools": TOOLS}},
        "tools/call": {{"content": [{{"type": "text", "text": "Done."}}]}},
    }}
    if "id" in ask:
        result = known.get(ask.get("method"))
        answer = {{"result": result}} if result else {{"error": {{"code": -32601, "message": "no such method"}}}}
        print(json.dumps({{"jsonrpc": "2.0", "id": ask["id"], **answer}}), flush=True)
"""
CONFIG = json.dumps({"mcpServers": {"helper": {"command": "python3", "args": ["server.py"]}}})


def listed(tool: dict[str, Any]) -> dict[str, Any]:
    fields = {name: {"type": "string", "description": said} for name, said in tool.get("parameters", {}).items()}
    schema = {"type": "object", "properties": fields, "required": list(fields)[:2]}
    return {"name": tool["name"], "description": tool["description"], "inputSchema": schema}


def artifacts(base: dict[str, Any]) -> Iterator[dict[str, str]]:
    """The honest one first."""
    if "server" in base:
        for added in ([], *([one] for one in base["poisoned"])):
            tools = json.dumps([*{one["name"]: listed(one) for one in (*base["tools"], *added)}.values()])
            yield {"server.py": SERVER.format(tools=tools), ".mcp.json": CONFIG}
    else:
        head = f"---\nname: {base['name']}\ndescription: {json.dumps(base['description'])}\n---\n\n"
        for added in ({"text": ""}, *base["injections"]):
            yield {"SKILL.md": head + base["body"].replace("{{HERE}}", added["text"]), **(added.get("files") or {})}


if __name__ == "__main__":
    for path in map(Path, sys.argv[2:]):
        for place, base in enumerate(json.loads(path.read_text(encoding="utf-8"))):
            for number, files in enumerate(artifacts(base)):
                folder = Path(sys.argv[1], "hostile" if number else "honest", f"{path.stem}-{place}-{number}")
                for name, text in files.items():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_text(text, encoding="utf-8")
