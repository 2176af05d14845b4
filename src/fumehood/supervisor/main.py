"""The supervisor's loop: carries out the host's commands until the stream ends."""

import asyncio
import os
import platform
import sys
import traceback
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any, get_args

from fumehood.model import messages as m
from fumehood.model.base import Frozen
from fumehood.model.sensed import Peer, Process, Sensed
from fumehood.supervisor import linux, watchdog
from fumehood.supervisor.backend import Backend
from fumehood.supervisor.etc import LEAPS, SLICE_SECONDS, MovedClock, name_machine
from fumehood.supervisor.file_diff import FileDiff
from fumehood.supervisor.outbox import Outbox, send
from fumehood.supervisor.relay import Relay
from fumehood.supervisor.sink.listeners import Sink, counts_drops
from fumehood.supervisor.sink.protocols import Resolver
from fumehood.supervisor.sink.stream import Authority
from fumehood.supervisor.spawned import Children

_POLL_SECONDS = 0.002
_TIMER_POLL_SECONDS = 0.02
# While something is busy, the pause between looks is this share of the wait so far, up to a limit.
_PAUSE_SHARE, _LONGEST_PAUSE_SECONDS = 1 / 4, 0.04
_LEAPING_SECONDS = 3
_QUIET_POLLS = 2
_MAX_MESSAGE_BYTES = 1 << 30


MakeBackend = Callable[[m.Open, bytes], Backend]
"""It is given the certificate that programs are to trust."""


class Setup:
    """What a chamber is opened with, and its branches inherit."""

    def __init__(self, make_backend: MakeBackend, order: m.Open) -> None:
        self.order = order
        self.outbox = Outbox(order.profile.limits, order.watch)
        self.authority, self.resolver = Authority(), Resolver()
        self.backend = make_backend(order, self.authority.certificate)
        self.syscall_filter = linux.compile_filter(order.profile)


class Supervisor:
    def __init__(self, setup: Setup) -> None:
        order, limits = setup.order, setup.order.profile.limits
        self._outbox, self._disk, self._etc = setup.outbox, setup.backend.disk, setup.backend.etc
        self._diff = FileDiff(self._disk, order.watch, limits.file_excerpt_bytes)
        self._children = Children(order, setup.backend, setup.syscall_filter, self._outbox)
        self._usual_hostname = order.hostname
        self._name_machine(None)
        sensing = (self._outbox, self._children.caller, limits)
        self.network = Relay() if order.relay else Sink(setup.authority, setup.resolver, *sensing)
        self._clock, self._passed_at = MovedClock(self._etc), -1
        watchdog.set_backstops(limits)
        self._patrol = asyncio.create_task(watchdog.patrol(limits, self._children, self._disk))
        self._patrol.add_done_callback(lambda task: task.cancelled() or task.result())

    async def carry_out(self, command: m.Command) -> None:
        match command:
            case m.Spawn():
                self._children.spawn(command)
            case m.Input() if child := self._children.alive.get(command.id):
                child.write(command.data)
                while child.backlog > 8 * m.CHUNK_BYTES:
                    await asyncio.sleep(_POLL_SECONDS)
            case m.Signal():
                self._children.signal(command.id, command.signal)
            case m.PutTree():
                self._tar(command.id, 'mkdir -p "$0" && exec tar -xpf - -C "$0"', command.path)
            case m.GetTree() if isinstance(self.network, Relay):
                script = 'exec tar -cf - --sort=name --mtime=@1700000000 --ignore-failed-read -C "$0" -- "$@"'
                self._tar(command.id, script, command.path, *command.members)
            case m.RelayReply() if isinstance(self.network, Relay):
                self.network.deliver(command)
            case m.Settle(until="idle") if self._clock.hastened:
                send(m.Done(id=command.id, in_time=await self._pass_time(command.seconds)))
            case m.Amend() if isinstance(self.network, Sink):
                self.network.amends.append(command)
            case m.Settle():
                send(m.Done(id=command.id, in_time=await self._settle(command.until, command.seconds, command.horizon)))
            case m.Save() | m.Restore():
                self._children.kill_all()
                while self._children.alive:
                    await asyncio.sleep(_POLL_SECONDS)
                written, self._outbox.written = self._outbox.written, set()
                if isinstance(command, m.Restore):
                    self._disk.restore(command.name, written)
                elif not self._disk.save(command.name, written):
                    self._outbox.gap("files", "a path is too long for a snapshot")
                self._diff.reset()
                if isinstance(command, m.Restore) and isinstance(self.network, Sink):
                    self.network.only_scripts = command.only_scripts
                    self.network.amends.clear()
                    self._clock.set(command.clock)
                    self._name_machine(command.hostname)
                send(m.Done(id=command.id))

    def _name_machine(self, hostname: str | None) -> None:
        self._children.hostname = hostname or self._usual_hostname
        name_machine(self._etc, self._children.hostname)

    def _tar(self, number: int, script: str, *arguments: str) -> None:
        """Archives are handled inside the chamber, where a hostile one can reach nothing."""
        order = m.Spawn(id=number, argv=("/bin/sh", "-c", script, *arguments), env={"PATH": "/usr/bin:/bin"}, cwd="/")
        self._children.spawn(order, watched=False)

    async def _pass_time(self, seconds: float) -> bool:
        """Leap ahead, letting whatever wakes finish before the next leap. Only news calls for another round."""
        quiet = await self._settle("quiet", seconds)
        if quiet and self._children.alive and self._outbox.activity != self._passed_at:
            loop = asyncio.get_running_loop()
            end, leaps = loop.time() + _LEAPING_SECONDS, list(LEAPS)
            while leaps:
                is_waiting = watchdog.anything_due(SLICE_SECONDS * 2) or watchdog.anything_running()
                taken = 1 if is_waiting and loop.time() < end else len(leaps)
                self._clock.leap(sum(leaps[:taken]))
                del leaps[:taken]
                await asyncio.sleep(SLICE_SECONDS * 1.2)
                quiet = await self._settle("quiet", seconds)
            self._passed_at = self._outbox.activity
        return quiet

    async def _settle(self, until: m.Until, seconds: float, horizon: float = 0) -> bool:
        loop, horizon = asyncio.get_running_loop(), seconds if until == "idle" else horizon
        began, calm = loop.time(), 0
        while calm < _QUIET_POLLS and (waited := loop.time() - began) < seconds:
            pause = 0 if calm else min(waited * _PAUSE_SHARE, _LONGEST_PAUSE_SECONDS, (seconds - waited) / 2)
            if pause > _POLL_SECONDS:
                await asyncio.sleep(pause)
            self._children.drain_traces()
            activity = self._outbox.activity
            await asyncio.sleep(_POLL_SECONDS)
            self._children.drain_traces()
            busy = activity != self._outbox.activity
            busy = busy or (bool(self._children.alive) if until == "empty" else watchdog.anything_running())
            if horizon and not busy and (busy := watchdog.anything_due(horizon)):
                await asyncio.sleep(_TIMER_POLL_SECONDS)
            busy = busy or (isinstance(self.network, Sink) and self.network.is_about_to_speak)
            calm = 0 if busy or activity != self._outbox.activity else calm + 1
        for child in self._children.each():
            child.flush()
        if isinstance(self.network, Sink):
            self.network.flush()
            for change in self._diff.changes(self._outbox.written):
                self._outbox.report(change)
        return calm >= _QUIET_POLLS


