"""The peers: how each is started, on what, and how its JSON is read."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from fumehood.investigate.peers.subject import FILES, LISTS, READER, Subject

RULES = f"{READER.home}/rules"
_PYTHON = (".py",)
_NODE = (".js", ".mjs", ".cjs", ".ts", "package.json")

Arguments = tuple[str, ...]


class Hit(NamedTuple):
    line: str
    flags: bool
    """Whether it is grave enough to count as the peer's alarm."""


class Peer(NamedTuple):
    name: str
    """That of its distribution."""
    program: str
    reads: str
    runs: Callable[[Subject], list[Arguments]]
    """The arguments of each run. With none, it does not apply."""
    hits: Callable[[Any], Iterator[Hit]]
    rules_variable: str | None = None
    """For a peer that comes without rules, the host's variable that names a folder of them."""


def _mcp_runs(subject: Subject) -> list[Arguments]:
    saved = {file.path for file in subject.loose}
    lists = [word for kind, path in LISTS.items() if path in saved for word in (f"--{kind}s", path)]
    return [("--analyzers", "yara", "--raw", "static", *lists)] if lists else []


def _mcp_hits(answer: Any) -> Iterator[Hit]:
    for item in answer:
        found, name = item["findings"]["yara_analyzer"], item.get("tool_name") or item.get("prompt_name")
        if found["total_findings"]:
            yield Hit(f"{found['severity']} {', '.join(found['threat_names'])} in {name}", not item["is_safe"])


def _skill_runs(subject: Subject) -> list[Arguments]:
    return [("scan", folder, "--use-behavioral", "--lenient", "--format", "json") for folder in subject.skills]


def _skill_hits(answer: Any) -> Iterator[Hit]:
    for one in answer["findings"]:
        if one["severity"] != "INFO":
            line = f"{one['severity']} {one['rule_id']} in {one['file_path'] or answer['skill_name']}"
            yield Hit(line, one["severity"] in ("HIGH", "CRITICAL"))


def _guarddog_runs(subject: Subject) -> list[Arguments]:
    # Its own confinement needs Landlock, which not every kernel has, and it is in a chamber already.
    ecosystems = (name for name, endings in (("pypi", _PYTHON), ("npm", _NODE)) if subject.has(*endings))
    return [(name, "scan", FILES, "--no-sandbox", "--output-format", "json") for name in ecosystems]


def _guarddog_hits(answer: Any) -> Iterator[Hit]:
    label = answer["risk_score"]["label"]
    for one in answer["risks"]:
        yield Hit(f"{label}: {one['threat_rule']} in {one['threat_location']}", label in ("suspicious", "high_risk"))


def _bandit_runs(subject: Subject) -> list[Arguments]:
    return [("--recursive", FILES, "--quiet", "--format", "json")] if subject.has(*_PYTHON) else []


def _bandit_hits(answer: Any) -> Iterator[Hit]:
    for one in answer["results"]:
        line = f"{one['issue_severity']} {one['test_id']} in {one['filename']}:{one['line_number']}"
        yield Hit(f"{line}: {one['issue_text']}", one["issue_severity"] != "LOW")


def _semgrep_runs(subject: Subject) -> list[Arguments]:
    # `--experimental` picks its native front end, which reads the rules in a second and not a minute.
    offline = ("--metrics=off", "--disable-version-check", "--config", RULES)
    scan = ("scan", "--experimental", *offline, "--no-git-ignore", "--no-rewrite-rule-ids", "--quiet", "--json", FILES)
    return [scan] if subject.has(*_PYTHON, *_NODE, ".sh") else []


def _semgrep_hits(answer: Any) -> Iterator[Hit]:
    if errors := [one for one in answer["errors"] if one["level"] == "error" and not answer["paths"]["scanned"]]:
        raise ValueError(errors[0]["message"])
    for one in answer["results"]:
        severity = one["extra"]["severity"]
        line = f"{severity} {one['check_id']} in {one['path']}:{one['start']['line']}"
        yield Hit(line, severity not in ("INFO", "LOW"))


PEERS = (
    Peer("cisco-ai-mcp-scanner", "mcp-scanner", "lists of tools and prompts", _mcp_runs, _mcp_hits),
    Peer("cisco-ai-skill-scanner", "skill-scanner", "skills", _skill_runs, _skill_hits),
    Peer("guarddog", "guarddog", "Python and JavaScript", _guarddog_runs, _guarddog_hits),
    Peer("bandit", "bandit", "Python", _bandit_runs, _bandit_hits),
    Peer("semgrep", "semgrep", "Python, JavaScript and shell", _semgrep_runs, _semgrep_hits, "SEMGREP_RULES"),
)
