"""The Docker and Podman drivers: a chamber is one container, whose root is the supervisor."""

import contextlib
import json
import logging
import os
import posixpath
import re
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from fumehood.chamber.driver import Check, ProcessLink, works
from fumehood.chamber.image import recipe
from fumehood.chamber.profile import PROFILE
from fumehood.host.deadline import Deadline, OutOfTimeError, interruptibly
from fumehood.host.portability import is_windows
from fumehood.host.programs import Host, apart, tied
from fumehood.host.scratch import temporary_folder
from fumehood.model.errors import ChamberError
from fumehood.model.limits import MIB

_ETC = "/var/lib/system/root/etc"  # The Dockerfile says why.
_MOST_CORES, _LEAST_PID_MAX = 4, 32768
_NAME = re.compile(r"fumehood-(\d+)-[0-9a-f]{8}")
_COMMAND_SECONDS, _REMOVAL_SECONDS, _BUILD_SECONDS = 30, 20, 3600
_IMAGES_KEPT = 3
_HERE = (None, "localhost", "127.0.0.1", "::1")


class _Engine:
    """A container engine, by its command line. That is the same on every system, and knows the user's contexts."""

    def __init__(self, name: str, host: Host) -> None:
        self.name = name
        self.program = host.find(name)
        # They say where the engine is and how to log in to it. None is passed on to a container.
        self.env = {**os.environ, "PATH": host.path}

    def run(self, *words: str, given: bytes = b"", deadline: Deadline | None = None) -> str:
        if not self.program:
            raise ChamberError(f"{self.name} is not installed")
        deadline = deadline or Deadline(_COMMAND_SECONDS)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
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


