"""What the image is built from, and how its supervisor starts."""

import hashlib
import io
import os
import re
import tarfile
from functools import cache
from pathlib import Path

from fumehood.model.profile import WRITABLE

_HERE = Path(__file__).parent
_PACKAGE = _HERE.parent.parent
REPOSITORY = "fumehood-chamber"
# For the supervisor alone: to keep the user's files, start and end its programs, trace them, and be their network.
CAPABILITIES = (
    *("CHOWN", "DAC_OVERRIDE", "FOWNER", "SETUID", "SETGID", "SETPCAP", "KILL"),
    *("SYS_PTRACE", "NET_ADMIN", "NET_RAW"),
)
DISKS = (*(f"/{folder}" for folder in WRITABLE), "/root/run")
"""Each needs room for a whole disk. The last holds the snapshots."""


@cache
def _files() -> dict[str, bytes]:
    sources = (path for name in ("model", "syntax", "supervisor") for path in (_PACKAGE / name).rglob("*"))
    paths = {
        **{name: _HERE / name for name in ("Dockerfile", "requirements.txt")},
        "lib/__main__.py": _PACKAGE / "supervisor/boxed/boot.py",
        **{
            f"lib/fumehood/{path.relative_to(_PACKAGE).as_posix()}": path
            for path in sorted(sources)
            if path.suffix in (".py", ".c")
        },
    }
    # With an empty __init__.py, none of the host's side of the package is loaded.
    return {name: path.read_text("utf-8").encode() for name, path in paths.items()} | {"lib/fumehood/__init__.py": b""}


def build_context() -> dict[str, bytes]:
    files = dict(_files())
    if base := os.environ.get("FUMEHOOD_BASE_IMAGE", "").split():
        files["Dockerfile"] = re.sub(rb"(?m)^FROM .*", lambda _: f"FROM {base[0]}".encode(), files["Dockerfile"])
    return files


def build_archive() -> bytes:
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, data in sorted(build_context().items()):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def image_name() -> str:
    """It changes with anything that goes into the image."""
    return f"{REPOSITORY}:{hashlib.sha256(repr(sorted(build_context().items())).encode()).hexdigest()[:12]}"


def supervisor_command(seconds: float) -> list[str]:
    """To be run as root. Its input and output are the byte stream."""
    # An engine may set variables of the host, such as its proxy, and gVisor lets any process read another's.
    return ["/usr/bin/env", "-i", "/usr/bin/python3", "-I", "/root/lib", f"{seconds:.0f}"]
