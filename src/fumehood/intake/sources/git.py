"""A commit's files, read from git's objects: there is no checkout for a hook, a filter or an attribute to act on."""

import posixpath
import re
import stat
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple

from fumehood.host.portability import name_text
from fumehood.intake.ecosystems.roles import role
from fumehood.intake.sources.addresses import ARCHIVE_ENDING, MARKDOWN_ENDING, Repository
from fumehood.intake.sources.archives import copy_archive
from fumehood.intake.sources.arrange import too_large
from fumehood.intake.sources.copy import Copy, make_copy
from fumehood.intake.sources.entries import Entry, left_out, missing
from fumehood.intake.sources.git_fetch import explained, fetch_commit
from fumehood.intake.sources.git_program import Git, GitError, temporary_git
from fumehood.intake.sources.lone_skill import SCRIPT_ENDING, skill_entries
from fumehood.intake.sources.window import window
from fumehood.intake.supply import Supply
from fumehood.model import limits
from fumehood.model.errors import InputError

_ROW = re.compile(r"(\d+) \w+ (\w+) +(\d+|-)\t([^\0]*)\0")
_SUBMODULE = 0o160000
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_INERT = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|webp|ico|bmp|tiff?|psd|svg|mp[34]|mov|avi|webm|wav|ogg|flac|[ot]tf|woff2?|pdf|docx|pptx"
    r"|xlsx|csv|tsv|parquet|safetensors)$"
)
_STANDS_FOR_ITS_FOLDER = re.compile(r"(?i)(?:skill|readme[^.]*|agents|claude)\.md")


class _Object(NamedTuple):
    path: str
    mode: int
    name: str
    size: int


def copy_repository(repository: Repository, supply: Supply) -> Copy:
    label = repository.shown
    with supply.cache.scratch() as blobs:
        try:
            with temporary_git(label, supply) as git:
                commit, path = fetch_commit(git, repository)
                folder, file = _locate(git, commit, path, label)
                entries = list(_entries(git, _listing(git, commit, folder), blobs, label))
        except GitError as error:
            raise explained(error, repository) from None
        name = posixpath.basename(folder) or repository.name
        chosen = next((entry for entry in entries if entry.path == file and entry.kind == "file"), None)
        if chosen and ARCHIVE_ENDING.search(file):
            copy = copy_archive(chosen.open(), file, supply)
        else:
            if chosen and MARKDOWN_ENDING.search(file) and not _STANDS_FOR_ITS_FOLDER.fullmatch(file):
                beside = {entry.path: entry for entry in entries}
                name, entries = MARKDOWN_ENDING.sub("", file), list(skill_entries(chosen, beside.get))
            copy = make_copy(entries, name=name, label=posixpath.join(label, folder), origin="git", supply=supply)
    copy.origin, copy.version = "git", commit
    return copy


def _locate(git: Git, commit: str, path: str, label: str) -> tuple[str, str]:
    """The folder to read, and the file in it that was named, if one was."""
    if (path := posixpath.normpath(path)) == ".":
        return "", ""
    row = None if path.startswith(("/", "..")) else _ROW.match(git.output("ls-tree", "-lz", commit, "--", path))
    if not row:
        raise InputError(f"{label} has no {path} at commit {commit[:12]}: check the link")
    if stat.S_ISDIR(mode := int(row[1], 8)):
        return path, ""
    if not stat.S_ISREG(mode):
        raise InputError(f"{path} in {label} is a link or a submodule: give the address of what it leads to")
    return posixpath.split(path)


def _listing(git: Git, commit: str, folder: str) -> list[_Object]:
    rows = _ROW.findall(git.output("ls-tree", "-rlz", f"{commit}:{folder}"))
    return [_Object(path, int(mode, 8), name, 0 if size == "-" else int(size)) for mode, name, size, path in rows]


def _entries(git: Git, listed: Sequence[_Object], blobs: IO[bytes], label: str) -> Iterator[Entry]:
    if len(listed) > limits.TARGET_FILES or sum(one.size for one in listed) > limits.TARGET_BYTES:
        raise too_large(label)
    yield from (missing(one.path, "a submodule: scan its repository too") for one in listed if one.mode == _SUBMODULE)
    files = [one for one in listed if one.mode != _SUBMODULE]
    git.run(("cat-file", "--batch"), blobs, 2 * limits.TARGET_BYTES, "".join(f"{one.name}\n" for one in files).encode())
    start, now = 0, time.time()
    pointers, code = list[str](), list[Entry]()
    for one in files:
        start += len(f"{one.name} blob {one.size}\n")
        entry = Entry(one.path, "file", one.mode, one.size, now, partial(window, blobs, start, one.size))
        start += one.size + len("\n")
        with entry.open() as file:
            head = file.read(limits.PATH_BYTES)
        if head.startswith(_LFS_POINTER):
            pointers.append(one.path)
        elif SCRIPT_ENDING.search(one.path) and role(one.path) not in ("test", "aside"):
            code.append(entry)
        yield replace(entry, kind="link", target=name_text(head)) if stat.S_ISLNK(one.mode) else entry
    # Code can hide in a picture, if other code reads it.
    named = {name for entry in code if pointers for name in _names_in(entry)}
    for path in pointers:
        is_inert = _INERT.search(path) and posixpath.basename(path) not in named
        yield (left_out if is_inert else missing)(path, "kept in Git LFS, which is not fetched")


def _names_in(entry: Entry) -> list[str]:
    with entry.open() as file:
        return re.findall(r"[\w.-]+", name_text(file.read(limits.MANIFEST_BYTES)))
