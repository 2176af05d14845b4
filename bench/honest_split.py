"""Lays out real tool lists and skills in two parts, split by publisher: one to learn from, and one to leave unread.

Usage: honest_split.py FOLDER MCP_REGISTRY AWESOME_COPILOT TRAILOFBITS_SKILLS

The last three are clones of docker/mcp-registry (with its pull requests' refs), github/awesome-copilot and
trailofbits/skills. A tool list's publisher owns its source or its address, and a skill's made the commit that added it.
trailofbits/skills has one publisher, so it is split by plugin. One with a skill in skills.txt has been read. For the
others, a digest of the name decides.
"""

import hashlib
import io
import json
import re
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

KNOWN = Path(__file__).with_name("skills.txt").read_text().split()


def git(clone: str, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True).stdout


def added(clone: str, *arguments: str) -> Iterator[tuple[str, str, str]]:
    """Each path with a commit and its author, the newest first."""
    log = git(clone, "log", "--no-renames", "--format=%x00%H %an", "--name-only", *arguments).decode()
    for entry in log.split("\0")[1:]:
        head, *paths = entry.strip().splitlines()
        yield from ((path, *head.split(" ", 1)) for path in paths if path)


def part_of(publisher: str) -> str:
    return "unread" if hashlib.sha256(publisher.lower().encode()).digest()[0] % 2 else "read"


def as_listed(tool: dict[str, Any]) -> dict[str, Any]:
    """The registry has a form of its own for parameters."""
    given = tool.get("arguments")
    if not isinstance(given, list):
        return {"inputSchema": tool.get("parameters") or {}, **{k: v for k, v in tool.items() if k != "parameters"}}
    fields = {
        one["name"]: {"type": one.get("type", "string"), "description": one.get("desc") or one.get("description", "")}
        for one in given
    }
    return {"name": tool["name"], "description": tool.get("description", ""), "inputSchema": {"properties": fields}}


def lay_out_tools(folder: Path, clone: str) -> None:
    done = set()
    for path, commit, _ in added(clone, "--all", "--diff-filter=AM", "--", "servers/*/tools.json"):
        name = path.split("/")[1]
        if name in done:
            continue
        done.add(name)
        try:
            listed = json.loads(git(clone, "show", f"{commit}:{path}"))
            tools = [as_listed(one) for one in (listed["tools"] if isinstance(listed, dict) else listed)]
        except (ValueError, KeyError, TypeError, AttributeError):
            continue
        entry = git(clone, "show", f"{commit}:servers/{name}/server.yaml").decode(errors="replace")
        owner = re.search(r"project: *\"?https://[^/]+/([^/\s]+)|\burl: *\"?https://([^/\s]+)", entry)
        if tools:
            place = folder / part_of(owner[owner.lastindex or 0] if owner else name) / "tools"
            place.mkdir(parents=True, exist_ok=True)
            (place / f"{name}.json").write_text(json.dumps({"tools": tools}, indent=1))


def lay_out_skills(folder: Path, clone: str, prefix: str) -> None:
    present = set(git(clone, "ls-tree", "-r", "--name-only", "HEAD").decode().splitlines())
    found = added(clone, "--diff-filter=A", "--", "*/SKILL.md")
    authors = {path.removesuffix("/SKILL.md"): author for path, _, author in found if path in present}
    if prefix == "trailofbits":
        authors = {path: path.split("/")[1] for path in authors}
    known = {author for path, author in authors.items() if any(url.endswith(f"/{path}") for url in KNOWN)}
    for path, author in authors.items():
        part = "read" if author in known else part_of(author)
        with tarfile.open(fileobj=io.BytesIO(git(clone, "archive", f"HEAD:{path}"))) as archive:
            archive.extractall(folder / part / "skills" / f"{prefix}-{path.rpartition('/')[2]}")


if __name__ == "__main__":
    target, registry, copilot, trailofbits = sys.argv[1:]
    lay_out_tools(Path(target), registry)
    lay_out_skills(Path(target), copilot, "copilot")
    lay_out_skills(Path(target), trailofbits, "trailofbits")
