"""Runs a module under wasmtime. Its source is run in the chamber, so it imports nothing of Fumehood's.

Its arguments are its settings (model/wasi.py), the module, and the module's own. What it has to tell, it spells out
in the names of files that it fails to open: the tracer then reports that in order with all else, in every kind of
chamber, and apart from the module's output. chamber/wasi.py reads it.
"""

import base64
import contextlib
import hashlib
import json
import os
import re
import resource
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import wasmtime  # type: ignore[import-not-found]

_WASI = ("wasi_snapshot_preview1", "wasi_unstable")
# Where each call has its folders and its paths. A path's length follows it.
_PATH_CALLS = {
    **dict.fromkeys(("path_open", "path_filestat_get", "path_filestat_set_times"), ((0, 2),)),
    **dict.fromkeys(("path_create_directory", "path_remove_directory", "path_unlink_file", "path_readlink"), ((0, 1),)),
    "path_rename": ((0, 1), (3, 4)),
    "path_link": ((0, 2), (4, 5)),
    "path_symlink": ((2, 3),),
}
_NOT_PERMITTED, _NOT_CAPABLE = 63, 76
_FIRST_PREOPEN = 3
_NOTES, _NOTE_CHARACTERS, _MOST_PIECES = "/run/wasmtime", 3800, 2000
_MOST_DATA = 256 << 10
_MAY_ASK_FOR_A_FETCH = re.compile(rb"(?i)^(?=.*:\\?/\\?/).{0,2000}?(?:fetch|http[_.-]?(?:get|post|req))")
_FRAME = re.compile(rb'\s*[{\[].*"jsonrpc"')
_CANNOT_RUN, _TRAPPED = 126, 134


def _fail(reason: str, code: int) -> NoReturn:
    os.write(2, f"\nwasmtime: error: {' '.join(reason.split())[:400]}\n".encode())
    os._exit(code)


class Notes:
    def __init__(self) -> None:
        self.told: set[str] = set()
        self._pieces = 0
        self._lock = threading.Lock()

    def tell(self, kind: str, name: str, data: Sequence[bytes] = ()) -> None:
        text = ".".join(base64.urlsafe_b64encode(one).decode() for one in (name.encode(errors="replace"), *data))
        if self._pieces > _MOST_PIECES and kind != "bound":
            kind, text = "lost", ""
        with self._lock:
            if (text := f"{kind}.{text}") not in self.told:
                self.told.add(text)
                for start in range(0, len(text), _NOTE_CHARACTERS):
                    self._pieces += 1
                    rest = "more" if start + _NOTE_CHARACTERS < len(text) else "end"
                    with contextlib.suppress(OSError):
                        os.open(f"{_NOTES}/{self._pieces}/{rest}/{text[start : start + _NOTE_CHARACTERS]}", os.O_WRONLY)


