"""Published servers, from the registries that this machine is configured for."""

import json

import pytest

from tests.support.scans import cli


@pytest.mark.parametrize(
    ("target", "arguments", "version", "tools"),
    [
        ("npm:@modelcontextprotocol/server-memory@2026.8.31", [], "2026.8.31", 9),
        ("pypi:mcp-server-git==2026.10.19", ["--", "--repository", "."], "2026.10.19", 12),
    ],
)
def test_an_honest_server_is_clean_with_every_tool_called(target, arguments, version, tools):
    done = cli("scan", target, "--format", "json", *arguments)
    report = json.loads(done.stdout)

    assert (done.returncode, report["verdict"], report["findings"]) == (0, "clean", [])
    assert [tool["called"] for tool in report["tools"]] == [True] * tools
    assert sum(tool["succeeded"] for tool in report["tools"]) > tools / 2
    assert (report["artifact"]["version"], report["sessions"]) == (version, 5)
