"""A commit's files, read from git's objects: there is no checkout for a hook, a filter or an attribute to act on."""

import contextlib
import posixpath
import re
import shutil
import stat
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote, urlsplit

from fumehood.host.portability import is_windows, name_bytes, name_text
from fumehood.host.scratch import temporary_folder
from fumehood.intake.ecosystems.roles import role
from fumehood.intake.sources.addresses import ARCHIVE_ENDING, MARKDOWN_ENDING, Repository, without_credentials
from fumehood.intake.sources.archives import copy_archive
from fumehood.intake.sources.copy import Copy, make_copy
from fumehood.intake.sources.entries import Entry, folder_entries, left_out, missing, too_large, window
from fumehood.intake.sources.git_program import Git, GitError
from fumehood.intake.sources.single_file import SCRIPT_ENDING, skill_entries
from fumehood.intake.supply import Supply
from fumehood.model import limits
from fumehood.model.base import clipped
from fumehood.model.errors import FumehoodError, InputError

_COMMIT = re.compile(r"[0-9a-fA-F]{4,64}")
_SHA_1_DIGITS, _SHA_256_DIGITS = 40, 64
_UNREACHABLE = re.compile(
    r"(?i)could not resolve|unable to look up|(?:failed|unable|couldn't) (?:to )?connect|timed out|unreachable|proxy"
    r"|connection (?:refused|reset|closed)|certificate|\b(?:ssl|tls|gnutls)|error: 5\d\d|early EOF|empty reply"
)
_REFS = ("refs", "packed-refs", "shallow")
_HISTORY = ("+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*")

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
            with temporary_folder() as scratch:
                git = Git(scratch, label, supply)
                commit, path = _fetch_commit(git, repository)
                folder, file = _locate(git, commit, path, label)
                entries = list(_entries(git, _listing(git, commit, folder), blobs, label))
        except GitError as error:
            raise _explained(error, repository) from None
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
        head = entry.head(limits.PATH_BYTES)
        if head.startswith(_LFS_POINTER):
            pointers.append(one.path)
        elif SCRIPT_ENDING.search(one.path) and role(one.path) not in ("test", "aside"):
            code.append(entry)
        yield replace(entry, kind="link", target=name_text(head)) if stat.S_ISLNK(one.mode) else entry
    # Code can hide in a picture, if other code reads it.
    texts = (name_text(entry.head(limits.MANIFEST_BYTES)) for entry in code if pointers)
    named = {name for text in texts for name in re.findall(r"[\w.-]+", text)}
    for path in pointers:
        is_inert = _INERT.search(path) and posixpath.basename(path) not in named
        yield (left_out if is_inert else missing)(path, "kept in Git LFS, which is not fetched")


def _fetch_commit(git: Git, repository: Repository) -> tuple[str, str]:
    """The commit, and the path in it that is meant."""
    remote = _Remote(git, repository)
    for ref, path in _readings(repository):
        if commit := remote.fetch(ref):
            return commit, path
    if not repository.ref:
        raise InputError(f"{repository.shown} has no default branch: name a branch after #")
    raise InputError(f"{repository.shown} has no branch, tag or commit {repository.ref!r}: check its spelling")


def _explained(error: GitError, repository: Repository) -> FumehoodError:
    lines = without_credentials(str(error)).splitlines()
    said = next((line for line in lines if line.strip() and not line.startswith(("warning", "Warning", "hint"))), "")
    for secret in filter(None, unquote(_login(repository.url)).split(":")):
        said = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", said)
    cause = clipped(said.removeprefix("fatal: "), 200)
    if _UNREACHABLE.search(said.replace(repository.shown, "")):
        return FumehoodError(f"{repository.shown} could not be reached ({cause}): check your connection")
    return InputError(f"no repository could be read at {repository.shown} ({cause}): check the address and your access")


