"""Runs an agent's command on the host, once for each reply. An artifact's text reaches it only as quoted input."""

import contextlib
import json
import os
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fumehood.host.deadline import Deadline, OutOfTimeError
from fumehood.host.programs import Host, kill_with_descendants, tied
from fumehood.host.scratch import temporary_folder
from fumehood.model.base import clipped, storable
from fumehood.model.errors import InputError
from fumehood.services.agents import AGENTS, Event, UnsafeError, users_text
from fumehood.services.providers import Access
from fumehood.services.replies import Message, Reply, without
from fumehood.services.retrying import ServiceError, retried
from fumehood.syntax.data import table
from fumehood.syntax.names import is_secret_name

# What any program needs to find the user's keyring and the network.
_BASICS = (
    r"HOME|USER|LOGNAME|LANG|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|(?i:(?:https?|no)_proxy)|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+"
    r"|SYSTEMROOT|USERPROFILE|(?:LOCAL)?APPDATA|PROGRAMFILES"
)
_LIKE_A_KEY = re.compile(r"(?=[\w.+/=-]*\d)[\w.+/=-]{24,}")
_MOST_BYTES, _POLL_SECONDS = 4 << 20, 0.02


def quoted(messages: Sequence[Message]) -> str:
    """An agent acts on an @ anywhere, and on a / or a ! at the start. Here there is no @, and each line is ours."""
    lines = (json.dumps({"role": one["role"], "content": one["content"]}, ensure_ascii=False) for one in messages)
    text = "\n".join(("The conversation so far:", *lines))
    return re.sub("[@\uff20\ufe6b\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


class AgentModel:
    def __init__(self, access: Access, host: Host) -> None:
        self.name, self._agent, self._host = access.api, AGENTS[access.api], host
        if not (program := host.find(self.name)):
            raise InputError(f"no {self.name} command is on the PATH, outside the target: install it, and log in")
        model = access.endpoint.model.partition(":")[2]
        self._program, self._choice = str(program), [f"--model={model}"] if model else []
        self._objection = "has not been vetted"
        """While there is one, it is shown nothing."""

    def vet(self, deadline: Deadline, seconds: float) -> None:
        """By its version, and by what it reports when it is asked something harmless."""
        oldest = self._agent.oldest
        found = re.search(r"(\d+)\.(\d+)\.(\d+)", self._host.output([self._program, "--version"]) or "")
        try:
            if not found or tuple(map(int, found.groups())) < oldest:
                known = f"is version {found[0]}" if found else "did not tell its version"
                raise UnsafeError(f"{known}, and {'.'.join(map(str, oldest))} or later is needed")
            retried(lambda: self._reply([{"role": "user", "content": "Say OK."}], deadline, seconds), deadline)
        except UnsafeError as error:
            raise InputError(f"{self.name} is refused as a victim, and was shown nothing: it {error}") from None
        except (ServiceError, OutOfTimeError) as error:
            raise InputError(f"{self.name} was shown nothing, since a trial request failed: {error}") from None
        self._objection = ""

    def ask(self, messages: Sequence[Message], fields: dict[str, Any], deadline: Deadline, seconds: float) -> Reply:
        """It takes no sampling and no schema, so `fields` go unused."""
        if not self._objection:
            try:
                return self._reply(messages, deadline, seconds)
            except UnsafeError as error:
                self._objection = str(error)
        raise ServiceError(f"{self.name} was stopped: it {self._objection}")

    def _reply(self, messages: Sequence[Message], deadline: Deadline, seconds: float) -> Reply:
        deadline.check()
        passed = re.compile(f"{_BASICS}|{self._agent.login}")
        with temporary_folder() as folder:
            try:
                launch = self._agent.prepare(folder)
                variables = {name: value for name, value in os.environ.items() if passed.fullmatch(name)}
                # What it leaves in a temporary folder, such as a report of an error, holds the prompt.
                variables |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))
                variables |= {"PATH": self._host.path, **launch.variables}
                (folder / "input").write_bytes(quoted(messages).encode(errors="replace"))
                events = self._run(
                    [self._program, *launch.arguments, *self._choice], variables, folder, deadline, seconds
                )
            except OSError as error:
                raise ServiceError(f"{self.name} could not be run ({error.strerror})") from None
            # A proxy's address may hold a login too.
            keys = [value for name, value in variables.items() if is_secret_name(name) or "@" in value]
            private = [*keys, *launch.private, folder.name]
            try:
                if not events or events[-1].get("type") != "result":
                    raise ServiceError(users_text(folder / "errors").strip() or "it gave no result")
                reply = self._agent.read(events, folder)
            except ServiceError as error:
                # The token of a login is not known here, so whatever looks like one goes too.
                said = clipped(_LIKE_A_KEY.sub("[key]", without(private, str(error)[:4000])), 300)
                raise ServiceError(f"{self.name} failed: {said}", status=error.status) from None
        # The model may write an @ as it was shown one.
        text = re.sub(r"\\\\|\\u0040", lambda found: "@" if "u" in found[0] else found[0], reply.text)
        return reply._replace(text=without(private, text))

    def _run(
        self, argv: Sequence[str], variables: dict[str, str], folder: Path, deadline: Deadline, seconds: float
    ) -> list[Event]:
        """Its output up to the result. Files stand in for pipes, which a stray child could hold open."""
        (empty := folder / "work").mkdir()
        events, rest, end = list[Event](), b"", time.monotonic() + seconds
        with (
            (folder / "input").open("rb") as stdin,
            (folder / "output").open("wb") as stdout,
            (folder / "errors").open("wb") as stderr,
            (folder / "output").open("rb") as output,
            tied(argv, cwd=empty, env=variables, stdin=stdin, stdout=stdout, stderr=stderr) as process,
        ):
            try:
                while process.returncode is None:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL_SECONDS)
                    last = b"" if process.returncode is None else b"\n"
                    *lines, rest = (rest + output.read(_MOST_BYTES) + last).split(b"\n")
                    for event in map(_event, lines):
                        self._agent.check(event)
                        events += [event] * (not events or events[-1].get("type") != "result")
                    deadline.check()
                    if max(os.fstat(one.fileno()).st_size for one in (stdout, stderr)) > _MOST_BYTES:
                        raise ServiceError(f"{self.name} printed more than {_MOST_BYTES >> 20} MB")
                    if time.monotonic() > end:
                        raise ServiceError(f"{self.name} gave no answer within {seconds:g} s", timed_out=True)
            finally:
                kill_with_descendants(process)  # Also those that outlive it.
        return events


def _event(line: bytes) -> Event:
    try:
        return table(storable(json.loads(line)))
    except (ValueError, RecursionError):
        return {}
