"""Turns strace's lines into events. It does no I/O, so tests feed it literal lines."""

import posixpath
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from fumehood.model.base import Untrusted, untrusted
from fumehood.model.messages import Watch
from fumehood.model.sensed import Connect, Exec, FileAccess, Gap, Process

_Mode = Literal["read", "write", "delete", "move", "link", "lock"]

_OPENS = ("open", "openat", "creat")
_MODE_CHANGES = ("chmod", "fchmodat")
_STARTS = ("clone", "fork", "vfork")
# What each call does to the paths that it names, in their order.
_PATH_CALLS: dict[str, tuple[_Mode | None, ...]] = {
    "unlink": ("delete",),
    "unlinkat": ("delete",),
    "truncate": ("write",),
    "rename": ("move", "write"),
    "renameat": ("move", "write"),
    "renameat2": ("move", "write"),
    "link": ("link", "write"),
    "linkat": ("link", "write"),
    "symlink": (None, "write"),
    "symlinkat": (None, "write"),
}
# strace stops a new thread at every call until it has made a traced one. The C library's threads and Go's begin so.
_FIRST_CALLS = ("set_robust_list", "sigaltstack")
PROGRAM_CALLS = (*_STARTS, *_FIRST_CALLS, "execve", "execveat", "chdir")
ALL_CALLS = (*_OPENS, *_PATH_CALLS, *_MODE_CHANGES, *PROGRAM_CALLS, "socket", "connect")

# With -xx every string is pure hex, so no file name can pose as a part of the line.
_OPTIONS = ("-f", "--seccomp-bpf", "-qq", "-y", "-xx", "-s", "4096", "-e", "signal=none")

_LINE = re.compile(r"(\d+) +(?:<\.\.\. (\w+) resumed>|(\w+)\()(.*)")
_UNFINISHED = re.compile(r" <(?:unfinished|pid changed to \d+) \.\.\.>$")
_PATH = re.compile(r'(?:<([\\x0-9a-f]*)>, )?"([\\x0-9a-f]*)"')
_OPENED = re.compile(r"\d+<([\\x0-9a-f]*)")
# In a PID namespace of its own, a child has two numbers.
_CHILD = re.compile(r"(?:\d+ /\* )?(\d+)")
_PORT = re.compile(r"sin6?_port=htons\((\d+)\)")
# The sink hears only TCP and UDP. A raw socket would be refused on the user's machine too.
_UNHEARD = re.compile(
    r"AF_INET6?, (?:SOCK_(?:SEQPACKET|DCCP)|SOCK_(?:DGRAM|STREAM).*IPPROTO_(?:ICMP|SCTP|UDPLITE|L2TP))"
)
_NEW_MODE = re.compile(r'", (0[0-7]*)')
_WRITING = re.compile(r"O_WRONLY|O_RDWR|O_CREAT|O_TRUNC")
_INTERPRETER = re.compile(r"python[\d.]*|node|nodejs|bash|sh|dash|perl|ruby")
_DULL_READS = ("/usr/", "/lib", "/proc/", "/sys/", "/dev/", "/etc/", "/opt/", "/tmp/", "/var/", "/run/")


def options(traced: Sequence[str], answers: Mapping[str, bytes]) -> list[str]:
    """`answers` overwrite what some calls leave in their first argument."""
    calls = ",".join(f"?{name}" for name in (*traced, *answers))
    pokes = (f"--inject={name}:poke_exit=@arg1={data.hex()}" for name, data in answers.items())
    return [*_OPTIONS, "-e", f"trace={calls}", *pokes]


def _text(escaped: str) -> Untrusted:
    return untrusted(bytes.fromhex(escaped.replace("\\x", "")))


