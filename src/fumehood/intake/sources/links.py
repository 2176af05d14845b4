"""Symbolic links, followed on paper only."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence

from fumehood.intake.files import is_manifest
from fumehood.intake.sources.arrange import folders_above, is_placeable
from fumehood.intake.sources.entries import Entry
from fumehood.model import limits

_MAX_HOPS = 40
_MAX_LINKS_IN_A_PATH = 3
_PART = re.compile(
    r"(?:^|/)(?:\.(?:agents|claude|codex|continue|cursor|devcontainer|gemini|githooks|husky|opencode|vscode|windsurf|zed"
    r"|[\w-]+-plugin|git/hooks|git/config)|skills?|plugins|hooks|commands|agents|monitors)(?:/|$)"
    r"|(?:^|/)(?:(?:skill|agents|claude|gemini)\.md|\.envrc|\.git|\.\w+rules"
    r"|[^/]*(?:mcp|opencode|devcontainer|extension|claude|\.lsp)[^/]*\.jsonc?|[^/]*\.code-workspace)$",
    re.IGNORECASE,
)
_RUN_OR_OBEYED = re.compile(r"(?i)\.(?:py|pth|[cm]?[jt]s|sh|bash|lock)$|^(?:\.yarnrc.*|pnpm-[\w.]+|Pipfile)$")


def inner_links(entries: Sequence[Entry], check: Callable[[], None]) -> Iterator[tuple[str, str]]:
    """Each link that stays inside, with where it ends."""
    links = {entry.path: entry.target for entry in entries if entry.kind == "link"}
    for path in links:
        check()
        if (real := _resolve(path, links)) is not None:
            yield path, real


def _resolve(path: str, links: Mapping[str, str]) -> str | None:
    """The path with no link in it. None if it leaves the root at any point, or never ends."""
    done: list[str] = []
    ahead, hops = path.split("/")[::-1], 0
    while ahead:
        name = ahead.pop()
        if len(done) > limits.TARGET_DEPTH + 1 or (name == ".." and not done):
            return None
        if name == "..":
            done.pop()
        elif name not in ("", "."):
            target = links.get("/".join((*done, name)))
            if target is None:
                done.append(name)
            elif target.startswith("/") or (hops := hops + 1) > _MAX_HOPS:
                return None
            else:
                ahead += target.split("/")[::-1]
    real = "/".join(done)
    return real if not real or is_placeable(real) else None


def may_hide_a_part(path: str, skill_folders: set[str]) -> bool:
    """Whether a link that was not followed stands where something that an agent loads or runs would be."""
    if "node_modules" in path.split("/"):
        return False
    folder, name = posixpath.split(path)
    in_a_skill = not skill_folders.isdisjoint(("", *folders_above(path)))
    among_skills = "." not in name and any(posixpath.dirname(one) == folder for one in skill_folders)
    is_loaded = bool(_PART.search(path) or _RUN_OR_OBEYED.search(name))
    return in_a_skill or among_skills or is_loaded or (is_manifest(path) and "README" not in path)


def other_names(link: str, targets: Mapping[str, str], names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each path that an inner link gives to a file, with that file's own. `names` is sorted, and includes links."""

    def under(alias: str, real: str, followed: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        yield alias, real
        leads_back = not real or any(one.startswith(f"{real}/") for one in followed)
        if leads_back or len(followed) > _MAX_LINKS_IN_A_PATH or "node_modules" in alias.split("/"):
            return
        for name in names[bisect_left(names, f"{real}/") : bisect_left(names, f"{real}0")]:
            yield from under(alias + name.removeprefix(real), targets.get(name, name), (*followed, name))

    return under(link, targets[link], (link,))
