"""A container engine, by its command line. That is the same on every system, and knows the user's contexts."""

import contextlib
import json
import os
import subprocess
import threading
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from fumehood.chamber.deadline import Deadline, OutOfTimeError
from fumehood.host.children import tied
from fumehood.host.programs import Host
from fumehood.host.scratch import temporary_folder
from fumehood.host.waiting import interruptibly
from fumehood.model.errors import ChamberError

_SECONDS, _BUILD_SECONDS = 30, 3600


class Engine:
    def __init__(self, name: str, host: Host) -> None:
        self.name = name
        self.program = host.find(name)
        # They say where the engine is and how to log in to it. None is passed on to a container.
        self.env = {**os.environ, "PATH": host.path}

    def run(self, *words: str, given: bytes = b"", deadline: Deadline | None = None) -> str:
        if not self.program:
            raise ChamberError(f"{self.name} is not installed")
        deadline, pipes = deadline or Deadline(_SECONDS), dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            with (
                temporary_folder() as empty,
                tied([str(self.program), *words], cwd=empty, env=self.env, **pipes) as process,
            ):
                printed, complaints = interruptibly(lambda: process.communicate(given), deadline.check)
        except OutOfTimeError as error:
            raise ChamberError(f"`{self.name} {words[0]}` did not end in {deadline.seconds:g} s") from error
        except OSError as error:
            raise ChamberError(f"{self.name} cannot be run: {error}") from error
        if process.returncode:
            lines = (complaints or printed).decode(errors="replace").strip().splitlines()
            raise ChamberError(f"`{self.name} {words[0]}` failed: {' '.join(lines[-2:])[:500]}")
        return printed.decode(errors="replace")

    def tries(self, *words: str) -> str | None:
        with contextlib.suppress(ChamberError):
            return self.run(*words)
        return None

    @property
    def facts(self) -> Mapping[str, Any]:
        if problems := self._info.get("ServerErrors"):
            raise ChamberError(" ".join(problems))
        return self._info

    @cached_property
    def _info(self) -> Mapping[str, Any]:
        """A failure is remembered too, since an engine that hangs takes long to ask."""
        try:
            return dict(json.loads(self.run("info", "--format", "{{json .}}")))
        except ChamberError as error:
            return {"ServerErrors": [str(error)]}
        except (ValueError, TypeError):
            return {"ServerErrors": [f"`{self.name} info` gave no JSON"]}

    def build(self, image: str, archive: bytes, cancel: threading.Event | None) -> None:
        options = ("--force-rm", "--network", "host", "--tag", image)
        self.run("build", *options, "-", given=archive, deadline=Deadline(_BUILD_SECONDS, cancel))