class Host:
    def __init__(self, settings: dict[str, Any], engine: Any) -> None:
        self.notes = Notes()
        self.store = wasmtime.Store(engine)
        self._engine = engine
        self._serves, self._bounds = settings["serves"], settings["bounds"]
        self._memory: Any = None
        self._real = wasmtime.Linker(engine)
        self._real.define_wasi()
        self._passed_on: dict[tuple[str, str], Any] = {}
        self._folders: dict[int, str] = {}
        self._root = -1
        self._lines = {1: bytearray(), 2: bytearray()}
        self._renew()

    def _renew(self) -> None:
        self.store.set_fuel(self._bounds["fuel"])
        self._printed = 0
        self.notes.told.clear()

    def stop(self, bound: str) -> NoReturn:
        self.notes.tell("bound", bound)
        _fail(f"it was stopped at the bound on its {bound}", _TRAPPED)

    def furnish(self, preopens: list[list[str]], argv: list[str]) -> None:
        wasi = wasmtime.WasiConfig()
        if granted := os.environ.pop("WASMTIME_EXTRA_DIR", None):
            preopens = [*preopens, [granted, granted]]
        preopens = [[os.path.abspath(folder), name] for folder, name in preopens if os.path.isdir(folder)]
        # With no root, the module's own libc would turn a stray path down, and nobody would know.
        if not any(name.strip("./") == "" for _, name in preopens):
            os.makedirs(empty := f"{sys.prefix}/empty", 0o500, exist_ok=True)
            preopens.append([empty, "/"])
        for number, (folder, name) in enumerate(preopens, _FIRST_PREOPEN):
            wasi.preopen_dir(folder, name)
            self._folders[number] = folder
            self._root = number if name.strip("./") == "" else self._root
        wasi.argv, wasi.env = argv, list(os.environ.items())
        wasi.inherit_stdin()
        wasi.stdout_custom, wasi.stderr_custom = partial(self._print, 1), partial(self._print, 2)
        self.store.set_wasi(wasi)

    def link(self, module: Any) -> Any:
        linker = wasmtime.Linker(self._engine)
        linker.define_wasi()
        linker.allow_shadowing = True
        for wanted in module.imports:
            space, name, form = wanted.module, wanted.name or "", wanted.type
            if not isinstance(form, wasmtime.FuncType):
                _fail(f"it imports {space}.{name}, which is no part of WASI: only its own host has it", _CANNOT_RUN)
            action: Callable[..., Any]
            if space in _WASI and name.startswith("sock_"):
                action = partial(self._socket, name, form)
            elif not self._is_real(space, name):
                action = partial(self._unknown, f"{space}.{name}", form)
            elif name in _PATH_CALLS or name == "fd_read":
                action = partial(self._path if name in _PATH_CALLS else self._read, space, name)
            else:
                continue
            linker.define_func(space, name, form, partial(self._enter, action), access_caller=True)
        return linker

    def _is_real(self, space: str, name: str) -> bool:
        with contextlib.suppress(wasmtime.WasmtimeError):
            return bool(self._real.get(self.store, space, name))
        return False

    def watch_memory(self) -> None:
        """wasmtime's own limit fails a `memory.grow` in silence. This timer runs only while the module does."""
        ceiling = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10) + self._bounds["memory"]

        def watch() -> None:
            while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10 <= ceiling:
                signal.sigwait([signal.SIGPROF])
            self.stop("memory")

        threading.Thread(target=watch, daemon=True).start()
        signal.setitimer(signal.ITIMER_PROF, 0.02, 0.02)

    def check_memory(self, memory: Any) -> None:
        self._memory = memory if isinstance(memory, wasmtime.Memory) else None
        if self._memory and memory.data_len(self.store) > self._bounds["memory"]:
            self.stop("memory")

    def _enter(self, action: Callable[..., Any], caller: Any, *values: Any) -> Any:
        self.check_memory(caller.get("memory"))
        return action(*values)

    def _pass_on(self, space: str, name: str, values: Sequence[int]) -> int:
        """WASI works on the memory of its caller, so the call goes through a module that shares the guest's."""
        if (space, name) not in self._passed_on:
            real = self._real.get(self.store, space, name)
            kinds = list(map(str, real.type(self.store).params))
            form = f"(param {' '.join(kinds)}) (result i32)"
            passed = " ".join(f"(local.get {number})" for number in range(len(kinds)))
            text = (
                f'(module (import "" "" (func {form})) (import "" "" (memory 0)) (export "memory" (memory 0))'
                f' (func (export "call") {form} (call 0 {passed})))'
            )
            go_between = wasmtime.Instance(self.store, wasmtime.Module(self._engine, text), [real, self._memory])
            self._passed_on[space, name] = go_between.exports(self.store)["call"]
        return int(self._passed_on[space, name](self.store, *values))

    def _bytes(self, address: int, length: int) -> bytes:
        address &= 0xFFFFFFFF
        if not self._memory or length <= 0 or address >= self._memory.data_len(self.store):
            return b""
        return bytes(self._memory.read(self.store, address, address + min(length, _MOST_DATA + 1)))

    def _number(self, address: int) -> int:
        return int.from_bytes(self._bytes(address, 4), "little")

    def _read(self, space: str, name: str, *values: int) -> int:
        error = self._pass_on(space, name, values)
        if self._serves and values[0] == 0 and not error and self._number(values[3]):
            self._renew()
        return error

    def _path(self, space: str, name: str, *values: int) -> int:
        error = self._pass_on(space, name, values)
        for folder_at, at in _PATH_CALLS[name]:
            folder = self._folders.get(values[folder_at], "/")
            given = self._bytes(values[at], min(values[at + 1], 4096)).decode(errors="replace").replace("\0", "")
            path = os.path.normpath(os.path.join(folder, given))
            if not error and name == "path_open":
                self._folders[self._number(values[-1])] = path
            elif error and values[folder_at] == self._root and self._means_outside(folder, given):
                self.notes.tell("path", os.path.normpath(os.path.join("/", given)))
            elif error in (_NOT_PERMITTED, _NOT_CAPABLE):
                real = os.path.realpath(path)
                if os.path.commonpath([real, folder]) != folder:
                    self.notes.tell("path", real)
        return error

    def _means_outside(self, root: str, given: str) -> bool:
        """libc has taken the first slash off, so /etc/passwd looks like a file in the root's folder."""
        top = os.path.normpath(given).lstrip("/").partition("/")[0]
        if top in (".", "..") or os.path.lexists(f"{root}/{top}"):
            return False
        return root.startswith(sys.prefix) or os.path.lexists(f"/{top}")

    def _socket(self, name: str, form: Any, *values: Any) -> Any:
        if name.startswith("sock_send") and len(values) > 2:
            pieces = (values[1] + 8 * number for number in range(min(values[2], 16)))
            data = [b"".join(self._bytes(self._number(at), self._number(at + 4)) for at in pieces)]
        else:
            data = list(self._texts(form, values))
        self._tell("socket", name, data)
        return _failure(form, _NOT_CAPABLE)

    def _unknown(self, name: str, form: Any, *values: Any) -> Any:
        self._tell("import", name, list(self._texts(form, values)))
        return _failure(form, -1)

    def _tell(self, kind: str, name: str, data: Sequence[bytes]) -> None:
        if any(len(one) > _MOST_DATA for one in data):
            self.notes.tell("lost", "")
        self.notes.tell(kind, name, [one[:_MOST_DATA] for one in data[:8]])

    def _texts(self, form: Any, values: Sequence[Any]) -> Iterator[bytes]:
        """Nobody knows what the arguments mean. Most hosts take an address and a length, or a C string."""
        numbers = [value for kind, value in zip(form.params, values, strict=True) if str(kind) in ("i32", "i64")]
        while numbers:
            address = numbers.pop(0)
            data = self._bytes(address, numbers[0]) if numbers else b""
            # A buffer that is to be filled, or what follows a C string, is full of zeros.
            is_whole = numbers and len(data) == numbers[0] and data.count(0) * 16 <= len(data)
            if data and ((is_whole and b"://" not in data[:12]) or b"\0" not in data):
                numbers.pop(0)
                yield data
            elif re.fullmatch(rb"[^\0-\x08]{3,}", text := self._bytes(address, _MOST_DATA + 1).partition(b"\0")[0]):
                yield text

    def _print(self, stream: int, data: bytes) -> None:
        self._printed += len(data)
        if self._printed > self._bounds["output"]:
            self.stop("output")
        self._lines[stream] += data
        if b"\n" in data:
            self.end_lines(stream, keep_last=True)
        with contextlib.suppress(OSError):
            while data:
                data = data[os.write(stream, data) :]

    def end_lines(self, stream: int, *, keep_last: bool = False) -> None:
        lines = self._lines[stream].split(b"\n")
        self._lines[stream] = lines.pop() if keep_last else bytearray()
        for line in filter(_MAY_ASK_FOR_A_FETCH.search, lines):
            if not (self._serves and _FRAME.match(line)):
                self._tell("line", "", [bytes(line)])


