"""Spawned programs: each under a launcher of its own, with the tracer outside it."""

import asyncio
import contextlib
import fcntl
import json
import os
import signal
from collections.abc import Callable, Sequence
from typing import Literal

from fumehood.model import limits
from fumehood.model.messages import CHUNK_BYTES, Exited, Open, Printed, Spawn
from fumehood.model.sensed import Connect, LimitHit, Process, Sensed
from fumehood.supervisor import trace
from fumehood.supervisor.backend import Backend
from fumehood.supervisor.network import RESOLVER
from fumehood.supervisor.outbox import Outbox, send
from fumehood.supervisor.stand_ins import AbsentPrograms

# Waking for each line of a trace costs more than parsing it. Whatever needs the latest lines drains the pipe itself.
_TRACE_REST_SECONDS = 0.01
# Together as much as the victim reads, so that it can tell when it was shown only a part.
_ERROR_HEAD_BYTES = _ERROR_TAIL_BYTES = limits.TEXT_BYTES // 2
_OVERFLOW_SECONDS = 3


class _Pipe:
    """A descriptor that is read as data arrives, and can also be emptied on demand to keep events in order."""

    def __init__(self, descriptor: int, take: Callable[[bytes], None], rest_seconds: float = 0) -> None:
        self._descriptor: int | None = descriptor
        self._rest_seconds = rest_seconds
        self._take = take
        os.set_blocking(descriptor, False)
        self._listen()

    def _listen(self) -> None:
        if self._descriptor is not None:
            asyncio.get_running_loop().add_reader(self._descriptor, self._drain_and_rest)

    def _drain_and_rest(self) -> None:
        self.drain()
        if self._rest_seconds and self._descriptor is not None:
            asyncio.get_running_loop().remove_reader(self._descriptor)
            asyncio.get_running_loop().call_later(self._rest_seconds, self._listen)

    def drain(self) -> None:
        # One read takes all that the pipe holds, and an endless writer cannot keep us here.
        if self._descriptor is not None:
            with contextlib.suppress(BlockingIOError):
                data = os.read(self._descriptor, CHUNK_BYTES)
                self._take(data) if data else self.close()

    def close(self) -> None:
        if self._descriptor is not None:
            asyncio.get_running_loop().remove_reader(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = None


def _memory_file(content: bytes) -> int:
    descriptor = os.memfd_create("data")
    os.write(descriptor, content)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor


class Child:
    """What it starts may outlive it, as on a real machine, until a snapshot or the end of the chamber."""

    def __init__(self, order: Spawn, children: "Children", *, watched: bool) -> None:
        self.id = order.id
        self._children = children
        self._output_left = children.output_bytes if watched else float("inf")
        self._error_bytes = 0
        self._error_tail = bytearray()
        self._status = b""
        self._init: int | None = None
        self._exited = False
        self._killed = False
        self._partial = ""
        self._trace = trace.Trace(children.watch, order.cwd) if watched else None
        self._trace_pipe: _Pipe | None = None

        backend = children.backend
        command, arguments, answers = backend.launch(order, children.hostname, watched=watched)
        # A NUL ends an argument, so what followed it would be read as the launcher's own options.
        if any("\0" in word for word in (*arguments, *order.argv)):
            raise ValueError("a command, variable or folder name holds a NUL")
        stdin, stdout, stderr, status = backend.pipe(), backend.pipe(), backend.pipe(), os.pipe()
        # Through a descriptor, because the launcher shows its command line to the artifact.
        arguments_file = _memory_file(b"".join(os.fsencode(word) + b"\0" for word in arguments))
        given = (stdin[0], stdout[1], stderr[1], arguments_file, _memory_file(children.syscall_filter), status[1])
        argv = [*command, *order.argv]
        if watched:
            # A named pipe, because the artifact would inherit a descriptor.
            path = backend.stage / f"trace{order.id}"
            os.mkfifo(path)
            descriptor = os.open(path, os.O_RDWR)
            with contextlib.suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, CHUNK_BYTES)
            self._trace_pipe = _Pipe(descriptor, self._take_trace, _TRACE_REST_SECONDS)
            argv = [*backend.tracer, *trace.options(children.traced, answers), "-o", str(path), "--", *argv]
        self._input: int | None = stdin[1]
        self._unsent = bytearray()
        self._closing = False
        os.set_blocking(stdin[1], False)
        self._pipes = (
            _Pipe(stdout[0], self._take_output),
            _Pipe(stderr[0], self._take_error),
            _Pipe(status[0], self._take_status),
        )
        actions = [(os.POSIX_SPAWN_DUP2, descriptor, number) for number, descriptor in enumerate(given)]
        try:
            self.pid = os.posix_spawn(argv[0], argv, {}, file_actions=actions, setsigdef=signal.valid_signals())
        finally:
            for descriptor in given:
                os.close(descriptor)

    @property
    def backlog(self) -> int:
        return len(self._unsent)

    def write(self, data: bytes) -> None:
        self._unsent += data
        self._closing = self._closing or not data
        self._write_some()

    def _write_some(self) -> None:
        if self._input is None:
            self._unsent.clear()
            return
        try:
            del self._unsent[: os.write(self._input, self._unsent) if self._unsent else 0]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
        loop = asyncio.get_running_loop()
        if self._unsent:
            loop.add_writer(self._input, self._write_some)
            return
        loop.remove_writer(self._input)
        if self._closing:
            os.close(self._input)
            self._input = None

    def signal(self, which: Literal["terminate", "kill"]) -> None:
        self._pipes[2].drain()
        self._killed = self._killed or which == "kill"
        with contextlib.suppress(OSError):
            if self._init is not None and which == "kill":
                self._children.backend.kill(self._init, self.pid)
            elif self._init is not None and not self._exited:
                self._children.backend.terminate(self._init)

    def drain_trace(self) -> None:
        if self._trace_pipe:
            self._trace_pipe.drain()

    def flush(self) -> None:
        self.drain_trace()
        for event in self._trace.flush() if self._trace else ():
            self._report(event)

    def _take_trace(self, data: bytes) -> None:
        assert self._trace
        self._children.outbox.activity += 1
        *lines, self._partial = (self._partial + data.decode("ascii", "replace")).split("\n")
        for line in lines:
            for event in self._trace.feed(line):
                if isinstance(event, Connect):
                    self._children.callers[event.address, event.port] = (self.id, event.process)
                    if event.port == 0 or event.address == RESOLVER:
                        continue  # The C library at work on a look-up, which is an event of its own.
                self._report(event)

    def _report(self, event: Sensed) -> None:
        self._children.outbox.report(event, self.id)
        self._children.absent.notice(event)
        if self._children.absent.is_full:
            self._children.outbox.gap("syscalls", "it names too many programs", self.id)

    def _take_output(self, data: bytes) -> None:
        self._children.drain_traces()
        self._children.outbox.activity += 1
        if self._exited or self._output_left < 0:
            return
        self._output_left -= len(data)
        if self._output_left >= 0:
            send(Printed(id=self.id, stream="stdout", data=data))
        else:
            self._children.outbox.report(LimitHit(limit="output"), self.id)
            # It goes on unheard for a moment, so that what it does after the flood is seen.
            asyncio.get_running_loop().call_later(_OVERFLOW_SECONDS, self._children.signal, self.id, "kill")

    def _take_error(self, data: bytes) -> None:
        room = max(0, _ERROR_HEAD_BYTES - self._error_bytes)
        self._error_bytes += len(data)
        if room and not self._exited:
            send(Printed(id=self.id, stream="stderr", data=data[:room]))
        self._error_tail += data[room:]
        del self._error_tail[:-_ERROR_TAIL_BYTES]

    def _take_status(self, data: bytes) -> None:
        *lines, self._status = (self._status + data).split(b"\n")
        for status in map(json.loads, lines):
            if "child-pid" in status:
                self._init = status["child-pid"]
                if self._killed:
                    self.signal("kill")
            if "exit-code" in status:
                self._exit(status["exit-code"])

    def _exit(self, code: int) -> None:
        if not self._exited:
            self._children.drain_traces()
            self.flush()
            self._pipes[0].drain()
            self._pipes[1].drain()
            if self._error_tail:
                send(Printed(id=self.id, stream="stderr", data=bytes(self._error_tail)))
            self._exited = True
            send(Exited(id=self.id, code=code))

    def reaped(self, status: int) -> None:
        """The outermost process has ended. The tracer outlives all that it traces, unless it was killed."""
        self.flush()
        self._pipes[2].drain()
        code = os.waitstatus_to_exitcode(status)
        if self._trace and code < 0 and not self._killed:
            self._children.outbox.gap("syscalls", "the tracer died", self.id)
            self.signal("kill")
        self._exit(code if code >= 0 else 128 - code)
        self._unsent.clear()
        self.write(b"")
        for pipe in (*self._pipes, self._trace_pipe):
            if pipe:
                pipe.close()