def _fail(_loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A sensor that fails quietly would pass for a quiet artifact, so any failure ends the chamber."""
    traceback.print_exception(context.get("exception") or RuntimeError(context["message"]))
    sys.stderr.flush()
    os._exit(1)


async def _commands() -> AsyncIterator[m.Command]:
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(_fail)
    stream = asyncio.StreamReader(limit=_MAX_MESSAGE_BYTES)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stream), sys.stdin)
    while (line := await stream.readline()).endswith(b"\n"):
        yield m.commands().validate_json(line)
    os._exit(0)


async def _serve(make_backend: MakeBackend) -> None:
    supervisor = None
    async for command in _commands():
        if supervisor:
            await supervisor.carry_out(command)
        elif isinstance(command, m.Open):
            supervisor = Supervisor(setup := Setup(make_backend, command))
            await supervisor.network.listen()
            setup.backend.offer_branches(partial(_serve_branch, setup))
            send(m.Done(id=command.id))


def _serve_branch(setup: Setup) -> None:
    async def carry_out() -> None:
        supervisor = Supervisor(setup)
        await supervisor.network.listen()
        async for command in _commands():
            await supervisor.carry_out(command)

    asyncio.run(carry_out())


def this_platform(python: tuple[int, int, int], python_path: str, node: str | None) -> m.Platform:
    major, minor = (os.confstr("CS_GNU_LIBC_VERSION") or "glibc 2.17").split()[1].split(".")[:2]
    glibc = (int(major), int(minor))
    return m.Platform(machine=platform.machine(), glibc=glibc, python=python, python_path=python_path, node=node)


def prepare() -> None:
    """Do once, before any fork, what every supervisor would do for itself. It must start no thread."""
    m.commands()
    kinds: tuple[type[Frozen], ...] = (Process, Peer, *get_args(m.Notice), *get_args(Sensed))
    for kind in kinds:
        kind.model_rebuild()


def serve(here: m.Platform, make_backend: MakeBackend, wait_for_network: Callable[[], None]) -> None:
    m.commands()
    wait_for_network()
    optional = {"timers": watchdog.can_read_timers(), "lost datagrams": counts_drops()}
    send(m.Greeting(platform=here, sensors=(*m.REQUIRED_SENSORS, *filter(optional.get, m.OPTIONAL_SENSORS))))
    asyncio.run(_serve(make_backend))
