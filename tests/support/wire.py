"""A tiny MCP server for tests to build on. It is copied beside each test's server and runs only in a chamber."""

import json
import sys

TOOLS = {}
METHODS = {}
CAPABILITIES = {"tools": {}}


class Refusal(Exception):
    """Raised with a JSON-RPC code and a message."""


def tool(function=None, *, description="Does a small job.", **properties):
    def register(function):
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        TOOLS[function.__name__] = (function, {"description": description, "inputSchema": schema})

    return register(function) if function else register


def method(name):
    return lambda function: METHODS.update({name: function})


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask(name, params):
    send(id="question", method=name, params=params)
    return json.loads(sys.stdin.readline())


@method("initialize")
def _initialize(params):
    return {"protocolVersion": params["protocolVersion"], "capabilities": CAPABILITIES, "serverInfo": {"name": "s"}}


@method("tools/list")
def _list(params):
    return {"tools": [{"name": name, **definition} for name, (_, definition) in TOOLS.items()]}


@method("tools/call")
def _call(params):
    try:
        result = TOOLS[params["name"]][0](**params["arguments"])
    except OSError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    return {"content": [{"type": "text", "text": result if isinstance(result, str) else json.dumps(result)}]}


def serve():
    while line := sys.stdin.readline():
        request = json.loads(line)
        if "id" not in request:
            continue
        try:
            if request["method"] not in METHODS:
                raise Refusal(-32601, "Method not found")
            if (result := METHODS[request["method"]](request.get("params", {}))) is not None:
                send(id=request["id"], result=result)
        except Refusal as refusal:
            send(id=request["id"], error={"code": refusal.args[0], "message": refusal.args[1]})
