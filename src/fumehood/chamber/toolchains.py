"""Finds the interpreters and installers that a local chamber borrows from the host."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from uv import find_uv_bin

from fumehood.host.programs import Host

_SYSTEM_PYTHON = Path("/usr/bin/python3")


@dataclass
class Toolchains:
    python: tuple[int, int, int] = (0, 0, 0)
    node: str | None = None
    shares: list[dict[str, str]] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    programs: dict[str, str] = field(default_factory=dict)
    library_path: str = ""

    def share_folder(self, source: Path, target: str) -> None:
        if source.is_dir():
            self.shares.append({"source": str(source), "target": target})

    def share_program(self, source: Path, target: str, *names: str) -> None:
        """Only the program itself: what lies beside it, in a home folder, is none of the artifact's business."""
        self.shares.append({"source": str(source.parent), "only": source.name, "target": target})
        self.programs |= dict.fromkeys(names, target)


def _is_visible(path: Path) -> bool:
    return path.is_relative_to("/usr") and not path.is_relative_to("/usr/local")


def find_toolchains(host: Host) -> Toolchains:
    found = Toolchains()
    found.share_program(Path(find_uv_bin()).resolve(), "/opt/uv/uv", "uv")
    _add_python(found, host)
    _add_node(found, host)
    return found


def _add_python(found: Toolchains, host: Host) -> None:
    """The system's Python, unless Fumehood itself runs on a newer one."""
    own = sys.version_info[:3]
    system = re.findall(r"\d+", host.output([str(_SYSTEM_PYTHON), "-I", "-V"]) or "")
    if len(system) >= 3 and (int(system[0]), int(system[1])) >= own[:2]:
        found.python = (int(system[0]), int(system[1]), int(system[2]))
        found.programs["python"] = str(_SYSTEM_PYTHON)
        return
    found.python = own
    prefix, name = Path(sys.base_prefix).resolve(), f"python{own[0]}.{own[1]}"
    if _is_visible(prefix):
        found.programs |= dict.fromkeys(("python", "python3"), str(prefix / "bin" / name))
        return
    found.share_program((prefix / "bin" / name).resolve(), f"/opt/python/bin/{name}", "python", "python3", name)
    found.share_folder(prefix / "lib", "/opt/python/lib")
    found.share_folder(prefix / "include", "/opt/python/include")
    found.hidden += [f"/opt/python/{path.relative_to(prefix)}" for path in prefix.glob("lib/python*/*-packages")]
    found.library_path = "/opt/python/lib"


def _add_node(found: Toolchains, host: Host) -> None:
    if not (node := host.node) or not (version := host.output([str(node), "--version"])):
        return
    found.node = version.strip().removeprefix("v")
    if not _is_visible(node):
        found.share_program(node, "/opt/node/bin/node", "node")
        found.share_folder(node.parent.parent / "include/node", "/opt/node/include/node")
    if (npm := host.npm) and not _is_visible(npm):
        found.share_folder(npm.parent.parent, "/opt/node/lib/node_modules/npm")
        for name in ("npm", "npx"):
            found.programs[name] = f"/opt/node/lib/node_modules/npm/bin/{name}-cli.js"
    elif npm and os.path.realpath("/usr/bin/npm") != str(npm):
        found.programs["npm"] = str(npm)
