"""Imports every module of the host's side, to which only what Windows also has is visible. Prints their names."""

import builtins
import importlib
import importlib.util
import re
import sys
import types
from pathlib import Path
from unittest.mock import MagicMock

IN_THE_CHAMBER = ("supervisor/", "exercise/wasi/inside.py", "exercise/mcp/bridge.py", "intake/parts/programs/clients/")
UNIX_MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "pyroute2", "readline", "resource", "syslog", "termios", "tty"}
UNIX_NAMES = {
    "os": r"fork\w*|killpg|[gs]et(e|re|res)?[ug]id|[gs]et(sid|pgid|pgrp|groups)|sched_\w+|[lf]?chown|chroot|uname|nice"
    r"|mkfifo|sysconf|confstr|f?statvfs|p(read|write)v?|pipe2|wait[34]?|waitid|pidfd_open|memfd_create|getloadavg"
    r"|register_at_fork|O_(NOFOLLOW|NONBLOCK|DIRECTORY|CLOEXEC|PATH|TMPFILE)|WNOHANG",
    "signal": r"SIG(?!INT|TERM|ABRT|FPE|ILL|SEGV|_DFL|_IGN)\w+|alarm|pause|setitimer|pthread_\w+|sigwait\w*",
    "socket": r"AF_(UNIX|PACKET|NETLINK)|(send|recv)_fds|SCM_\w+|SO_PEERCRED",
    "select": r"e?poll|E?POLL\w+|PIPE_BUF",
    "time": r"clock_\w+|CLOCK_\w+|tzset",
}
real_import = builtins.__import__


def reduced(name):
    module = types.ModuleType(name)
    members = vars(real_import(name)).items()
    vars(module).update((key, one) for key, one in members if not re.fullmatch(UNIX_NAMES[name], key))
    return module


def restricted_import(name, importer=None, *rest, **more):
    if (importer or {}).get("__name__", "").partition(".")[0] == "fumehood":
        if name.partition(".")[0] in UNIX_MODULES:
            raise ModuleNotFoundError(f"Windows has no {name}")
        if name in UNIX_NAMES:
            return reduced(name)
        if name.partition(".")[0] in ("openai", "daytona"):  # Each takes seconds to import.
            return MagicMock()
    return real_import(name, importer, *rest, **more)


builtins.__import__ = restricted_import
package = Path(importlib.util.find_spec("fumehood").origin).parent
for path in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
    if not path.startswith(IN_THE_CHAMBER) and not path.endswith("__main__.py"):
        importlib.import_module(f"fumehood/{path[:-3]}".removesuffix("/__init__").replace("/", "."))
print(*(name for name in sys.modules if name.startswith("fumehood")))
