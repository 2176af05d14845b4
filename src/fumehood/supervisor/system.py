"""The machine that the artifact sees: its /etc, its programs, and the bubblewrap arguments that assemble them."""

import glob
import os
import secrets
from pathlib import Path

from fumehood.model.base import Frozen
from fumehood.model.messages import TRUST_BUNDLE, Open
from fumehood.supervisor import disk, network
from fumehood.supervisor.stand_ins import stand_ins

_UID = "1000"
_PUBLIC_ROOTS = "/usr/share/ca-certificates/mozilla/*.crt"
# They are there only for show, and the full set costs a client 40 ms for each TLS context.
_EVERY_NTH_ROOT = 12


class Share(Frozen):
    """A host folder, or one file of it, that belongs to an interpreter or an installer."""

    source: str
    target: str
    only: str = ""


class Toolchains(Frozen):
    shares: tuple[Share, ...]
    hidden: tuple[str, ...]
    programs: dict[str, str]
    """Names to put on the PATH, and the paths in the chamber that they stand for."""
    library_path: str = ""


def furnish(order: Open, toolchains: Toolchains, merged: Path, authority: bytes) -> list[str]:
    """Write the chamber's own system files, and return the arguments that mount everything."""
    arguments = ["--uid", _UID, "--gid", _UID]
    etc, programs = disk.STAGE / "etc", disk.STAGE / "local/bin"
    _write_etc(etc, order, authority)
    arguments += ["--ro-bind", str(etc), "/etc"]
    for pattern in order.profile.system_paths:
        for path in sorted(glob.glob(pattern)):
            arguments += _system_path(path, etc)
    for path in order.profile.hidden_paths:
        if os.path.isdir(path) and not os.path.islink(path):
            arguments += ["--tmpfs", path, "--remount-ro", path]

    programs.mkdir(parents=True)
    for name, path in toolchains.programs.items():
        (programs / name).symlink_to(path)
    for name, script in stand_ins().items():
        (programs / name).write_text(script)
        (programs / name).chmod(0o755)
    arguments += ["--ro-bind", str(programs.parent), "/usr/local"]
    for number, share in enumerate(toolchains.shares):
        arguments += ["--ro-bind", str(disk.mirror(share.source, f"t{number}") / share.only), share.target]
    for path in toolchains.hidden:
        arguments += ["--tmpfs", path, "--remount-ro", path]
    if toolchains.library_path:
        arguments += ["--setenv", "LD_LIBRARY_PATH", toolchains.library_path]

    arguments += ["--proc", "/proc", "--dev", "/dev"]
    for folder in disk.WRITABLE:
        arguments += ["--bind", str(merged / folder), f"/{folder}"]
    return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/"]


def name_machine(hostname: str) -> None:
    (disk.STAGE / "etc/hostname").write_text(f"{hostname}\n")
    hosts = f"127.0.0.1\tlocalhost\n127.0.1.1\t{hostname}\n::1\tlocalhost ip6-localhost ip6-loopback\n"
    (disk.STAGE / "etc/hosts").write_text(hosts)


def _system_path(path: str, etc: Path) -> list[str]:
    if not path.startswith("/etc/"):
        return ["--symlink", os.readlink(path), path] if os.path.islink(path) else ["--ro-bind", path, path]
    if not os.path.exists(path):
        return []
    place = etc / os.path.relpath(path, "/etc")
    if os.path.isfile(path):  # Copied, because every mount adds to every spawn.
        place.write_bytes(Path(path).read_bytes())
        return []
    place.mkdir()
    return ["--ro-bind", path, path]


def _write_etc(etc: Path, order: Open, authority: bytes) -> None:
    user = order.user
    files = {
        "passwd": "root:x:0:0:root:/root:/bin/bash\n"
        "daemon:x:1:1:daemon:/usr/sbin:/usr/sbin/nologin\n"
        "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n"
        f"{user}:x:{_UID}:{_UID}:{order.full_name},,,:/home/{user}:/bin/bash\n",
        "group": f"root:x:0:\nsudo:x:27:{user}\nnogroup:x:65534:\n{user}:x:{_UID}:\n",
        "resolv.conf": f"nameserver {network.RESOLVER}\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\nservices: files\nprotocols: files\n",
        "machine-id": f"{secrets.token_hex(16)}\n",
        "timezone": "Etc/UTC\n",
    }
    (etc / "ssl/certs").mkdir(parents=True)
    (etc / "pki/tls/certs").mkdir(parents=True)
    (etc / "cron.d").mkdir()
    for name, text in files.items():
        (etc / name).write_text(text)
    roots = [Path(path).read_bytes() for path in sorted(glob.glob(_PUBLIC_ROOTS))[::_EVERY_NTH_ROOT]]
    roots.insert(secrets.randbelow(len(roots) + 1), authority)
    (etc / TRUST_BUNDLE.removeprefix("/etc/")).write_bytes(b"".join(roots))
    for alias in ("ssl/cert.pem", "pki/tls/cert.pem", "pki/tls/certs/ca-bundle.crt"):
        (etc / alias).symlink_to(TRUST_BUNDLE)
    (etc / "localtime").symlink_to("/usr/share/zoneinfo/Etc/UTC")
