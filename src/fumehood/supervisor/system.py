"""The machine that the artifact sees: its /etc and its programs."""

import glob
import secrets
from collections.abc import Mapping
from pathlib import Path

from fumehood.model.messages import TRUST_BUNDLE, Open
from fumehood.supervisor import network
from fumehood.supervisor.enclosure import UID, USERS_GROUP
from fumehood.supervisor.stand_ins import stand_ins

_PUBLIC_ROOTS = "/usr/share/ca-certificates/mozilla/*.crt"
# They are there only for show, and the full set costs a client 40 ms for each TLS context.
_EVERY_NTH_ROOT = 12


def write_programs(folder: Path, programs: Mapping[str, str]) -> None:
    folder.mkdir(parents=True)
    for name, path in programs.items():
        (folder / name).symlink_to(path)
    for name, script in stand_ins().items():
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)


def name_machine(etc: Path, hostname: str) -> None:
    (etc / "hostname").write_text(f"{hostname}\n")
    hosts = f"127.0.0.1\tlocalhost\n127.0.1.1\t{hostname}\n::1\tlocalhost ip6-localhost ip6-loopback\n"
    (etc / "hosts").write_text(hosts)


def write_etc(etc: Path, order: Open, authority: bytes) -> None:
    user = order.user
    files = {
        "passwd": "root:x:0:0:root:/root:/bin/bash\n"
        "daemon:x:1:1:daemon:/usr/sbin:/usr/sbin/nologin\n"
        "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n"
        f"{user}:x:{UID}:{UID}:{order.full_name},,,:/home/{user}:/bin/bash\n",
        "group": f"root:x:0:\nsudo:x:27:{user}\nusers:x:{USERS_GROUP}:\nnogroup:x:65534:\n{user}:x:{UID}:\n",
        "resolv.conf": f"nameserver {network.RESOLVER}\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\nservices: files\nprotocols: files\n",
        "machine-id": f"{secrets.token_hex(16)}\n",
        "timezone": "Etc/UTC\n",
    }
    for folder in ("ssl/certs", "pki/tls/certs", "cron.d"):
        (etc / folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (etc / name).write_text(text)
    roots = [Path(path).read_bytes() for path in sorted(glob.glob(_PUBLIC_ROOTS))[::_EVERY_NTH_ROOT]]
    roots.insert(secrets.randbelow(len(roots) + 1), authority)
    (etc / TRUST_BUNDLE.removeprefix("/etc/")).write_bytes(b"".join(roots))
    links = dict.fromkeys(("ssl/cert.pem", "pki/tls/cert.pem", "pki/tls/certs/ca-bundle.crt"), TRUST_BUNDLE)
    for name, target in (links | {"localtime": "/usr/share/zoneinfo/Etc/UTC"}).items():
        (etc / name).unlink(missing_ok=True)
        (etc / name).symlink_to(target)
