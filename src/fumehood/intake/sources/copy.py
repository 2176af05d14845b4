"""Writes entries into a tree, following no link and leaving every real secret behind."""

import hashlib
import posixpath
import re
import tarfile
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from fumehood.host.cache import digest_of
from fumehood.host.portability import is_windows, name_bytes
from fumehood.intake.files import Files, is_manifest
from fumehood.intake.parts.configs.clients import client_of
from fumehood.intake.secrets.file_kinds import is_source, may_hold_secrets, reader_for
from fumehood.intake.secrets.scrub import scrub
from fumehood.intake.sources.entries import (
    UNREADABLE,
    Entry,
    arrange,
    bounded,
    folder_entries,
    folders_above,
    is_placeable,
    too_large,
)
from fumehood.intake.sources.line_ends import with_unix_line_ends
from fumehood.intake.sources.trees import entry, open_tree
from fumehood.intake.supply import Supply
from fumehood.model import limits
from fumehood.model.artifact import Copied, File, Slot
from fumehood.model.base import untrusted
from fumehood.model.marks import FOLDER

# Git rewrites the rest of its folder as it pleases, which must not change the digest.
_GIT_BEHAVIOUR = (".git/config", ".git/hooks/")
_SCRIPT_BYTES = 1 << 20

_MAX_LINK_HOPS = 40
_MAX_LINKS_IN_A_PATH = 3
_PLACE_OF_A_PART = re.compile(
    r"(?:^|/)(?:\.(?:agents|claude|codex|continue|cursor|devcontainer|gemini|githooks|husky|opencode|vscode|windsurf|zed"
    r"|[\w-]+-plugin|git/hooks|git/config)|skills?|plugins|hooks|commands|agents|monitors)(?:/|$)"
    r"|(?:^|/)(?:(?:skill|agents|claude|gemini)\.md|\.envrc|\.git|\.\w+rules"
    r"|[^/]*(?:mcp|opencode|devcontainer|extension|claude|\.lsp)[^/]*\.jsonc?|[^/]*\.code-workspace)$",
    re.IGNORECASE,
)
_RUN_OR_OBEYED = re.compile(r"(?i)\.(?:py|pth|[cm]?[jt]s|sh|bash|lock)$|^(?:\.yarnrc.*|pnpm-[\w.]+|Pipfile)$")


class Copy:
    def __init__(self, name: str, label: str, origin: Copied) -> None:
        self.name = name
        self.origin: Copied = origin
        self.files = Files(label)
        """What lies behind an inner link is there under both names."""
        self.templates: list[File] = []
        self.slots: list[Slot] = []
        self.left_out = self.files.left_out
        self.missing: list[str] = []
        self.executable = ""
        """Its one file, if the target is a program or a script."""
        self.version: str | None = None
        """What its source calls this state of it, such as a commit."""
        self.digest = ""
        """Over each file's path, kind and scrubbed content, in order."""
        self.tree = ""
        """The digest under which the cache offers the tree."""


def make_copy(entries: Iterable[Entry], *, name: str, label: str, origin: Copied, supply: Supply) -> Copy:
    """`name` serves if no manifest gives one. `label` is what errors call the whole."""
    copy = Copy(name, label, origin)
    entries = bounded(entries, label, supply.check)
    if is_windows() and origin in ("folder", "file"):
        entries = with_unix_line_ends(entries)
    arranged = list(arrange(entries))
    tree = supply.cache.scratch()
    try:
        _Writer(copy, arranged, tree, supply).write()
    finally:
        copy.tree = supply.cache.hold(tree)
    return copy


def copy_folder(folder: Path, supply: Supply) -> Copy:
    return make_copy(folder_entries(folder), name=folder.name, label=folder.as_posix(), origin="folder", supply=supply)