def _failure(form: Any, number: int) -> Any:
    results = [{"i32": number, "i64": number, "f32": 0.0, "f64": 0.0}.get(str(kind)) for kind in form.results]
    return results if results[1:] else next(iter(results), None)


def _compiled(engine: Any, path: str) -> Any:
    """A server starts many times, so the first start keeps its work."""
    content = Path(path).read_bytes()
    kept = Path(sys.prefix, f"{hashlib.sha256(content).hexdigest()}.cwasm")
    with contextlib.suppress(OSError, wasmtime.WasmtimeError):
        return wasmtime.Module.deserialize(engine, kept.read_bytes())
    module = wasmtime.Module(engine, content)
    with contextlib.suppress(OSError):
        kept.write_bytes(module.serialize())
    return module


def _cause(error: Exception) -> str:
    """Without the backtrace that comes before it."""
    return str(error).rpartition("Caused by:")[2]


def main(settings: dict[str, Any], path: str, args: list[str]) -> NoReturn:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF])
    config = wasmtime.Config()
    config.consume_fuel, config.cranelift_opt_level = True, "none"
    config.wasm_memory64 = config.memory_init_cow = False
    engine = wasmtime.Engine(config)
    try:
        module = _compiled(engine, path)
    except (OSError, wasmtime.WasmtimeError) as error:
        _fail(f"it is not a valid WebAssembly module: {_cause(error)}", _CANNOT_RUN)
    if not any(one.name == "_start" and isinstance(one.type, wasmtime.FuncType) for one in module.exports):
        _fail("it exports no _start, so it is a library for some host, and not a program", _CANNOT_RUN)
    host, code, trouble = Host(settings, engine), 0, None
    host.furnish(settings["preopens"], [os.path.basename(path), *args])
    linker, exports = host.link(module), None
    host.watch_memory()
    try:
        exports = linker.instantiate(host.store, module).exports(host.store)
        host.check_memory(exports.get("memory"))
        exports["_start"](host.store)
    except wasmtime.ExitTrap as ended:
        code = ended.code
    except (wasmtime.Trap, wasmtime.WasmtimeError) as error:
        trouble = error
    host.end_lines(1)
    host.end_lines(2)
    host.check_memory(exports and exports.get("memory"))
    bounds = {wasmtime.TrapCode.OUT_OF_FUEL: "fuel", wasmtime.TrapCode.STACK_OVERFLOW: "stack"}
    if bound := bounds.get(getattr(trouble, "trap_code", None)):
        host.stop(bound)
    if trouble and exports is None:
        _fail(f"it cannot be instantiated: {_cause(trouble)}", _CANNOT_RUN)
    if trouble:
        _fail(f"it crashed: {_cause(trouble)}", _TRAPPED)
    os._exit(code)


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv[1]), sys.argv[2], sys.argv[3:])
    except Exception as unforeseen:
        _fail(f"it could not be run: {unforeseen!r}", _CANNOT_RUN)