class Trace:
    """The trace of one spawned program and everything that it starts."""

    def __init__(self, watch: Watch, cwd: str) -> None:
        self._ignored = tuple(f"{folder}/" for folder in (*watch.ignored, "/dev", "/proc"))
        self._always = watch.always
        self._unfinished: dict[int, tuple[str, str]] = {}
        self._processes: dict[int, Process] = {}
        self._parents: dict[int, int] = {}
        self._cwd: dict[int, str] = {}
        self._first_cwd = cwd
        self._failed: dict[int, Exec] = {}
        self._repeats: set[tuple[int, str, str, bool]] = set()
        self._execs = 0

    @property
    def started(self) -> bool:
        """Whether the program was reached. The first execve is the launcher's own."""
        return self._execs > 1

    def feed(self, line: str) -> Iterator[Exec | FileAccess | Connect | Gap]:
        try:
            yield from self._events(line)
        except ValueError:  # It must not take the lines after it along.
            yield Gap(sensor="syscalls", reason=Untrusted("a line of the trace could not be read"))

    def _events(self, line: str) -> Iterator[Exec | FileAccess | Connect | Gap]:
        if not (parts := _LINE.match(line)):
            return
        task, name, rest = int(parts[1]), parts[2] or parts[3], parts[4]
        if name in _FIRST_CALLS:
            return
        if task not in self._processes:
            self._adopt_early(task)
        if rest.endswith("...>"):
            self._unfinished[task] = (name, _UNFINISHED.sub("", rest))
            return
        if parts[2]:
            rest = self._resume(task, name) + rest
        arguments, _, result = rest.rpartition(" = ")
        if name.startswith("execve"):
            yield from self._exec(task, arguments, result)
        elif not self.started:
            return
        elif name in _OPENS:
            yield from self._open(task, name, arguments, result)
        elif name in _STARTS:
            if child := _CHILD.match(result):
                self._adopt(int(child[1]), task, arguments)
        elif name == "connect":
            if (port := _PORT.search(arguments)) and (address := _PATH.search(arguments)):
                plain = _text(address[2]).removeprefix("::ffff:")
                yield Connect(process=self._processes[task], address=plain, port=int(port[1]))
        elif name == "socket":
            if _UNHEARD.match(arguments) and self._processes[task].program not in ("/usr/bin/ping", "/bin/ping"):
                yield Gap(sensor="network", reason=Untrusted("a program asked to send by neither TCP nor UDP"))
        elif name in _MODE_CHANGES:
            bits = _NEW_MODE.search(arguments)
            for path in self._paths(task, arguments) if bits and not int(bits[1], 8) & stat.S_IRUSR else ():
                yield from self._access(task, path, "lock", result == "0")
        elif name == "chdir":
            for path in self._paths(task, arguments) if result == "0" else ():
                self._cwd[self._processes[task].pid] = path
        else:
            for mode, path in zip(_PATH_CALLS.get(name, ()), self._paths(task, arguments), strict=False):
                if mode:
                    yield from self._access(task, path, mode, result == "0")

    def flush(self) -> Iterator[Exec]:
        """End a step: give the programs that were looked for and never found, and let repeats count anew."""
        yield from self._failed.values()
        self._failed.clear()
        self._repeats.clear()

    def _resume(self, task: int, name: str) -> str:
        if task not in self._unfinished and name.startswith("execve"):
            # A thread that calls execve finishes the call under its process's id.
            task = next((other for other, (call, _) in self._unfinished.items() if call == name), task)
        return self._unfinished.pop(task, ("", ""))[1]

    def _adopt_early(self, task: int) -> None:
        """A child can be heard from before the call that made it has returned."""
        for parent, (name, arguments) in reversed(self._unfinished.items()):
            if name in _STARTS and self.started:  # The launcher is no parent.
                self._adopt(task, parent, arguments)
                return
        self._processes[task] = Process(pid=task, program=Untrusted(""))

    def _adopt(self, child: int, task: int, arguments: str) -> None:
        parent = self._processes[task]
        if "CLONE_THREAD" in arguments:
            self._processes[child] = parent
            return
        self._processes.setdefault(child, Process(pid=child, program=parent.program))
        self._parents[child] = parent.pid
        self._cwd.setdefault(child, self._cwd.get(parent.pid, self._first_cwd))

    def _paths(self, task: int, arguments: str) -> list[str]:
        cwd = self._cwd.get(self._processes[task].pid, self._first_cwd)
        return [
            posixpath.normpath(posixpath.join(_text(folder) or cwd, _text(path)))
            for folder, path in _PATH.findall(arguments)
        ]

    def _exec(self, task: int, arguments: str, result: str) -> Iterator[Exec]:
        self._execs += 1
        head, _, vector = arguments.partition("[")
        paths = self._paths(task, head)
        if not self.started or not paths:
            return
        argv = tuple(_text(word) for _, word in _PATH.findall(vector))
        program, cwd = paths[0], Untrusted(self._cwd.get(self._processes[task].pid, self._first_cwd))
        if _INTERPRETER.fullmatch(posixpath.basename(program)) and argv[1:] and not argv[1].startswith("-"):
            program = posixpath.normpath(posixpath.join(cwd, argv[1]))
        process = Process(pid=self._processes[task].pid, program=Untrusted(program))
        event = Exec(process=process, parent=self._parents.get(process.pid), argv=argv, ok=result == "0", cwd=cwd)
        if event.ok:
            self._processes[task] = process
            self._failed.pop(task, None)
            yield event
        else:
            self._failed[task] = event  # Most likely one miss of a search along the PATH.

    def _open(self, task: int, name: str, arguments: str, result: str) -> Iterator[FileAccess]:
        if "O_DIRECTORY" in arguments or "O_PATH" in arguments:
            return
        # The path of the new descriptor has every link resolved.
        opened = _OPENED.match(result)
        paths = [_text(opened[1])] if opened else self._paths(task, arguments)
        writes = name == "creat" or _WRITING.search(arguments)
        for path in paths[:1]:
            if name != "creat" and "O_WRONLY" not in arguments and "O_TRUNC" not in arguments:
                yield from self._access(task, path, "read", bool(opened))
            if writes:
                yield from self._access(task, path, "write", bool(opened))

    def _access(self, task: int, path: str, mode: _Mode, ok: bool) -> Iterator[FileAccess]:
        if mode == "read" and (path.startswith(_DULL_READS) or not (ok or "/." in path)):
            return
        churn = path.startswith(self._ignored) or "/__pycache__/" in path or not path.startswith("/")
        if churn and not path.endswith(self._always):
            return
        process = self._processes[task]
        if (key := (process.pid, path, mode, ok)) not in self._repeats:
            self._repeats.add(key)
            yield FileAccess(process=process, path=Untrusted(path), mode=mode, ok=ok)
