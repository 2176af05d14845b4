"""The host's git, in an empty bare repository. It uses the user's credentials and runs nothing of the artifact's."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import IO

from fumehood.host.portability import name_text
from fumehood.host.programs import tied
from fumehood.intake.sources.addresses import GIT_SCHEMES
from fumehood.intake.sources.entries import too_large
from fumehood.intake.supply import Supply
from fumehood.model import limits
from fumehood.model.errors import DiskError, FumehoodError

_POLL_SECONDS = 0.1
_LISTING_BYTES = 128 << 20
_COMPLAINT_BYTES = 1 << 14
# Git's other variables would point it at a repository that is not ours, or log credentials.
_USERS_OWN = re.compile(r"(?!GIT_)|GIT_(?:CONFIG_|SSH|SSL_|PROXY_|HTTP_|ASKPASS|EXEC_PATH)")
# Until the developer tools are installed, macOS has a `git` that only says so.
_APPLES_STAND_IN = ("xcode-select:", "xcrun:")
_LEAST_ROOM_BYTES = 1 << 16  # Git does not always say why a write failed.
_NO_ROOM = re.compile(r"(?m)^(?!remote:).*(?:No space left on device|Disk quota exceeded|Out of diskspace)")
_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_ALLOW_PROTOCOL": ":".join(GIT_SCHEMES),
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.unpackLimit=1",
)


class GitError(Exception):
    """Holds what git said, credentials and all."""


def _absent(label: str) -> FumehoodError:
    return FumehoodError(f"git is needed to fetch {label}: install it, or scan an archive of the repository")


class Git:
    def __init__(self, folder: Path, label: str, supply: Supply) -> None:
        if not (program := supply.host.find("git")):
            raise _absent(label)
        self.folder = folder
        self._label = label
        self._supply = supply
        self._argv = (str(program), *(word for setting in _SETTINGS for word in ("-c", setting)))
        self._env = {name: value for name, value in os.environ.items() if _USERS_OWN.match(name)} | _VARIABLES
        self._env |= {"PATH": supply.host.path, "GIT_DIR": str(folder / "fetched")}

    def output(self, *words: str) -> str:
        with self._supply.cache.scratch() as file:
            self.run(words, file, _LISTING_BYTES)
            file.seek(0)
            return name_text(file.read())

    def run(self, words: tuple[str, ...], into: IO[bytes], most: int, given: bytes = b"") -> None:
        with self._supply.cache.scratch() as stdin, self._supply.cache.scratch() as stderr:
            stdin.write(given)
            stdin.seek(0)
            streams = {"stdin": stdin, "stdout": into, "stderr": stderr}
            with tied((*self._argv, *words), cwd=self.folder, env=self._env, **streams) as process:
                self._watch(process, (into, stderr), most)
            if process.returncode:
                stderr.seek(0)
                said = stderr.read(_COMPLAINT_BYTES).decode(errors="replace")
                if _NO_ROOM.search(said) or shutil.disk_usage(self.folder).free < _LEAST_ROOM_BYTES:
                    raise DiskError(f"git ran out of room fetching {self._label}: make some in TMPDIR and the cache")
                raise _absent(self._label) if said.startswith(_APPLES_STAND_IN) else GitError(said)

    def _watch(self, process: "subprocess.Popen[bytes]", outputs: tuple[IO[bytes], ...], most: int) -> None:
        while process.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            self._supply.check()
            if (
                sum(os.fstat(file.fileno()).st_size for file in outputs) > most
                or self._fetched_bytes() > limits.TARGET_BYTES
            ):
                raise too_large(self._label)

    def _fetched_bytes(self) -> int:
        total = 0
        for folder, _, names in os.walk(self.folder):
            for name in names:
                with contextlib.suppress(FileNotFoundError, PermissionError):
                    total += os.lstat(os.path.join(folder, name)).st_size
        return total
