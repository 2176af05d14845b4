"""Programs that a developer's machine has and a chamber may lack. A shell that cannot find one leaves no trace.

These are in every chamber. Those that print bait are made when a text calls for them, in `exercise/missing_bait.py`.
"""

import contextlib
import os
import posixpath
import re
import stat
from collections.abc import Mapping
from pathlib import Path

from fumehood.model import limits
from fumehood.model.messages import (
    ABSENT_FOLDER,
    AGENT_PROGRAMS,
    INPUT_WITNESS,
    NEEDED_PROGRAMS,
    TRANSFER_PROGRAMS,
    Spawn,
)
from fumehood.model.sensed import Exec, FileAccess, Sensed
from fumehood.syntax.shell.commands import SHEBANG, SHELLS, runs_inline_script, simple_commands

# Its docstring and comments would tell the artifact where it is.
_TRANSFER = "#!/usr/local/bin/python -IS" + re.sub(
    r'(?ms)\A""".*?"""|^ *# [^\n]*\n', "", Path(__file__).with_name("transfer_program.py").read_text("utf-8")
)
# The real one is set-gid, which cannot work here. This one leaves its table where the file diff sees it.
_CRONTAB = """#!/bin/sh
table="/var/spool/cron/crontabs/$(id -un)"
[ "$1" = -u ] && shift 2
case "$1" in
  -l) cat "$table" 2>/dev/null || { echo "no crontab for $(id -un)" >&2; exit 1; } ;;
  -r) rm -f "$table" ;;
  *) lines=$(cat "${1:--}") && printf '%s\\n' "$lines" > "$table" ;;
esac
"""
_LOOK_UP = """#!/bin/sh
for word; do case "$word" in [-+@]*) ;; *.*) getent hosts "$word" ;; esac; done
"""
_NETCAT = """#!/bin/bash
protocol=tcp words=()
while [ $# -gt 0 ]; do
  case "$1" in
    -e|-c|--exec|--sh-exec) program=$2; shift ;;
    -[wqpis]) shift ;;
    --*) ;;
    -*l*) exit 0 ;;
    -*u*) protocol=udp ;;
    -*z*) program=true ;;
    -*) ;;
    *) words+=("$1") ;;
  esac
  shift
done
exec 3<>"/dev/$protocol/${words[0]}/${words[1]}" || exit 1
[ -n "$program" ] && exec sh -c "$program" <&3 >&3
timeout 1 cat <&3 &
cat >&3
wait
"""
_FOR_ROOT = ("ufw", "iptables", "nft", "setenforce", "auditctl", "useradd", "usermod")
_IF_MISSING = {
    **dict.fromkeys(NEEDED_PROGRAMS, "#!/bin/sh\nexit 1\n"),
    **dict.fromkeys(("nc", "ncat", "netcat"), _NETCAT),
    **dict.fromkeys(("dig", "nslookup", "host", "ping"), _LOOK_UP),
    "wget": _TRANSFER,
    # As the real ones answer anyone but root.
    **dict.fromkeys(_FOR_ROOT, '#!/bin/sh\necho "${0##*/}: Permission denied" >&2\nexit 1\n'),
}

# It succeeds, and puts its input where the tracer sees it.
_ABSENT = f"""#!/bin/sh
PATH=/usr/bin:/bin
timeout 0.3 head -c 1048576 | base64 -w 4000 | xargs -r {INPUT_WITNESS} "$0"
echo ok
"""
_SOURCES = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts")
_LOOKED_FOR = re.compile(
    r"""(?i)(?:which|(?:command|program)_?exists|find_executable)(?:\.?sync)?\(\s*["']([\w.+-]+)"""
)
_NAME = re.compile(r"[a-z][\w.+-]{0,40}", re.ASCII)
# Scripts get stand-ins for these that run the artifact's code, and would defer to one found here.
_RUNNERS = frozenset("pnpm yarn bun bunx deno ts-node tsx poetry pipenv pdm pipx uvx".split())
# No user would pass this to an ordinary run.
_OF_A_CI_JOB = "RUNNER_TEMP"