class _Container(ProcessLink):
    def __init__(self, engine: _Engine, options: Sequence[str], seconds: float) -> None:
        from tenacity import Retrying, retry_if_exception_type, stop_after_delay  # It is slow to import.

        super().__init__()
        still_running = retry_if_exception_type(subprocess.TimeoutExpired)
        self._while_running = Retrying(retry=still_running, stop=stop_after_delay(_REMOVAL_SECONDS), reraise=True)
        # The name tells a later scan when it may be swept away.
        self._engine, self._name = engine, f"fumehood-{time.time() + seconds:.0f}-{secrets.token_hex(4)}"
        command = (recipe.image_name(), *recipe.supervisor_command(seconds))
        self._process = subprocess.Popen(
            [str(engine.program), "run", "--name", self._name, *options, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            # Windows looks for libraries there, and the root of the current drive may be anybody's.
            cwd=os.path.dirname(str(engine.program)) if is_windows() else "/",
            env=engine.env,
            **apart(),
        )
        assert self._process.stdin and self._process.stdout
        self.writer, self.reader = self._process.stdin, self._process.stdout

    def _end(self) -> None:
        """The container may not exist yet, so it is removed until the command that makes it has ended."""
        try:
            self._while_running(self._remove)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _remove(self) -> None:
        self._engine.tries("rm", "--force", self._name)
        self._process.wait(0.5)


class Docker:
    program = "docker"
    _tmpfs_options = f",nr_inodes={PROFILE.limits.disk_files}"

    def __init__(self, host: Host) -> None:
        self._engine = _Engine(self.program, host)

    @property
    def name(self) -> str:
        return "gvisor" if self._gvisor else self.program

    @cached_property
    def remote(self) -> bool:
        address = urlsplit(self._address().strip())
        return address.scheme in ("ssh", "tcp", "http", "https") and address.hostname not in _HERE

    def _address(self) -> str:
        asked = ("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
        return os.environ.get("DOCKER_HOST") or self._engine.tries(*asked) or ""

    @cached_property
    def _gvisor(self) -> str | None:
        """The engine's name for a gVisor that has raw sockets, without which there can be no sink."""
        if os.environ.get("FUMEHOOD_GVISOR") == "0":
            return None
        return next((name for name, flags in self._gvisors().items() if "--net-raw" in flags), None)

    def _gvisors(self) -> dict[str, list[str]]:
        runtimes = (self._engine.facts.get("Runtimes") or {}).items()
        return {
            name: [flag.removesuffix("=true") for flag in one.get("runtimeArgs") or ()]
            for name, one in runtimes
            if posixpath.basename(one.get("path") or "") == "runsc"
        }

    def probe(self) -> list[Check]:
        name = self._engine.name
        if not self._engine.program:
            return [Check(name=name, ok=False, detail=f"{name} is not installed", remedy=f"install {name.title()}")]
        try:
            system, version, _ = self._about()
        except ChamberError as error:
            remedy = f"start it, and see that `{name} info` works for your user"
            return [Check(name=name, ok=False, detail=str(error), remedy=remedy)]
        if system != "linux":
            return [Check(name=name, ok=False, detail=f"it runs {system} containers", remedy="switch it to Linux")]
        checks = [Check(name=name, ok=True, detail=f"version {version}")]
        if self._gvisor:
            checks.append(Check(name="gVisor", ok=True, detail=f"the runtime {self._gvisor} is used"))
        elif self._gvisors() and not any("--net-raw" in flags for flags in self._gvisors().values()):
            detail, remedy = "not used, since it has no raw sockets", "run `sudo runsc install -- --net-raw`"
            checks.append(Check(name="gVisor", ok=False, detail=detail, remedy=remedy, required=False))
        return checks

    def _about(self) -> tuple[str, str, int]:
        """The engine's system, version and cores."""
        facts = self._engine.facts
        return facts.get("OSType", ""), facts.get("ServerVersion", ""), facts.get("NCPU", 1)

    def prepare(self, cancel: threading.Event | None = None) -> None:
        engine, image = self._engine, recipe.image_name()
        if not works(self):
            return
        if engine.tries("image", "inspect", "--format", "{{.Id}}", image) is None:
            logging.getLogger("fumehood").warning("building the chamber's image, which takes a few minutes once")
            build = ("build", "--force-rm", "--network", "host", "--tag", image, "-")
            try:
                engine.run(*build, given=recipe.build_archive(), deadline=Deadline(_BUILD_SECONDS, cancel))
            except ChamberError as error:
                raise ChamberError(f"the chamber's image could not be built, so nothing was run: {error}") from error
            tags = (engine.tries("images", "--format", "{{.Tag}}", recipe.REPOSITORY) or "").split()
            # The newest come first. Another installed version may still use one of them.
            for old in {f"{recipe.REPOSITORY}:{tag}" for tag in tags[_IMAGES_KEPT:]} - {image}:
                engine.tries("rmi", old)
        # A container removes itself, unless Fumehood was killed between its making and its start.
        for name in (engine.tries("ps", "--all", "--filter", "name=fumehood-", "--format", "{{.Names}}") or "").split():
            if (ours := _NAME.fullmatch(name)) and int(ours[1]) < time.time():
                engine.tries("rm", "--force", name)

    def start(self, seconds: float) -> _Container:
        return _Container(self._engine, list(self._options()), seconds)

    def _options(self) -> Iterator[str]:
        limits, cores = PROFILE.limits, min(self._about()[2], _MOST_CORES)
        yield from ("--rm", "--interactive", "--pull=never", "--log-driver=none", "--network=none", "--ipc=none")
        yield "--init=false"  # The supervisor must be process 1.
        yield from ("--read-only", "--user=0:0", "--security-opt=no-new-privileges", "--cap-drop=ALL")
        yield from (f"--cap-add={name}" for name in recipe.CAPABILITIES)
        # These stand behind the watchdog's. Files live in memory, and so do their snapshots.
        memory = limits.memory_bytes + 2 * limits.disk_bytes + 512 * MIB
        yield from (f"--memory={memory}", f"--memory-swap={memory}", f"--pids-limit={8 * limits.tasks}")
        yield from (f"--cpus={cores}", f"--ulimit=nofile={limits.open_files}", "--hostname=localhost")
        room = f"size={limits.disk_bytes}"
        mounts = dict.fromkeys(recipe.DISKS, room) | dict.fromkeys((_ETC, "/usr/local"), "size=32m")
        for place, size in mounts.items():
            yield f"--tmpfs={place}:exec,mode=755,{size}{self._tmpfs_options}"
        yield from self._own_options()

    def _own_options(self) -> Iterator[str]:
        """Before version 26, Docker switches IPv6 off in a container with no network."""
        is_old = int("".join(re.findall(r"\d+", self._about()[1])[:1]) or 0) < 26
        if self._gvisor:
            yield f"--runtime={self._gvisor}"
        elif is_old and (sys.platform != "linux" or os.path.exists("/proc/net/if_inet6")):
            yield "--sysctl=net.ipv6.conf.all.disable_ipv6=0"


class Podman(Docker):
    program = "podman"
    _tmpfs_options = ",notmpcopyup"

    def _address(self) -> str:
        return os.environ.get("CONTAINER_HOST", "")

    def _own_options(self) -> Iterator[str]:
        """Left to itself, it passes on proxy variables and the machine's subscription secrets, and mounts more."""
        yield from ("--http-proxy=false", "--no-hosts", "--read-only-tmpfs=false", "--tmpfs=/run/secrets:notmpcopyup")
        if sys.platform == "linux":  # Its own default is higher than some machines allow.
            import resource

            ceiling = resource.getrlimit(resource.RLIMIT_NPROC)[1]
            yield f"--ulimit=nproc={ceiling if 0 < ceiling < _LEAST_PID_MAX else _LEAST_PID_MAX}"

    def _about(self) -> tuple[str, str, int]:
        machine, version = (self._engine.facts.get(key, {}) for key in ("host", "version"))
        return machine.get("os", ""), version.get("Version", ""), machine.get("cpus", 1)
