"""The host's end of the byte stream: one chamber, as an object."""

import contextlib
import io
import itertools
import queue
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Literal, Self

from fumehood.chamber.driver import Driver, Link, first_failure
from fumehood.chamber.profile import PROFILE
from fumehood.host.cache import digest_of
from fumehood.host.deadline import Deadline
from fumehood.intake.sources.trees import pack
from fumehood.model import messages as m
from fumehood.model.artifact import File
from fumehood.model.bait import Person
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.errors import ChamberError
from fumehood.model.sensed import Sensed, Traffic

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 3
# A home in which everything is seconds old would give the chamber away.
_FILE_AGE_SECONDS = 37 * 24 * 3600 + 8143


class ChamberLostError(Exception):
    """A chamber that had started stopped working."""


class Program:
    """Something spawned in a chamber."""

    def __init__(self, chamber: "Chamber", number: int) -> None:
        self._chamber = chamber
        self.id = number
        self.code: int | None = None
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.copy_to: IO[bytes] | None = None

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), m.CHUNK_BYTES):
            self._chamber.send(m.Input(id=self.id, data=data[start : start + m.CHUNK_BYTES]))

    def close_input(self) -> None:
        self._chamber.send(m.Input(id=self.id, data=b""))

    def signal(self, which: Literal["terminate", "kill"]) -> None:
        self._chamber.send(m.Signal(id=self.id, signal=which))

    def wait(self, seconds: float = float("inf")) -> bool:
        return self._chamber.wait_for(lambda: self.code is not None, seconds)

    def kill(self) -> None:
        self.signal("kill")
        self.wait()

    @property
    def printed(self) -> Untrusted:
        return untrusted(bytes(self.stdout + self.stderr))


