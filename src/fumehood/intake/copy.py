"""Copies a folder into a tree, following no link and leaving every real secret behind."""

import hashlib
import os
import posixpath
import stat
import tarfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Literal

from fumehood.intake.cache import digest_of
from fumehood.intake.files import MANIFEST_BYTES, Files, is_manifest
from fumehood.intake.host import cache_folder, store_folder
from fumehood.intake.scrub import may_hold_secrets, scrub
from fumehood.intake.supply import Supply
from fumehood.intake.trees import entry, open_tree
from fumehood.model.artifact import File, Slot
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER

MAX_BYTES = 1 << 30
MAX_FILES = 200_000
_MAX_DEPTH = 48
# Git rewrites the rest of its folder as it pleases, which must not change the digest.
_GIT_BEHAVIOUR = (".git/config", ".git/hooks/")
_SCRIPT_BYTES = 1 << 20


class Copy:
    def __init__(self, folder: Path, into: IO[bytes], leave_out: set[Path], check: Callable[[], None]) -> None:
        self.files = Files(str(folder))
        self.templates: list[File] = []
        self.slots: list[Slot] = []
        self.left_out: list[str] = []
        self.missing: list[str] = []
        self.name = folder.name
        self.origin: Literal["folder", "file", "archive", "git", "npm", "pypi"] = "folder"
        self.version: str | None = None
        """What its source calls this state of it, such as a commit."""
        self.tree = ""
        """The digest under which the cache offers the tree."""
        self._into = into
        self._root = folder
        self._leave_out = leave_out
        self._check = check
        self._hash = hashlib.sha256()
        self._bytes = self._count = 0
        self._links: dict[str, str] = {}
        # What a link's name says of its content holds for its target: `.env` may point at `settings`.
        self._aliases = {
            os.path.relpath(os.path.realpath(link), folder): link.name
            for link in folder.glob(".*")
            if link.is_symlink() and may_hold_secrets(link.name, b"")
        }
        with open_tree(into) as self._tree:
            self._folder(folder, "")
        for path, target in self._links.items():
            if target in self.files.contents:
                self.files.contents[path] = self.files.contents[target]

    @property
    def digest(self) -> str:
        """Over each file's path, kind and scrubbed content, in order."""
        return f"sha256:{self._hash.hexdigest()}"

    def _note(self, path: str, kind: str, content: str) -> None:
        self.files.names.add(path)
        if not path.startswith(".git/") or path.startswith(_GIT_BEHAVIOUR):
            self._hash.update(b"\0".join(map(os.fsencode, (path, kind, content, ""))))

    def _folder(self, folder: Path, prefix: str) -> None:
        if prefix.count("/") > _MAX_DEPTH:
            raise InputError(f"{self._root} has folders nested more than {_MAX_DEPTH} deep")
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            if not prefix:
                raise InputError(f"cannot read {folder}: {error.strerror}") from error
            self.missing.append(f"{prefix} (not readable)")
            return
        for name in names:
            self._check()
            try:
                self._entry(folder / name, prefix + name)
            except (PermissionError, FileNotFoundError):
                self.missing.append(f"{prefix}{name} (not readable)")

    def _entry(self, source: Path, path: str) -> None:
        status = source.lstat()
        self._count += 1
        self._bytes += status.st_size
        if self._count > MAX_FILES or self._bytes > MAX_BYTES:
            raise InputError(f"{self._root} holds over {MAX_FILES} files or 1 GiB: give the server's own folder")
        if stat.S_ISLNK(status.st_mode):
            self._link(source, path, status)
        elif stat.S_ISREG(status.st_mode):
            with open(os.open(source, os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0)), "rb") as file:
                self._file(file, path, status)
        elif not stat.S_ISDIR(status.st_mode):
            self.left_out.append(f"{path} (not a file)")
        elif (source / "pyvenv.cfg").is_file() and (source / "bin/python").is_symlink():
            if _was_made_here(source):
                self.left_out.append(f"{path} (your virtual environment: dependencies are installed afresh)")
            else:
                self.missing.append(f"{path} (a virtual environment from elsewhere: delete it)")
        elif source not in self._leave_out:
            self._tree.addfile(entry(path, 0o755, status.st_mtime, kind=tarfile.DIRTYPE))
            self._folder(source, f"{path}/")

    def _link(self, source: Path, path: str, status: os.stat_result) -> None:
        real = Path(os.path.realpath(source))
        if not real.is_relative_to(self._root):
            self.files.unfollowed.add(path)
            (self.missing if is_manifest(path) and "README" not in path else self.left_out).append(
                f"{path} (a link that leads out of the folder)"
            )
            return
        self._links[path] = real.relative_to(self._root).as_posix()
        info = entry(path, 0o777, status.st_mtime, kind=tarfile.SYMTYPE)
        info.linkname = posixpath.relpath(f"/{self._links[path]}", posixpath.dirname(f"/{path}"))
        self._tree.addfile(info)
        self._note(path, "link", info.linkname)

    def _file(self, file: IO[bytes], path: str, status: os.stat_result) -> None:
        mode = 0o755 if status.st_mode & stat.S_IXUSR else 0o644
        described = is_manifest(path) or (path.endswith(".py") and "/" not in path and status.st_size < _SCRIPT_BYTES)
        name = self._aliases.get(path, path)
        secretive = may_hold_secrets(name, file.read(4096))
        file.seek(0)
        if secretive and status.st_size > MANIFEST_BYTES and not may_hold_secrets(name, b""):
            secretive = False  # Bulk data. Only its name could make it a place for keys.
        if secretive and status.st_size > MANIFEST_BYTES:
            self.missing.append(f"{path} (may hold secrets, and is too large to clean)")
            return
        if secretive or (described and status.st_size <= MANIFEST_BYTES):
            content = file.read()
            if secretive and (cleaned := scrub(name, content)).removed:
                self.files.contents[path] = cleaned.content
                self.templates.append(File(path=f"{FOLDER}/{untrusted(path)}", content=cleaned.content, mode=mode))
                self.slots += (
                    Slot(**vars(removed) | {"name": untrusted(removed.name)}, path=untrusted(path))
                    for removed in cleaned.removed
                )
                self._note(path, f"{mode:o}", f"sha256:{hashlib.sha256(cleaned.content).hexdigest()}")
                return
            if described:
                self.files.contents[path] = content
        self._note(path, f"{mode:o}", digest_of(file))
        self._tree.addfile(entry(path, mode, status.st_mtime, status.st_size), file)
        start = self._into.tell() - -(-status.st_size // tarfile.BLOCKSIZE) * tarfile.BLOCKSIZE
        self.files.readers[path] = partial(_slice, self._into, start, min(status.st_size, MANIFEST_BYTES))
        if mode == 0o755:
            self.files.executable.add(path)


def copy_folder(folder: Path, supply: Supply) -> Copy:
    tree = supply.cache.scratch()
    try:
        copy = Copy(folder, tree, {cache_folder().resolve(), store_folder().resolve()}, supply.check)
    finally:
        digest = supply.cache.hold(tree)
    copy.tree = digest
    return copy


def _slice(file: IO[bytes], start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def _was_made_here(environment: Path) -> bool:
    """One that came with the artifact could hold any code, but could not know where it would be put."""
    script = environment / "bin/activate"
    if script.is_symlink() or not script.is_file():
        return False
    with script.open("rb") as file:
        return os.fsencode(environment) in file.read(_SCRIPT_BYTES)
