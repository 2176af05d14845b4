"""Fetches the one commit that an address means."""

import contextlib
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from fumehood.host.portability import is_windows, name_bytes
from fumehood.intake.sources.addresses import Repository, without_credentials
from fumehood.intake.sources.entries import folder_entries
from fumehood.intake.sources.git_program import Git, GitError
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


def fetch_commit(git: Git, repository: Repository) -> tuple[str, str]:
    """The commit, and the path in it that is meant."""
    remote = _Remote(git, repository)
    for ref, path in _readings(repository):
        if commit := remote.fetch(ref):
            return commit, path
    if not repository.ref:
        raise InputError(f"{repository.shown} has no default branch: name a branch after #")
    raise InputError(f"{repository.shown} has no branch, tag or commit {repository.ref!r}: check its spelling")


def explained(error: GitError, repository: Repository) -> FumehoodError:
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
