"""The bubblewrap driver: a rootless chamber on this Linux machine."""

import contextlib
import importlib.util
import json
import os
import re
import sys
import threading
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from fumehood.chamber.driver import Check
from fumehood.chamber.links import ForkedLink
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
        checks = [*self._programs(), self._namespaces()]
        found = self._toolchains
        checks.append(Check(name="python", ok=True, detail=".".join(map(str, found.python))))
        compiler = "/usr/bin/cc" if os.access("/usr/bin/cc", os.X_OK) else ""
        checks.append(
            Check(
                name="C compiler",
                ok=bool(compiler),
                detail=compiler or "not found, so the clock cannot be moved",
                remedy="" if compiler else "run `sudo apt install gcc libc6-dev`",
                required=False,
            )
        )
        detail, remedy = f"node {found.node}", ""
        if not found.node or not self._host.npm:
            detail, remedy = "not found, so npm packages cannot be scanned", "run `sudo apt install nodejs npm`"
        elif int(found.node.partition(".")[0]) < _OLDEST_NODE:
            remedy = f"most servers need node {_OLDEST_NODE} or newer: put one on your PATH"
        return [*checks, Check(name="node and npm", ok=not remedy, detail=detail, remedy=remedy, required=False)]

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

    def start(self, seconds: float) -> ForkedLink:
        """It needs no expiry, since it ends with this process."""
        return ForkedLink((sys.executable, "-I", str(_BOOT), self._settings), self._branches)