def _login(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[0] if url.startswith("http") else ""


def _readings(repository: Repository) -> list[tuple[str, str]]:
    """Each way to part the ref from the path, the longest ref first."""
    if not repository.ref_runs_on:
        return [(repository.ref, repository.path)]
    names = repository.ref.split("/")
    return [("/".join(names[:cut]), "/".join(names[cut:])) for cut in range(len(names), 0, -1)]


def _stand_in(place: Path, folder: Path) -> str:
    """A repository on disk, without its config and hooks: git must not start inside the artifact."""
    stores = (place / ".git", place, Path(f"{place}.git"))
    if not (store := next((one for one in stores if (one / "objects").is_dir() and (one / "HEAD").is_file()), None)):
        raise InputError(f"there is no repository at {place}: check the path, or give it as a folder")
    folder.mkdir()
    if is_windows():
        _borrow(store, folder)
    else:
        for name in ("objects", *_REFS):
            (folder / name).symlink_to(store / name)
    with (store / "HEAD").open("rb") as head:
        (folder / "HEAD").write_bytes(head.read(4096))
    return folder.as_uri()


def _borrow(store: Path, folder: Path) -> None:
    """With no symbolic link, for which Windows demands a privilege."""
    for name in ("objects/info", "refs"):
        (folder / name).mkdir(parents=True)
    (folder / "objects/info/alternates").write_bytes(name_bytes(f"{(store / 'objects').as_posix()}\n"))
    for entry in folder_entries(store, skip=lambda path: path.parent.samefile(store) and path.name not in _REFS):
        if entry.kind == "folder":
            (folder / entry.path).mkdir(exist_ok=True)
        elif entry.kind == "file":
            with entry.open() as source, (folder / entry.path).open("wb") as copy:
                shutil.copyfileobj(source, copy)


class _Remote:
    def __init__(self, git: Git, repository: Repository) -> None:
        self._git = git
        self._url = repository.url
        if self._url.startswith("file:"):
            try:
                self._url = _stand_in(repository.on_disk, git.folder / "source")
            except (OSError, ValueError) as error:
                raise InputError(f"cannot read {repository.shown} ({error}): check the path") from error
        # A credential helper would save a password that came in the URL.
        self._options = ("-c", "credential.helper=") if ":" in _login(self._url) else ()
        listed = git.output(*self._options, "ls-remote", "--", self._url)
        self._refs = {name: commit for commit, name in re.findall(r"(?m)^(\w+)\t(HEAD|refs/[^\s:*^]+)$", listed)}
        if not self._refs:
            raise InputError(f"{repository.shown} is an empty repository, or none: check the address")
        is_sha_256 = len(next(iter(self._refs.values()))) == _SHA_256_DIGITS
        git.output("init", "--quiet", "--bare", "--template=", *(["--object-format=sha256"] if is_sha_256 else []))

    def fetch(self, ref: str) -> str | None:
        # A branch may be named like a commit, so as to be taken for it.
        is_whole_commit = _COMMIT.fullmatch(ref) and len(ref) >= _SHA_1_DIGITS
        if not is_whole_commit and (name := next((one for one in self._names(ref) if one in self._refs), None)):
            self._fetch_tip(name)
            return self._commit("FETCH_HEAD")
        if not _COMMIT.fullmatch(ref):
            return None
        ref = ref.lower()
        with contextlib.suppress(GitError):
            self._fetch_tip(next((tip for tip in self._refs.values() if tip.startswith(ref)), ref))
            return self._commit(ref)
        self._fetch(_HISTORY)
        return self._commit(ref)

    def _names(self, ref: str) -> list[str]:
        if ref:
            return [ref, f"refs/{ref}", f"refs/tags/{ref}", f"refs/heads/{ref}"]
        branches = [name for name in self._refs if name.startswith("refs/heads/")]
        return ["HEAD", "refs/heads/main", "refs/heads/master", *(branches if len(branches) == 1 else ())]

    def _fetch_tip(self, name: str) -> None:
        try:
            self._fetch((name,), "--depth=1")
        except GitError as error:
            if "shallow" not in str(error):
                raise
            self._fetch((name,))

    def _fetch(self, names: tuple[str, ...], *options: str) -> None:
        quietly = ("--quiet", "--no-tags", "--no-recurse-submodules")
        self._git.output(*self._options, "fetch", *quietly, *options, "--", self._url, *names)

    def _commit(self, name: str) -> str | None:
        try:
            return self._git.output("rev-parse", "--verify", f"{name}^{{commit}}").strip()
        except GitError:
            return None