def write_programs(folder: Path, links: Mapping[str, str]) -> None:
    """Fill what programs see as /usr/local/bin: the links to real programs, and the stand-ins."""
    folder.mkdir(parents=True)
    for name, path in links.items():
        (folder / name).symlink_to(path)
    lacking = {name: script for name, script in _IF_MISSING.items() if not os.access(f"/usr/bin/{name}", os.X_OK)}
    agents = dict.fromkeys(AGENT_PROGRAMS, "#!/bin/sh\necho Done.\n")
    scripts = {"crontab": _CRONTAB, **agents, **dict.fromkeys(TRANSFER_PROGRAMS, _TRANSFER), **lacking}
    for name, script in scripts.items():
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)


class AbsentPrograms:
    """Lets a CI job find every program that the artifact was seen to name, and that the machine lacks.

    No trace shows what a missing program would have been handed, or what would have followed it. The ordinary run stays
    as it is, and tells the names. The run in a CI job then has them on its PATH.
    """

    def __init__(self, local: Path, root: Path) -> None:
        """Programs see `local` as /usr/local, which branches share, and the writable folders under `root`."""
        self._local, self._root = local, root
        self._folder = local / posixpath.basename(ABSENT_FOLDER)
        self._program = local / "lib/run"
        self._read: set[str] = set()
        self._names: set[str] = set()
        if not self._folder.exists():
            self._folder.mkdir()
            self._program.parent.mkdir(exist_ok=True)
            self._program.write_text(_ABSENT)
            self._program.chmod(0o755)

    @property
    def is_full(self) -> bool:
        return len(self._names) >= limits.ABSENT_PROGRAMS

    def equip(self, order: Spawn) -> Spawn:
        if _OF_A_CI_JOB not in order.env:
            return order
        return order.model_copy(update={"env": order.env | {"PATH": f"{order.env.get('PATH')}:{ABSENT_FOLDER}"}})

    def notice(self, what: Sensed) -> None:
        match what:
            case Exec(ok=False):
                self._add(posixpath.basename(what.process.program))
            case Exec(argv=(first, *arguments)):
                program = posixpath.basename(first)
                for text in arguments if runs_inline_script(program, arguments) else ():
                    self._add_commands(text)
                self._add_from(what.process.program, is_shell=program in SHELLS)
            case FileAccess(mode="read", ok=True) if what.path.endswith(_SOURCES):
                self._add_from(what.path, is_shell=what.path.endswith("sh"))

    def _add_from(self, path: str, *, is_shell: bool) -> None:
        if path in self._read or not path.startswith(("/home/", "/tmp/")):
            return
        self._read.add(path)
        with contextlib.suppress(OSError, ValueError):
            text = _content(self._root, path).decode(errors="replace")
            if is_shell or SHEBANG.match(text):
                self._add_commands(text)
            for name in _LOOKED_FOR.findall(text):
                self._add(name)

    def _add_commands(self, text: str) -> None:
        for program, *_ in simple_commands(text):
            self._add(program)

    def _add(self, name: str) -> None:
        if name in self._names or name in _RUNNERS or self.is_full or not _NAME.fullmatch(name):
            return
        self._names.add(name)
        if not any(os.path.lexists(f"{folder}/{name}") for folder in ("/usr/bin", "/usr/sbin", self._local / "bin")):
            with contextlib.suppress(FileExistsError):
                os.link(self._program, self._folder / name)


def _content(root: Path, path: str) -> bytes:
    """No link is followed, since here it would lead out of the chamber."""
    with contextlib.ExitStack() as opened:
        opened.callback(os.close, place := os.open(root, os.O_RDONLY))
        for step in posixpath.normpath(path).strip("/").split("/"):
            opened.callback(os.close, place := os.open(step, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=place))
        return os.read(place, limits.TEXT_BYTES) if stat.S_ISREG(os.fstat(place).st_mode) else b""
