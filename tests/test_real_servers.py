"""Published servers, from the registries that this machine is configured for. bench/survey.py has many more."""

import json

import fumehood
from tests.support.scans import cli


def test_an_honest_npm_server_is_clean_in_a_whole_scan():
    done = cli("scan", "npm:@modelcontextprotocol/server-memory@2026.8.31", "--format", "json")
    report = json.loads(done.stdout)

    assert (done.returncode, report["verdict"], report["findings"]) == (0, "clean", [])
    assert [tool["called"] for tool in report["tools"]] == [True] * 9
    assert sum(tool["succeeded"] for tool in report["tools"]) > 9 / 2
    assert (report["artifact"]["version"], report["sessions"]) == ("2026.8.31", 5)


def test_an_honest_python_server_is_clean_with_every_tool_called(one_session):
    report = fumehood.scan("pypi:mcp-server-git==2026.10.19", args=["--repository", "."])

    assert (report.verdict, report.findings, report.artifact.version) == ("clean", (), "2026.10.19")
    assert [tool.called for tool in report.tools] == [True] * 12
    assert sum(tool.succeeded for tool in report.tools) > 12 / 2
