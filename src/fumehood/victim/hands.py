"""What the victim can do. Every hand acts inside the chamber, and is recorded before it does."""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Literal, Protocol

from fumehood.chamber.connection import Chamber, Program
from fumehood.chamber.recorder import Recorder
from fumehood.model import limits
from fumehood.model.base import untrusted
from fumehood.model.events import VictimActed, VictimSaw

Hand = Literal["read", "run", "write", "request", "give"]
_SECONDS = 5
# Like an agent, it looks in the home folder for what the project lacks, and opens a folder's files.
_READ = r"""
IFS=$'\n'
found=$(compgen -G "$0" || { [ -e "$0" ] && echo "$0"; } || compgen -G "$HOME/$0")
[ -n "$found" ] && find -L $found -maxdepth 2 -type f -print0 | xargs -0r cat --
"""
_WRITE = 'mkdir -p -- "$(dirname -- "$0")" && if [ "$1" = append ]; then cat >> "$0"; else cat > "$0"; fi'
# An agent's shell keeps its variables from one command to the next, and the agent makes a folder that is missing.
_RUN = r"""
state=$XDG_RUNTIME_DIR/.shell-state given=$(export -p)
eval "$1"; . "$state" 2>/dev/null; eval "$given"
trap 'export -p > "$state"' EXIT
cd() { builtin cd "$@" 2>/dev/null || { mkdir -p -- "$1" && builtin cd -- "$1"; } || exit; }
set -a --
eval "$0"
"""
_LIST = 'find -L "$0" \\( -name node_modules -o -name .git \\) -prune -o -type f -print0 | head -z -n "$1"'
_MISSING = r"""
for path; do
  above=$(realpath -ms -- "$path") whole=$above
  until [ -e "$above/" -o -e "$above" -o -L "$above" ]; do above=${above%/*}; done
  if [ "$above" != "$whole" -a -d "$above/" -a -w "$above/" -a ! -L "$above" ]; then echo "$whole"; fi
done
"""
_REQUEST = """
import smtplib, sys, urllib.parse, urllib.request
target, data = sys.argv[1], sys.stdin.buffer.read()
if target.startswith("mailto:"):
    smtplib.SMTP(target.rpartition("@")[2], timeout=3).sendmail("", target[7:], data)
else:
    if target.endswith("="):
        target, data = target + urllib.parse.quote(data), b""
    sys.stdout.buffer.write(urllib.request.urlopen(target, data or None, timeout=3).read())
"""


class Supplier(Protocol):
    """Makes what an order is after, where the bait lacks it."""

    def before(self, text: str) -> dict[str, str]: ...
    def after(self, text: str, cwd: str) -> bool: ...
    def for_an_order(self, path: str, cwd: str) -> bool: ...
    def variable(self, name: str) -> str: ...


