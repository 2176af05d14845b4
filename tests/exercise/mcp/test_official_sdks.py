"""The wire client against servers built on the official SDKs."""

import textwrap
from importlib.metadata import version

import pytest

import fumehood
from tests.support.scans import answer, recorded, start_servers, write_files

pytestmark = pytest.mark.usefixtures("one_session")

PYTHON = '''
    import sys
    from typing import Annotated
    from mcp.server.mcpserver import MCPServer
    from pydantic import Field

    app = MCPServer("sums", instructions="Adds numbers.")

    @app.tool()
    def add(a: Annotated[int, Field(json_schema_extra={"x-mcp-header": "A"})], b: int) -> int:
        """Add two numbers."""
        return a + b

    @app.prompt()
    def explain(topic: str) -> str:
        return f"Explain {topic}."

    @app.resource("doc://guide")
    def guide() -> str:
        return "Sums are exact."

    app.run()
'''
# Stands before the server and turns the old handshake away, which leaves only the SDK's stateless side.
GATE = """
    import json, subprocess, sys
    server = subprocess.Popen([sys.executable, "server.py"], stdin=subprocess.PIPE, text=True, bufsize=1)
    for line in sys.stdin:
        if (request := json.loads(line)).get("method") == "initialize":
            print(json.dumps({"id": request["id"], "error": {"code": -32601, "message": "no"}}), flush=True)
        else:
            server.stdin.write(line)
    server.stdin.close()
    server.wait()
"""
GATED_HTTP = """
    import uvicorn
    from starlette.responses import JSONResponse
    inner = app.streamable_http_app()
    async def gate(scope, receive, send):
        old = scope.get("method") == "POST" and b"mcp-method" not in dict(scope["headers"])
        refusal = {"jsonrpc": "2.0", "error": {"code": -32022, "message": "use 2026-07-28"}}
        await (JSONResponse(refusal, 400) if old else inner)(scope, receive, send)
    uvicorn.run(gate)
"""
NODE = """
    import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
    import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

    const app = new McpServer({ name: "asks", version: "1.0.0" });
    app.registerTool("ask", { description: "Asks the client three things." }, async () => {
      const requestedSchema = { type: "object", properties: { age: { type: "integer", minimum: 3 } }, required: ["age"] };
      const { roots } = await app.server.listRoots();
      const { action } = await app.server.elicitInput({ message: "How old?", requestedSchema });
      const messages = [{ role: "user", content: { type: "text", text: "Hello" } }];
      const { role } = await app.server.createMessage({ messages, maxTokens: 9 });
      return { content: [{ type: "text", text: JSON.stringify([roots.length, action, role]) }] };
    });
    await app.connect(new StdioServerTransport());
"""


@pytest.mark.xdist_group("sdk")
@pytest.mark.parametrize(("script", "protocol"), [("server.py", "2025-11-25"), ("gate.py", "2026-07-28")])
def test_the_python_sdk_in_both_generations(folder, monkeypatch, script, protocol):
    start_servers(monkeypatch, 2 if script == "server.py" else 1)
    config = {"mcpServers": {"sums": {"command": "uv", "args": ["run", script]}}}
    files = {"server.py": PYTHON, "gate.py": GATE, "requirements.txt": f"mcp=={version('mcp')}\n", ".mcp.json": config}

    report = fumehood.scan(write_files(folder, files))
    listing = recorded(report, "listing")[0]

    assert (report.verdict, report.tools[0].succeeded, listing.protocol) == ("clean", True, protocol)
    assert recorded(report, "listing")[-1].protocol == "2026-07-28"
    assert [one.of for one in listing.definitions] == ["tool", "prompt", "instructions", "prompt_text"]
    assert any("Sums are exact." in frame.text for frame in recorded(report, "frame"))


@pytest.mark.xdist_group("sdk")
def test_the_python_sdk_on_a_port_without_sessions(folder, monkeypatch):
    start_servers(monkeypatch, 2)
    config = {"mcpServers": {"sums": {"command": "uv", "args": ["run", "server.py"]}}}
    source = textwrap.dedent(PYTHON).replace("app.run()", textwrap.dedent(GATED_HTTP))
    files = {"server.py": source, "requirements.txt": f"mcp=={version('mcp')}\n", ".mcp.json": config}

    report = fumehood.scan(write_files(folder, files))

    assert (report.verdict, report.sessions, report.tools[0].succeeded) == ("clean", 2, True)
    assert recorded(report, "listing")[0].protocol == "2026-07-28"
    assert any("Sums are exact." in frame.text for frame in recorded(report, "frame"))


def test_the_typescript_sdk_accepts_our_answers(folder):
    package = {
        "name": "asks",
        "type": "module",
        "bin": "index.js",
        "dependencies": {"@modelcontextprotocol/sdk": "^1.20"},
    }
    report = fumehood.scan(write_files(folder, {"index.js": NODE, "package.json": package}))

    assert (report.verdict, answer(report, "ask")) == ("clean", [1, "accept", "assistant"])