class Chamber:
    """Used from one thread. Notices are handled only while that thread waits, so they keep their order."""

    def __init__(self, driver: Driver, deadline: Deadline, link: Link | None = None) -> None:
        self.driver = driver
        self.deadline = deadline
        self.on_seen: Callable[[Sensed, int | None], None] = lambda _what, _spawn: None
        self.sieve: Callable[[Traffic], bool] = lambda _what: False
        """Says which of the traffic beyond the sensors' allowance is passed on all the same."""
        self._on_relay: Callable[[m.RelayRequest], None] | None = None
        try:
            self._link = link or driver.start(deadline.left + 2 * _GRACE_SECONDS)
        except (ChamberError, OSError) as error:
            raise self._cannot_start(str(error)) from error
        self._ids = itertools.count(1)
        self._programs: dict[int, Program] = {}
        self._done: dict[int, bool] = {}
        self._greeting: m.Greeting | None = None
        self._opened = link is not None
        self._writing = threading.Lock()
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        # Frees a host that is blocked in a write to a supervisor that has stopped reading.
        self._backstop = threading.Timer(deadline.left + _GRACE_SECONDS, self._link.destroy)
        self._backstop.daemon = True
        self._backstop.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._backstop.cancel()
        self._link.destroy()
        self._reader.join()
        for stream in (self._link.writer, self._link.reader):
            with contextlib.suppress(OSError):
                stream.close()

    @property
    def platform(self) -> m.Platform:
        self.wait_for(lambda: self._greeting is not None)
        assert self._greeting
        if missing := set(m.REQUIRED_SENSORS).difference(self._greeting.sensors):
            raise self._cannot_start(f"it lacks sensors for {', '.join(sorted(missing))}")
        return self._greeting.platform

    @property
    def description(self) -> str:
        """Its kind, and what a reader of its results must know about it."""
        assert self._greeting
        lacks = [effect for name, effect in m.OPTIONAL_SENSORS.items() if name not in self._greeting.sensors]
        return "; ".join([self.driver.name, *["the artifact was sent to another machine"] * self.driver.remote, *lacks])

    def open(
        self, person: Person, watch: m.Watch | None = None, relay: Callable[[m.RelayRequest], None] | None = None
    ) -> None:
        """Apply the profile, and prove that a traced program can start under it."""
        _ = self.platform
        self._on_relay = relay
        self._ask(
            m.Open(
                id=next(self._ids),
                profile=PROFILE,
                user=person.user,
                full_name=person.full_name,
                hostname=person.hostname,
                watch=watch or m.Watch(),
                relay=relay is not None,
            )
        )
        seen: list[Sensed] = []
        listener, self.on_seen = self.on_seen, lambda what, _spawn: seen.append(what)
        trial = self.run(["/bin/true"], {}, "/")
        self.on_seen = listener
        if trial.code or not seen:
            raise self._cannot_start(" ".join(trial.printed.split()) or "the tracer saw nothing")
        self._opened = True

    @property
    def branches(self) -> int:
        return self._link.branches

    def branch(self) -> "Chamber":
        """A chamber beside this one, to restore one of its snapshots in. Any thread may ask for it."""
        branch = Chamber(self.driver, self.deadline, self._link.branch())
        branch._greeting = self._greeting
        return branch

    def abandon(self) -> None:
        """Any thread may call this. The one that uses the chamber then finds it lost."""
        self._link.destroy()

    def spawn(self, argv: Sequence[str], env: Mapping[str, str], cwd: str) -> Program:
        program = self._new_program()
        self.send(m.Spawn(id=program.id, argv=tuple(argv), env=dict(env), cwd=cwd))
        return program

    def run(self, argv: Sequence[str], env: Mapping[str, str], cwd: str) -> Program:
        program = self.spawn(argv, env, cwd)
        program.close_input()
        program.wait()
        return program

    def put_tree(self, digest: str, archive: IO[bytes], path: str) -> None:
        program = self._new_program()
        self.send(m.PutTree(id=program.id, digest=digest, path=path))
        while chunk := archive.read(m.CHUNK_BYTES):
            self.deadline.check()
            program.write(chunk)
        program.close_input()
        self._finish(program, "copying files into")

    def put_files(self, files: Sequence[File], folder: str = "/") -> None:
        if files:
            archive = io.BytesIO()
            pack(files, archive, _FILE_AGE_SECONDS)
            self.put_tree(digest_of(archive), archive, folder)

    def get_tree(self, path: str, members: Sequence[str], archive: IO[bytes]) -> None:
        program = self._new_program()
        program.copy_to = archive
        self.send(m.GetTree(id=program.id, path=path, members=tuple(members)))
        self._finish(program, "copying files out of")

    def settle(self, seconds: float, until: m.Until = "quiet", horizon: float = 0) -> bool:
        return self._ask(m.Settle(id=next(self._ids), until=until, seconds=seconds, horizon=horizon))

    def save(self, name: str) -> None:
        self._ask(m.Save(id=next(self._ids), name=name))

    def restore(
        self, name: str, *, only_scripts: bool = False, clock: m.Clock | None = None, hostname: str | None = None
    ) -> None:
        self._ask(m.Restore(id=next(self._ids), name=name, only_scripts=only_scripts, clock=clock, hostname=hostname))

    def send(self, command: m.Command) -> None:
        # A broken pipe is reported by the next wait, which finds the end of the stream.
        with self._writing, contextlib.suppress(OSError, ValueError):
            self._link.writer.write(m.encode(command))
            self._link.writer.flush()

    def wait_for(self, condition: Callable[[], object], seconds: float = float("inf")) -> bool:
        end = time.monotonic() + seconds
        while not condition():
            self.deadline.check()
            if (left := end - time.monotonic()) <= 0:
                return False
            with contextlib.suppress(queue.Empty):
                self._handle(self._lines.get(timeout=min(left, _POLL_SECONDS)))
        return True

    def _new_program(self) -> Program:
        program = Program(self, next(self._ids))
        self._programs[program.id] = program
        return program

    def _finish(self, program: Program, doing: str) -> None:
        program.wait()
        if program.code:
            raise ChamberLostError(f"{doing} the chamber failed: {program.printed[:300]}")

    def _ask(self, command: m.Open | m.Settle | m.Save | m.Restore) -> bool:
        self.send(command)
        self.wait_for(lambda: command.id in self._done)
        return self._done.pop(command.id)

    def _read(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            for line in self._link.reader:
                self._lines.put(line)
        self._lines.put(b"")

    def _handle(self, line: bytes) -> None:
        if not line.endswith(b"\n"):
            self._lines.put(b"")
            complaint = self._link.destroy() or "the supervisor ended"
            raise ChamberLostError(f"the chamber died: {complaint}") if self._opened else self._cannot_start(complaint)
        match notice := m.notices().validate_json(line):
            case m.Greeting():
                self._greeting = notice
            case m.Done():
                self._done[notice.id] = notice.in_time
            case m.Seen(what=what) if not notice.surplus or (isinstance(what, Traffic) and self.sieve(what)):
                self.on_seen(what, notice.spawn)
            case m.RelayRequest() if self._on_relay:
                self._on_relay(notice)
            case m.Printed() if program := self._programs.get(notice.id):
                if notice.stream == "stdout" and program.copy_to:
                    program.copy_to.write(notice.data)
                else:
                    (program.stdout if notice.stream == "stdout" else program.stderr).extend(notice.data)
            case m.Exited() if program := self._programs.pop(notice.id, None):
                program.code = notice.code

    def _cannot_start(self, complaint: str) -> ChamberError:
        failed = first_failure(self.driver.probe())
        cause = f"{failed.detail}; {failed.remedy}" if failed else f"{complaint}; run `fumehood doctor`"
        return ChamberError(f"no chamber can start, so nothing was run: {cause}")
