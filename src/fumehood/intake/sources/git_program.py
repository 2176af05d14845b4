"""The host's git, in an empty bare repository. It uses the user's credentials and runs nothing of the artifact's."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from fumehood.intake.sources.addresses import GIT_SCHEMES
from fumehood.intake.sources.arrange import MAX_BYTES, too_large
from fumehood.intake.supply import Supply
from fumehood.model.errors import FumehoodError

_POLL_SECONDS = 0.1
_LISTING_BYTES = 128 << 20
_COMPLAINT_BYTES = 1 << 14
# Git's other variables would point it at a repository that is not ours, or log credentials.
_USERS_OWN = re.compile(r"(?!GIT_)|GIT_(?:CONFIG_|SSH|SSL_|PROXY_|HTTP_|ASKPASS|EXEC_PATH)")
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


class Git:
    def __init__(self, folder: Path, label: str, supply: Supply) -> None:
        if not (program := supply.host.find("git")):
            raise FumehoodError(f"git is needed to fetch {label}: install it, or scan an archive of the repository")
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
            return os.fsdecode(file.read())

    def run(self, words: tuple[str, ...], into: IO[bytes], most: int, given: bytes = b"") -> None:
        with self._supply.cache.scratch() as stdin, self._supply.cache.scratch() as stderr:
            stdin.write(given)
            stdin.seek(0)
            # A session of its own has no terminal on which ssh could ask, and can be ended as a whole.
            process = subprocess.Popen(
                (*self._argv, *words),
                cwd=self.folder,
                env=self._env,
                stdin=stdin,
                stdout=into,
                stderr=stderr,
                start_new_session=True,
            )
            try:
                self._watch(process, (into, stderr), most)
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
            if process.returncode:
                stderr.seek(0)
                raise GitError(stderr.read(_COMPLAINT_BYTES).decode(errors="replace"))

    def _watch(self, process: "subprocess.Popen[bytes]", outputs: tuple[IO[bytes], ...], most: int) -> None:
        while process.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            self._supply.check()
            if sum(os.fstat(file.fileno()).st_size for file in outputs) > most or self._fetched_bytes() > MAX_BYTES:
                raise too_large(self._label)

    def _fetched_bytes(self) -> int:
        total = 0
        for folder, _, names in os.walk(self.folder):
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    total += os.lstat(os.path.join(folder, name)).st_size
        return total


@contextlib.contextmanager
def temporary_git(label: str, supply: Supply) -> Iterator[Git]:
    with tempfile.TemporaryDirectory() as folder:
        yield Git(Path(folder), label, supply)
