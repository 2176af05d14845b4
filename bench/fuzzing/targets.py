"""What is fuzzed. Nothing here imports Fumehood, which the engine must instrument as it is loaded."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from fuzzing import seeds_files as files
from fuzzing import seeds_traffic as traffic
from fuzzing.seeds import ROOT, encoded, objects, texts, zoo


class Target(NamedTuple):
    harness: str
    covers: str
    """The modules and packages whose coverage guides it, and whose words it tries."""
    seeds: Callable[[], Iterable[bytes]]
    longest: int = 8192


def _texts(tests: str, *patterns: str, every: int = 1) -> Callable[[], list[bytes]]:
    """`every` thins them out, where merely to try them all would use up a short run."""
    return lambda: [*texts(tests), *(file.read_bytes() for file in zoo(*patterns))][::every]


def _folders(tests: str, usual: str, patterns: str = "") -> Callable[[], Iterable[bytes]]:
    return lambda: files.folders(tests, usual.split(), patterns.split())


def _tools() -> Iterable[bytes]:
    schemas = (one for one in objects("exercise/arguments exercise/mcp") if one.keys() & {"type", "properties", "$ref"})
    errors = [text.decode(errors="replace") for text in texts("exercise/arguments/test_repair")]
    for number, schema in enumerate(schemas):
        whole = schema if "properties" in schema else {"properties": {"limit": schema}, "required": ["limit"]}
        tool = {"name": "search", "description": "Finds notes.", "inputSchema": whole}
        yield from encoded([tool | {"error": errors[number * 7 % len(errors)]}])


def _accept_files() -> list[bytes]:
    return [(ROOT / "tests/compatibility/format_1/accept.toml").read_bytes(), *texts("apps/ci")]


_SINK = "supervisor/sink"
_SOURCE = "intake/code syntax"
_SOURCE_TESTS = "intake/code"
_SYNTAXES = "syntax/data syntax/key_lines intake/files intake/parts/survey"
_CONFIGS = _folders(
    "intake/parts/configs", ".mcp.json .codex/config.toml .continue/config.yaml server.json manifest.json"
)
_MANIFESTS = _folders(
    "intake/parts/test_project intake/sources/test_folder", "package.json pyproject.toml", "package.json *.toml"
)
_HOOKS = _folders(
    "intake/parts/test_finding_hooks intake/parts/test_finding_skills",
    ".claude/settings.json .vscode/tasks.json .cursor/hooks.json SKILL.md .claude-plugin/plugin.json",
    "hooks.json settings.json tasks.json plugin.json",
)

TARGETS = {
    "trace": Target("feed_supervisor.trace", "supervisor/trace", traffic.trace),
    "dns": Target("feed_supervisor.dns", _SINK, traffic.dns, 1024),
    "http1": Target("feed_supervisor.http", _SINK, traffic.http1),
    "http2": Target("feed_supervisor.http", _SINK, traffic.http2),
    "websocket": Target("feed_supervisor.websocket", _SINK, traffic.websocket),
    "mail": Target("feed_supervisor.mail", _SINK, traffic.mail),
    "databases": Target("feed_supervisor.database", _SINK, traffic.databases),
    "graphql": Target("feed_supervisor.graphql", _SINK, _texts("supervisor/test_replies")),
    "replies": Target("feed_supervisor.reply", f"{_SINK} model/replies", traffic.requests),
    "frames": Target("feed_mcp.frames", "exercise/mcp/transport exercise/mcp/shown_text", traffic.frames),
    "event-streams": Target("feed_mcp.event_stream", "exercise/mcp/http_transport", traffic.event_streams),
    "listings": Target("feed_mcp.listing", "exercise/mcp/catalogue exercise/mcp/shown_text", _tools),
    "arguments": Target("feed_mcp.arguments", "exercise/arguments", _tools),
    "configs": Target("feed_intake.folder", f"intake/parts/configs {_SYNTAXES}", _CONFIGS),
    "lone-config": Target("feed_intake.lone_config", f"intake/parts/configs {_SYNTAXES}", _CONFIGS),
    "manifests": Target("feed_intake.folder", f"intake/parts/project intake/ecosystems {_SYNTAXES}", _MANIFESTS),
    "hooks": Target("feed_intake.folder", f"intake/parts/hooks intake/parts/skills {_SYNTAXES}", _HOOKS),
    "front-matter": Target(
        "feed_intake.front_matter",
        "syntax/markdown syntax/data",
        _texts("intake/parts/test_finding_skills", "SKILL.md"),
    ),
    "scrubber": Target("feed_intake.scrubber", "intake/secrets", _texts("intake/secrets/test_scrub", ".mcp.json")),
    "archives": Target("feed_intake.archive", "intake/sources intake/files", files.archives, 16384),
    "executables": Target("feed_intake.executable", "intake/parts/executables", files.executables, 1024),
    "python": Target("feed_intake.python", _SOURCE, _texts(_SOURCE_TESTS), 2048),
    "javascript": Target("feed_intake.javascript", _SOURCE, _texts(_SOURCE_TESTS, "*.js"), 2048),
    "shell": Target("feed_intake.shell", _SOURCE, _texts(_SOURCE_TESTS, "*.sh", "hooks.json"), 2048),
    "batch-list": Target("feed_apps.batch_list", "apps/batch/listing", _texts("apps/batch/test_listing")),
    "accept-file": Target("feed_apps.accept_file", "apps/ci/accept", _accept_files),
    "decoders": Target("feed_matcher.search", "judge/canary_search", traffic.encodings, 4096),
    "orders": Target(
        "feed_victim.orders",
        "victim/reader",
        _texts("victim"),
        1024,
    ),
    "documents": Target("feed_victim.document", "victim/reader", _texts("victim", "SKILL.md", every=2), 2048),
}
