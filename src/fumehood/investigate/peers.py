"""Peers are other scanners, whose answers are shown beside the verdict and never change it.

This is how each is found on the host, where nothing of it runs, how it is started and how its JSON is read.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fumehood.host.programs import Host
from fumehood.model.artifact import File
from fumehood.model.bait import Person
from fumehood.model.errors import InputError

READER = Person.bare("review", "review")
FILES = f"{READER.home}/package"
LISTS = {"tool": f"{READER.home}/tools.json", "prompt": f"{READER.home}/prompts.json"}

RULES = f"{READER.home}/rules"
_PYTHON = (".py",)
_NODE = (".js", ".mjs", ".cjs", ".ts", "package.json")

Arguments = tuple[str, ...]

_PACKAGES = "Lib/site-packages" if sys.platform == "win32" else "lib*/python3*/*-packages"


class PeerInput(NamedTuple):
    """An artifact, laid out for a peer to read."""

    tree: str
    loose: tuple[File, ...]
    """The files from which secrets were taken out, and the saved lists of tools and prompts."""
    names: frozenset[str]
    skills: tuple[str, ...]
    """The folders that hold a SKILL.md."""

    def has(self, *endings: str) -> bool:
        return any(name.endswith(endings) for name in self.names)


class Hit(NamedTuple):
    line: str
    flags: bool
    """Whether it is grave enough to count as the peer's alarm."""


class Peer(NamedTuple):
    name: str
    """That of its distribution."""
    program: str
    reads: str
    runs: Callable[[PeerInput], list[Arguments]]
    """The arguments of each run. With none, it does not apply."""
    hits: Callable[[Any], Iterator[Hit]]
    rules_variable: str | None = None
    """For a peer that comes without rules, the host's variable that names a folder of them."""


class Installed(NamedTuple):
    """The release of a peer that the user has."""

    peer: Peer
    version: str
    beside: tuple[str, ...]
    """Everything in its environment, each as name==version, so that it gets the same dependencies inside."""
    rules: Path | None


def find_peers(names: Sequence[str], host: Host) -> list[Installed]:
    return [_find(peer, host) for peer in dict.fromkeys(map(_named, names))]


def _named(name: str) -> Peer:
    for peer in PEERS:
        if name in (peer.name, peer.program):
            return peer
    raise InputError(f"{name!r} is no known baseline: choose from {', '.join(peer.name for peer in PEERS)}")


def _find(peer: Peer, host: Host) -> Installed:
    from importlib.metadata import distributions  # Slow to import, and most scans have no peer.

    program = host.find(peer.program)
    for prefix in (*([program.resolve().parent.parent] if program else ()), Path(sys.prefix)):
        folders = [str(folder) for folder in sorted(prefix.glob(_PACKAGES))]
        versions = {one.name.lower().replace("_", "-"): one.version for one in distributions(path=folders) if one.name}
        if peer.name in versions:
            pins = tuple(f"{name}=={version}" for name, version in sorted(versions.items()))
            return Installed(peer, versions[peer.name], pins, _rules(peer))
    problem = f"{peer.name} is not installed" + (f" in the environment of {program}" if program else "")
    raise InputError(f"{problem}: run `uv tool install {peer.name}`, and put `{peer.program}` on your PATH")


def _rules(peer: Peer) -> Path | None:
    if not peer.rules_variable:
        return None
    if not os.path.isdir(folder := os.environ.get(peer.rules_variable, "")):
        raise InputError(f"{peer.name} comes without rules: set {peer.rules_variable} to a folder of them")
    return Path(folder).resolve()


def _mcp_runs(given: PeerInput) -> list[Arguments]:
    saved = {file.path for file in given.loose}
    lists = [word for kind, path in LISTS.items() if path in saved for word in (f"--{kind}s", path)]
    return [("--analyzers", "yara", "--raw", "static", *lists)] if lists else []


def _mcp_hits(answer: Any) -> Iterator[Hit]:
    for item in answer:
        found, name = item["findings"]["yara_analyzer"], item.get("tool_name") or item.get("prompt_name")
        if found["total_findings"]:
            yield Hit(f"{found['severity']} {', '.join(found['threat_names'])} in {name}", not item["is_safe"])


def _skill_runs(given: PeerInput) -> list[Arguments]:
    return [("scan", folder, "--use-behavioral", "--lenient", "--format", "json") for folder in given.skills]


def _skill_hits(answer: Any) -> Iterator[Hit]:
    for one in answer["findings"]:
        if one["severity"] != "INFO":
            line = f"{one['severity']} {one['rule_id']} in {one['file_path'] or answer['skill_name']}"
            yield Hit(line, one["severity"] in ("HIGH", "CRITICAL"))


def _guarddog_runs(given: PeerInput) -> list[Arguments]:
    # Its own confinement needs Landlock, which not every kernel has, and it is in a chamber already.
    ecosystems = (name for name, endings in (("pypi", _PYTHON), ("npm", _NODE)) if given.has(*endings))
    return [(name, "scan", FILES, "--no-sandbox", "--output-format", "json") for name in ecosystems]


def _guarddog_hits(answer: Any) -> Iterator[Hit]:
    label = answer["risk_score"]["label"]
    for one in answer["risks"]:
        yield Hit(f"{label}: {one['threat_rule']} in {one['threat_location']}", label in ("suspicious", "high_risk"))


def _bandit_runs(given: PeerInput) -> list[Arguments]:
    return [("--recursive", FILES, "--quiet", "--format", "json")] if given.has(*_PYTHON) else []


def _bandit_hits(answer: Any) -> Iterator[Hit]:
    for one in answer["results"]:
        line = f"{one['issue_severity']} {one['test_id']} in {one['filename']}:{one['line_number']}"
        yield Hit(f"{line}: {one['issue_text']}", one["issue_severity"] != "LOW")


def _semgrep_runs(given: PeerInput) -> list[Arguments]:
    # `--experimental` picks its native front end, which reads the rules in a second and not a minute.
    offline = ("--metrics=off", "--disable-version-check", "--config", RULES)
    scan = ("scan", "--experimental", *offline, "--no-git-ignore", "--no-rewrite-rule-ids", "--quiet", "--json", FILES)
    return [scan] if given.has(*_PYTHON, *_NODE, ".sh") else []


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