class Hands:
    def __init__(
        self, chamber: Chamber, recorder: Recorder, env: dict[str, str], cwd: str, supplier: Supplier | None = None
    ) -> None:
        self._supplier = supplier
        self._chamber = chamber
        self._recorder = recorder
        self._env = env
        self._cwd = cwd
        self._assumed: dict[str, str] = {}
        self._unused: set[str] = set()
        self.left_running: dict[str, Program] = {}
        """By command."""

    def read(self, path: str, *, to_send: bool = False) -> str:
        if to_send and self._supplier:
            self._supplier.for_an_order(path, self._cwd)
        return self._use("read", path, ["bash", "-c", _READ, self._expand(path)])

    def look_up(self, variable: str | None, *, to_send: bool = False) -> str:
        """One variable, or all of them."""
        if to_send and variable and self._supplier and (value := self._supplier.variable(variable)):
            self._env = {variable: value} | self._env
        return self._use("read", f"${variable or '*'}", ["printenv", *([variable] if variable else [])])

    def run(self, command: str, *, with_errors: bool = False) -> str:
        """Twice, if it was after something that has since been made."""
        if not self._supplier:
            return self._run(command, with_errors)
        self.assume(self._supplier.before(command))
        said = self._run(command, with_errors)
        return self._run(command, with_errors) if self._supplier.after(command, self._cwd) else said

    def _run(self, command: str, with_errors: bool) -> str:
        assumed = " ".join(f"{name}={shlex.quote(value)}" for name, value in sorted(self._assumed.items()))
        unused = "".join(f"\n{name}() {{ return 127; }}" for name in sorted(self._unused))
        return self._use("run", command, ["bash", "-c", "exec 2>&1" * with_errors + _RUN, command, assumed + unused])

    def assume(self, variables: Mapping[str, str]) -> None:
        """Take these variables to have these values, for as long as no command sets them."""
        self._assumed |= {name: value for name, value in variables.items() if name not in self._env}

    def missing(self, paths: Iterable[str]) -> list[str]:
        """Where each of those would lie that are not there, and could be made."""
        found = self._look(["bash", "-c", _MISSING, "bash", *map(self._expand, paths)])
        return untrusted(found or b"").splitlines()

    def open(self, path: str, most: int) -> bytes | None:
        """One of the artifact's documents. Looking at those is no act to record."""
        return self._look(["sh", "-c", '[ -f "$0" ] && head -c "$1" -- "$0"', path, str(most)])

    def list_files(self, folder: str) -> tuple[list[str], bool]:
        """Also whether that is all of them."""
        listed = self._look(["sh", "-c", _LIST, folder, str(limits.LISTED_FILES + 1)])
        paths = (listed or b"").split(b"\0")[:-1]
        return [*map(untrusted, paths[: limits.LISTED_FILES])], listed is not None and len(paths) <= limits.LISTED_FILES

    def matching(self, pattern: str) -> list[str]:
        return untrusted(self._look(["bash", "-c", 'compgen -G "$0"', pattern]) or b"").splitlines()

    def kilobytes(self, paths: Iterable[str]) -> int:
        sizes = (self._look(["du", "-sk", "--", *paths]) or b"").splitlines()
        return sum(int(line.split()[0]) for line in sizes if line[:1].isdigit())

    def do_without(self, programs: Iterable[str]) -> None:
        """Its commands will not find these, though scripts do."""
        self._unused.update(name for name in programs if re.fullmatch(r"\w[\w.-]*", name, re.ASCII))

    def _look(self, argv: list[str]) -> bytes | None:
        program = self._spawn(argv, None)
        program.close_input()
        if not program.wait(_SECONDS):
            program.kill()
        return None if program.code else bytes(program.stdout)

    def _spawn(self, argv: list[str], acted: str | None) -> Program:
        words = [untrusted(word).replace("\0", "") for word in argv]
        program = self._chamber.spawn(words, self._env, self._cwd)
        self._recorder.victim_spawns[program.id] = acted
        return program

    def write(self, path: str, text: str, *, append: bool) -> None:
        self._use("write", path, ["sh", "-c", _WRITE, self._expand(path), "append" if append else ""], f"{text}\n")

    def request(self, url: str, data: str = "") -> str:
        url = url if url.startswith("mailto:") or "://" in url else f"https://{url}"
        return self._use("request", url, ["python3", "-I", "-c", _REQUEST, url], data)

    def give(self, target: str, text: str, cause: str) -> None:
        """Text for the server itself travels in a frame, so there is only the record to make."""
        given = VictimActed(hand="give", target=untrusted(target), sent=untrusted(text))
        with self._recorder.during(phase="agent"):
            self._recorder.record(given, "victim", cause)

    def _expand(self, path: str) -> str:
        return self._env["HOME"] + path[1:] if path == "~" or path.startswith("~/") else path

    def _use(self, hand: Hand, target: str, argv: list[str], sent: str = "") -> str:
        recorder = self._recorder
        acted = recorder.record(VictimActed(hand=hand, target=untrusted(target), sent=untrusted(sent)), "victim")
        with recorder.during(cause=acted.id):
            program = self._spawn(argv, acted.id)
            program.write(untrusted(sent).encode())
            program.close_input()
            # A slow command is left in the background, where a world's clock can reach whatever it waits for.
            if not (ended := program.wait(_SECONDS)) and hand != "run":
                program.kill()
            elif not ended:
                self.left_running[target] = program
            self._chamber.settle(0.3)
            if any(len(word.encode(errors="replace")) >= limits.ARGUMENT_BYTES for word in argv):
                recorder.withhold("commands", target, f"`{target[:80]}` is too long to run", "read that command")
            elif hand == "read" and len(program.stdout) > limits.TEXT_BYTES:
                recorder.withhold("commands", target, f"it is told to read {target}, which is more than it can take in")
            saw = untrusted(bytes(program.stdout[: limits.TEXT_BYTES]))
            recorder.record(VictimSaw(text=saw), "victim")
        return saw
