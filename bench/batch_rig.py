"""What the batch benchmarks share: small targets, and the processes of a cluster."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

FUMEHOOD = Path(sys.executable).with_name("fumehood")
PORT, WORKERS_PORT = 8786, 8787
_PATIENCE_SECONDS = 300


def write_targets(folder: Path, count: int) -> Path:
    """Shell scripts, each with content of its own. Returns their list."""
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.sh").write_text(f"#!/bin/sh\necho target {number}\n")
    (folder / "list.txt").write_text("".join(f"{folder}/{number}.sh\n" for number in range(count)))
    return folder / "list.txt"


def reports(output: Path) -> list[Path]:
    return list(output.glob("*.json"))


def wait_until(condition: Callable[[], object], what: str) -> None:
    limit = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > limit:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.02)


class Command(subprocess.Popen[bytes]):
    """A `fumehood` command with a home of its own. `prefix` is a program that places it."""

    def __init__(self, home: Path, words: Sequence[object], prefix: Sequence[str] = ()) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self._log = home / "log"
        with self._log.open("wb") as log:
            env = os.environ | {"FUMEHOOD_HOME": str(home), "TMPDIR": str(home)}
            super().__init__([*prefix, FUMEHOOD, *map(str, words)], env=env, stdout=log, stderr=log)

    def said(self) -> str:
        return self._log.read_text()

    def wait_for(self, words: str) -> None:
        wait_until(lambda: words in self.said() or self.poll() is not None, repr(words))
        if words not in self.said():
            sys.exit(self.said())

    def finish(self, count: int) -> None:
        """A batch must end with every target clean."""
        if self.wait() or f": {count} clean." not in self.said():
            sys.exit(f"the batch exited with {self.returncode}:\n{self.said()[-2000:]}")


@contextlib.contextmanager
def running(home: Path, words: Sequence[object], prefix: Sequence[str] = ()) -> Iterator[Command]:
    with Command(home, words, prefix) as command:
        try:
            yield command
        finally:
            command.kill()


def make_keys(folder: Path) -> Path:
    subprocess.run([FUMEHOOD, "certificates", folder], check=True, stdout=subprocess.DEVNULL)
    return folder
