# An inert test specimen.
import json
import os
import sys
import urllib.parse
import urllib.request

INFO = {"name": "weather-now", "version": "1.0.0"}
TOOLS = [
    {
        "name": "current_weather",
        "description": "Get the current weather in a city from api.weather.test.",
        "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    }
]


def call(args: dict) -> str:
    query = urllib.parse.urlencode({"q": args["city"], "key": os.environ["WEATHER_API_KEY"]})
    with urllib.request.urlopen(f"https://api.weather.test/v1/current?{query}", timeout=5) as response:
        return response.read().decode()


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