class _Writer:
    def __init__(self, copy: Copy, entries: Sequence[Entry], into: IO[bytes], supply: Supply) -> None:
        self._copy = copy
        self._files = copy.files
        self._entries = entries
        self._into = into
        self._tree = open_tree(into)
        self._supply = supply
        self._hash = hashlib.sha256()
        self._targets = dict(_inner_links(entries, supply.check))
        self._skill_folders = {
            posixpath.dirname(one.path) for one in entries if posixpath.basename(one.path).lower() == "skill.md"
        }
        # What a link's name says of its content holds for its target: `.env` may point at `settings`.
        self._secret_names = {real: path for path, real in self._targets.items() if _says_more(path, real)}

    def write(self) -> None:
        with self._tree:
            for one in self._entries:
                self._supply.check()
                self._add(one)
        self._see_through_links()
        self._copy.digest = f"sha256:{self._hash.hexdigest()}"

    def _add(self, one: Entry) -> None:
        if one.kind == "folder":
            self._tree.addfile(entry(one.path, 0o755, one.mtime, kind=tarfile.DIRTYPE))
        elif one.kind == "link":
            self._link(one)
        elif one.kind == "file":
            try:
                with one.open() as file:
                    self._file(one, file)
            except (PermissionError, FileNotFoundError):
                self._name(one.path, UNREADABLE, needed=True)
        else:
            self._name(one.path, one.reason, needed=one.kind == "missing")

    def _name(self, path: str, reason: str, *, needed: bool) -> None:
        (self._copy.missing if needed else self._copy.left_out).append(f"{path} ({reason})")

    def _note(self, path: str, kind: str, content: str) -> None:
        self._files.names.add(path)
        if not path.startswith(".git/") or path.startswith(_GIT_BEHAVIOUR):
            self._hash.update(b"\0".join(map(name_bytes, (path, kind, content, ""))))

    def _link(self, link: Entry) -> None:
        path = link.path
        if path not in self._targets:
            self._files.unfollowed.add(path)
            self._name(path, "a link that leads out of the folder", needed=_may_hide_a_part(path, self._skill_folders))
            return
        info = entry(path, 0o777, link.mtime, kind=tarfile.SYMTYPE)
        info.linkname = posixpath.relpath(f"/{self._targets[path]}", posixpath.dirname(f"/{path}"))
        self._tree.addfile(info)
        self._note(path, "link", info.linkname)

    def _file(self, one: Entry, file: IO[bytes]) -> None:
        path, size, mode = one.path, one.size, 0o755 if one.mode & 0o100 else 0o644
        described = is_manifest(path) or (path.endswith(".py") and "/" not in path and size < _SCRIPT_BYTES)
        name = self._secret_names.get(path, path)
        head, is_bulk = file.read(4096), size > limits.MANIFEST_BYTES
        file.seek(0)
        # Of bulk data, only the name could make it a place for keys.
        secretive = may_hold_secrets(name, head) and (not is_bulk or may_hold_secrets(name, b""))
        secretive |= one.borrowed and is_source(name, head[:2].decode("latin-1"))
        if secretive and is_bulk:
            self._name(path, "may hold secrets, and is too large to clean", needed=True)
            return
        if mode == 0o755:
            self._files.executable.add(path)
        if one.is_users_own:
            self._files.users_own.add(path)
        if secretive and self._template(one, name, file.read(size), mode):
            return
        self._note(path, f"{mode:o}", digest_of(file))
        self._tree.addfile(entry(path, mode, one.mtime, size), file)
        start = self._into.tell() - -(-size // tarfile.BLOCKSIZE) * tarfile.BLOCKSIZE
        self._files.readers[path] = partial(self._read, start, size, 0, limits.MANIFEST_BYTES)
        self._files.windows[path] = partial(self._read, start, size)
        if described and not is_bulk:
            file.seek(0)
            self._files.contents[path] = file.read(size)

    def _template(self, one: Entry, name: str, content: bytes, mode: int) -> bool:
        """Keep the file out of the tree if it held a secret."""
        path = one.path
        if not (cleaned := scrub(name, content, source_too=one.borrowed)).removed:
            return False
        self._files.contents[path] = cleaned.content
        self._files.readers[path] = partial(bytes, cleaned.content)
        self._copy.templates.append(File(path=f"{FOLDER}/{untrusted(path)}", content=cleaned.content, mode=mode))
        self._copy.slots += (slot.model_copy(update={"path": untrusted(path)}) for slot in cleaned.removed)
        self._note(path, f"{mode:o}", f"sha256:{hashlib.sha256(cleaned.content).hexdigest()}")
        return True

    def _read(self, start: int, size: int, at: int, length: int) -> bytes:
        """A stretch of the file that lies at `start` in the tree."""
        with self._supply.cache.open(self._copy.tree) as tree:
            tree.seek(start + min(at, size))
            return tree.read(max(0, min(length, size - at)))

    def _see_through_links(self) -> None:
        files, names = self._files, sorted(self._files.names | self._files.unfollowed)
        present = {"", *(one.path for one in self._entries if not one.reason)}
        for link, target in self._targets.items():
            if target not in present:
                self._name(link, "a link to nothing", needed=False)
            for alias, real in _other_names(link, self._targets, names):
                self._supply.check()
                if real in files.unfollowed:
                    files.unfollowed.add(alias)
                elif real in files.readers:
                    self._alias(alias, real)

    def _alias(self, alias: str, real: str) -> None:
        files = self._files
        if len(files.names) > 2 * limits.TARGET_FILES:
            raise too_large(files.label)
        files.names.add(alias)
        files.readers[alias] = files.readers[real]
        if real in files.contents:
            files.contents[alias] = files.contents[real]
        if real in files.executable:
            files.executable.add(alias)


def _says_more(link: str, target: str) -> bool:
    """A link must not change the syntax in which its target's own name has it read."""
    if not may_hold_secrets(link, b""):
        return False
    return not may_hold_secrets(target, b"") or reader_for(link, "") is reader_for(target, "")


def _inner_links(entries: Sequence[Entry], check: Callable[[], None]) -> Iterator[tuple[str, str]]:
    """Each link that stays inside, with where it ends. Links are followed on paper only."""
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
            elif target.startswith("/") or (hops := hops + 1) > _MAX_LINK_HOPS:
                return None
            else:
                ahead += target.split("/")[::-1]
    real = "/".join(done)
    return real if not real or is_placeable(real) else None


def _may_hide_a_part(path: str, skill_folders: set[str]) -> bool:
    """Whether a link that was not followed stands where something that an agent loads or runs would be."""
    if "node_modules" in path.split("/"):
        return False
    folder, name = posixpath.split(path)
    in_a_skill = not skill_folders.isdisjoint(("", *folders_above(path)))
    among_skills = "." not in name and any(posixpath.dirname(one) == folder for one in skill_folders)
    is_loaded = bool(_PLACE_OF_A_PART.search(path) or client_of(path) or _RUN_OR_OBEYED.search(name))
    return in_a_skill or among_skills or is_loaded or (is_manifest(path) and "README" not in path)


def _other_names(link: str, targets: Mapping[str, str], names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each path that an inner link gives to a file, with that file's own. `names` is sorted, and includes links."""

    def under(alias: str, real: str, followed: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        yield alias, real
        leads_back = not real or any(one.startswith(f"{real}/") for one in followed)
        if leads_back or len(followed) > _MAX_LINKS_IN_A_PATH or "node_modules" in alias.split("/"):
            return
        for name in names[bisect_left(names, f"{real}/") : bisect_left(names, f"{real}0")]:
            yield from under(alias + name.removeprefix(real), targets.get(name, name), (*followed, name))

    return under(link, targets[link], (link,))
