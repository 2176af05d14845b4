"""The bubblewrap driver: a rootless chamber on this Linux machine."""

import atexit
import contextlib
import importlib.util
import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from fumehood.chamber.driver import Check, Link, ProcessLink, last_line_of
from fumehood.chamber.toolchains import Toolchains, find_toolchains
from fumehood.host.programs import Host
from fumehood.model.errors import ChamberError

_BOOT = Path(__file__).parent.parent / "supervisor" / "rootless" / "boot.py"
_SUPERVISOR_IMPORTS = (
    "pydantic",
    "pydantic_core",
    "cryptography",
    "pyroute2",
    "dnslib",
    "h11",
    "h2",
    "wsproto",
    "graphql",
)
_PACKAGES = {"bwrap": "bubblewrap", "strace": "strace"}
_OLDEST_NODE = 18
_MOST_BRANCHES = 3
_TRY_NAMESPACES = """
import ctypes, os, sys
libc = ctypes.CDLL(None, use_errno=True)
if libc.unshare(0x10000000) or libc.unshare(0x60020000):
    print(os.strerror(ctypes.get_errno()))
else:
    print("ok")
"""
# A kernel setting, the value at which it blocks user namespaces, and the way out.
_BLOCKERS = (
    (
        "kernel.apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor restricts unprivileged user namespaces (the default since Ubuntu 24.04)",
        "0",
    ),
    ("kernel.unprivileged_userns_clone", "0", "unprivileged user namespaces are switched off", "1"),
    ("user.max_user_namespaces", "0", "user namespaces are limited to none", "15000"),
)


class Bubblewrap:
    name, remote = "bwrap", False

    def __init__(self, host: Host) -> None:
        self._host = host
        cores = 1
        if sys.platform == "linux":
            cores = len(os.sched_getaffinity(0))
        self._branches = min(cores - 1, _MOST_BRANCHES)

    @cached_property
    def _toolchains(self) -> Toolchains:
        return find_toolchains(self._host)

    def probe(self) -> list[Check]:
        if sys.platform != "linux":
            return [Check(name="Linux", ok=False, detail=f"this is {sys.platform}", remedy="use `--chamber docker`")]
        found = self._toolchains
        python = Check(name="python", ok=True, detail=".".join(map(str, found.python)))
        detail, remedy = "/usr/bin/cc", ""
        if not os.access(detail, os.X_OK):
            detail, remedy = "not found, so the clock cannot be moved", "run `sudo apt install gcc libc6-dev`"
        compiler = Check(name="C compiler", ok=not remedy, detail=detail, remedy=remedy, required=False)
        detail, remedy = f"node {found.node}", ""
        if not found.node or not self._host.npm:
            detail, remedy = "not found, so npm packages cannot be scanned", "run `sudo apt install nodejs npm`"
        elif int(found.node.partition(".")[0]) < _OLDEST_NODE:
            remedy = f"most servers need node {_OLDEST_NODE} or newer: put one on your PATH"
        node = Check(name="node and npm", ok=not remedy, detail=detail, remedy=remedy, required=False)
        return [*self._programs(), self._namespaces(), python, compiler, node]

    def is_usable(self) -> bool:
        """Quicker than `probe`."""
        return sys.platform == "linux" and all(map(self._host.find, _PACKAGES)) and self._namespaces().ok

    def _programs(self) -> Iterator[Check]:
        for program, package in _PACKAGES.items():
            path = self._host.find(program)
            if path and (version := self._host.output([str(path), "--version"])):
                yield Check(name=package, ok=True, detail=version.partition("\n")[0])
            else:
                remedy = f"run `sudo apt install {package}`"
                yield Check(name=package, ok=False, detail=f"{program} is not installed", remedy=remedy)

    def _namespaces(self) -> Check:
        answer = (self._host.output([sys.executable, "-I", "-S", "-c", _TRY_NAMESPACES]) or "the trial died").strip()
        if answer == "ok":
            return Check(name="user namespaces", ok=True, detail="can be created")
        return explain_blocked_namespaces(answer)

    @cached_property
    def _settings(self) -> str:
        bwrap, strace = (self._host.find(program) for program in _PACKAGES)
        if sys.platform != "linux" or not bwrap or not strace:
            raise ChamberError("a prerequisite is missing")
        version = tuple(map(int, re.findall(r"\d+", self._host.output([str(bwrap), "--version"]) or "")))
        # Isolated mode drops the user's site folder and PYTHONPATH, either of which may hold our dependencies.
        specs = filter(None, map(importlib.util.find_spec, _SUPERVISOR_IMPORTS))
        libraries = {os.path.dirname(os.path.dirname(spec.origin)) for spec in specs if spec.origin}
        settings = {
            "libraries": sorted(libraries),
            "bwrap": str(bwrap),
            # Older versions lack the option. The syscall filter forbids the same.
            "bwrap_options": ["--disable-userns"] if version >= (0, 8) else [],
            "strace": str(strace),
            "toolchains": vars(self._toolchains),
            "branches": self._branches,
        }
        return json.dumps(settings)

    def prepare(self, cancel: threading.Event | None = None) -> None:
        """It borrows all that it needs from the host."""

    def start(self, seconds: float) -> Link:
        """It needs no expiry, since it ends with this process."""
        return _ForkedLink((sys.executable, "-I", str(_BOOT), self._settings), self._branches)