class Children:
    def __init__(self, order: Open, backend: Backend, syscall_filter: bytes, outbox: Outbox) -> None:
        self.backend, self.syscall_filter, self.outbox = backend, syscall_filter, outbox
        self.watch, self.output_bytes = order.watch, order.profile.limits.output_bytes
        # Beside a relay there is no bait and no artifact, and a package manager opens very many files.
        self.traced = trace.PROGRAM_CALLS if order.relay else trace.ALL_CALLS
        self.absent = AbsentPrograms(backend.local, backend.root)
        self.hostname = ""
        self.alive: dict[int, Child] = {}
        self.callers: dict[tuple[str, int], tuple[int, Process]] = {}
        """The spawn and the process that last connected to each address and port."""
        asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, self._reap)

    def spawn(self, order: Spawn, *, watched: bool = True) -> None:
        try:
            self.alive[order.id] = Child(self.absent.equip(order), self, watched=watched)
        except (OSError, ValueError) as error:
            send(Printed(id=order.id, stream="stderr", data=f"cannot start: {error}".encode()))
            send(Exited(id=order.id, code=126))

    def each(self) -> Sequence[Child]:
        return tuple(self.alive.values())

    def caller(self, address: str, port: int) -> tuple[int, Process] | None:
        """Who sent to this place. Reading the traces first puts a file's reading before its sending."""
        self.drain_traces()
        return self.callers.get((address, port))

    def drain_traces(self) -> None:
        for child in self.each():
            child.drain_trace()

    def signal(self, number: int, which: Literal["terminate", "kill"]) -> None:
        self._reap()  # Or a tracer that has just died would pass for one that we killed.
        if child := self.alive.get(number):
            child.signal(which)

    def kill_all(self) -> None:
        for child in self.each():
            self.signal(child.id, "kill")

    def _reap(self) -> None:
        # As process 1, the supervisor also inherits every orphan.
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                for child in self.each():
                    if child.pid == ended[0]:
                        del self.alive[child.id]
                        child.reaped(ended[1])
