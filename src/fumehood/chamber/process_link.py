"""The stream to a supervisor that a child of this process runs or stands for."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from typing import IO

from fumehood.chamber.driver import Link
from fumehood.chamber.starter import last_line
from fumehood.host.children import apart
from fumehood.host.systems import is_windows
from fumehood.model.errors import ChamberError


class ProcessLink:
    branches = 0

    def __init__(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 (closed by destroy)
        self._process = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            # Windows looks for libraries there, and the root of the current drive may be anybody's.
            cwd=os.path.dirname(argv[0]) if is_windows() else "/",
            env=env,
            **apart(),
        )
        assert self._process.stdin and self._process.stdout
        self.writer: IO[bytes] = self._process.stdin
        self.reader: IO[bytes] = self._process.stdout
        self._lock = threading.RLock()
        self._last = ""

    def branch(self) -> Link:
        raise ChamberError("this chamber has no branches")

    def destroy(self) -> str:
        with self._lock:
            if not self._complaints.closed:
                self._end()
                self._last = last_line(self._complaints)
                self._complaints.close()
        return self._last

    def _end(self) -> None:
        self._process.terminate()
        self._process.wait()
