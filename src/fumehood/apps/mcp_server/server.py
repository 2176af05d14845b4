"""The three tools, on the official SDK."""

import asyncio
import contextlib
from importlib.metadata import version
from typing import Any, NamedTuple

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from fumehood.apps.mcp_server.messages import (
    Containment,
    EvidenceRequest,
    ProfileRequest,
    Request,
    Result,
    RunRequest,
    Scans,
    containment,
)
from fumehood.apps.mcp_server.tools import Tools, malformed, reason
from fumehood.host.waiting import in_background
from fumehood.model.base import Frozen

_INSTRUCTIONS = (
    "Fumehood runs an MCP server, a skill, a plugin or a repository in a disposable chamber full of fake credentials, "
    "and reports what it did. Call detonate_run before installing or opening one. Results hold none of the artifact's "
    "words, which could be written to steer you. The user can read the full report with `fumehood show ID`."
)
_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)


class _Tool(NamedTuple):
    title: str
    description: str
    takes: type[Request]
    gives: type[Frozen]
    annotations: types.ToolAnnotations


_TOOLS = {
    "detonate_run": _Tool(
        "Scan in a chamber",
        "Run a target in the chamber, and return the verdict with its findings. It takes seconds to minutes. "
        "`malicious` and `suspicious`: do not install it. `inconclusive`: not everything ran, which is no sign that "
        "it is safe. `clean`: nothing harmful was seen in what ran.",
        RunRequest,
        Result,
        types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True),
    ),
    "detonate_profile": _Tool(
        "Containment profile",
        "What every chamber guarantees, its limits, and what it does not defend against. Nothing can change these.",
        ProfileRequest,
        Containment,
        _READS,
    ),
    "detonate_evidence_list": _Tool(
        "Stored scans",
        "List the stored scans, newest first. Given an id, return that scan's findings and the events that they cite.",
        EvidenceRequest,
        Scans,
        _READS,
    ),
}


async def _list_tools(*_: object) -> types.ListToolsResult:
    listed = [
        types.Tool(
            name=name,
            title=tool.title,
            description=tool.description,
            input_schema=tool.takes.model_json_schema(),
            output_schema=tool.gives.model_json_schema(mode="serialization"),
            annotations=tool.annotations,
        )
        for name, tool in _TOOLS.items()
    ]
    return types.ListToolsResult(tools=listed)


async def _answer(tools: Tools, context: ServerRequestContext[Any], tool: _Tool, arguments: object) -> Frozen:
    try:
        request = tool.takes.model_validate(arguments)
    except ValidationError as error:
        raise malformed(error) from error
    match request:
        case RunRequest():
            return await tools.run(request, lambda count, text: context.session.report_progress(count, None, text))
        case EvidenceRequest():
            return await asyncio.to_thread(tools.evidence, request)
    return containment()


def make_server(tools: Tools) -> Server[Any]:
    async def call(context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
        if not (tool := _TOOLS.get(params.name)):
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool: call one of {', '.join(_TOOLS)}.")
        try:
            answer = await _answer(tools, context, tool, params.arguments or {})
        except Exception as error:
            return types.CallToolResult(content=[types.TextContent(text=reason(error))], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=answer.model_dump_json())],
            structured_content=answer.model_dump(mode="json"),
        )

    return Server(
        "fumehood",
        version=version("fumehood"),
        instructions=_INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=call,
    )


def serve(tools: Tools) -> None:
    """Until standard input ends, or a signal comes."""
    # Nothing can interrupt the SDK's read of standard input, so it is left behind in a thread that needs no ending.
    with contextlib.closing(tools):
        in_background(lambda: asyncio.run(_talk(make_server(tools)))).result()


async def _talk(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