def explain_blocked_namespaces(error: str, settings: Path = Path("/proc/sys")) -> Check:
    for name, blocking, cause, working in _BLOCKERS:
        with contextlib.suppress(OSError):
            if (settings / name.replace(".", "/")).read_text("utf-8").strip() == blocking:
                remedy = f"run `sudo sysctl -w {name}={working}`"
                return Check(name="user namespaces", ok=False, detail=cause, remedy=remedy)
    return Check(
        name="user namespaces",
        ok=False,
        detail=f"user namespaces are blocked ({error})",
        remedy="a container's seccomp profile usually does this: run Fumehood on the host or in a virtual machine",
    )


class _ForkedLink(ProcessLink):
    """To a supervisor that the starter forks."""

    def __init__(self, argv: tuple[str, ...], branches: int) -> None:
        super().__init__()
        self.branches = branches
        self._starter = _starter_for(argv)
        self._requests, theirs = socket.socketpair()
        (their_input, commands), (notices, their_output) = os.pipe(), os.pipe()
        self._keeper = self._starter.ask([their_input, their_output, self._complaints.fileno(), theirs.fileno()])
        theirs.close()
        os.close(their_input)
        os.close(their_output)
        self.writer = os.fdopen(commands, "wb")
        self.reader = os.fdopen(notices, "rb")

    def branch(self) -> Link:
        return _Branch(self._requests, self.complaint)

    def complaint(self) -> str:
        return super().complaint() or self._starter.complaint()

    def _end(self) -> None:
        if (keeper := self._keeper()) is not None:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(keeper, signal.SIGTERM)
            ended = select.poll()
            ended.register(keeper)
            ended.poll()
            os.close(keeper)
        self._requests.close()


class _Branch(Link):
    def __init__(self, requests: socket.socket, complaint: Callable[[], str]) -> None:
        self._complaint = complaint
        (commands, their_input), (notices, their_output) = socket.socketpair(), socket.socketpair()
        # If the supervisor is gone, the first wait finds the end of the stream.
        with their_input, their_output, contextlib.suppress(OSError):
            if sys.platform == "linux":  # As is every supervisor that is a child.
                socket.send_fds(requests, [b"+"], [their_input.fileno(), their_output.fileno()])
        self._ends = (commands, notices)
        self.writer = commands.makefile("wb")
        self.reader = notices.makefile("rb")

    def destroy(self) -> str:
        for end in self._ends:
            with contextlib.suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)
        return self._complaint()


class _Starter:
    """It does the supervisor's imports once for all the chambers of this process, and ends with this process."""

    def __init__(self, argv: tuple[str, ...]) -> None:
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 (closed by close)
        self._requests, theirs = socket.socketpair()
        self._lock = threading.Lock()
        self._unanswered: deque[list[int]] = deque()
        with theirs:
            self.process = subprocess.Popen(
                [*argv, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._complaints,
                cwd="/",
                env={},
                start_new_session=True,
            )
        atexit.register(self.close)

    def ask(self, ends: list[int]) -> Callable[[], int | None]:
        """It does not wait. What it returns does, and gives a descriptor of the new process, if one started."""
        keeper: list[int] = []
        with self._lock, contextlib.suppress(OSError):
            socket.send_fds(self._requests, [b"+"], ends)
            self._unanswered.append(keeper)

        def started() -> int | None:
            with self._lock, contextlib.suppress(OSError):
                while self._unanswered and not keeper:
                    self._unanswered.popleft().extend(socket.recv_fds(self._requests, 1, 1)[1])
            return keeper[0] if keeper else None

        return started

    def complaint(self) -> str:
        return "" if self._complaints.closed else last_line_of(self._complaints)

    def close(self) -> None:
        self._requests.close()
        self.process.kill()
        self.process.wait()
        self._complaints.close()


_starters: dict[tuple[object, ...], _Starter] = {}
_starting = threading.Lock()


def _starter_for(argv: tuple[str, ...]) -> _Starter:
    key = (os.getpid(), os.geteuid(), argv)
    with _starting:
        if key not in _starters or _starters[key].process.poll() is not None:
            _starters[key] = _Starter(argv)
        return _starters[key]
