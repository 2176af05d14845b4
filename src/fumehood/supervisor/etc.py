"""The /etc that the artifact sees: its user, its machine's name, the certificates that it trusts, and its clock."""

import glob
import secrets
import struct
from pathlib import Path

from fumehood.model.messages import CLOCK_PAGE, TRUST_BUNDLE, Clock, Open
from fumehood.supervisor import network
from fumehood.supervisor.backend import UID, USERS_GROUP

_PUBLIC_ROOTS = "/usr/share/ca-certificates/mozilla/*.crt"
# They are there only for show, and the full set costs a client 40 ms for each TLS context.
_EVERY_NTH_ROOT = 12

SLICE_SECONDS = 0.005
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
# Short leaps first, so that timers fire in their order. The many equal ones serve a loop that counts its turns.
LEAPS = (20, 2 * _MINUTE, 15 * _MINUTE, *[_HOUR] * 64, 2 * _DAY, 8 * _DAY, 32 * _DAY)
_MOST_LEAPT_SECONDS = 365 * _DAY  # With a later date on top, the sink's certificates must still be valid.
_CLOCK_LIBRARY = "/etc/timesync/libtimesync.so"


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


class MovedClock:
    """The time that programs see, through a library that each of them loads."""

    def __init__(self, etc: Path) -> None:
        self.hastened = False
        self._date = self._elapsed = 0.0
        self._page, self._library, self._preload = (
            etc / path.removeprefix("/etc/") for path in (CLOCK_PAGE, _CLOCK_LIBRARY, "/etc/ld.so.preload")
        )

    def set(self, clock: Clock | None) -> None:
        """No process may be running."""
        for path in (self._page, self._library, self._preload):
            path.unlink(missing_ok=True)
        self.hastened = bool(clock and clock.hastened)
        if clock:
            self._date, self._elapsed = clock.seconds_later, 0
            self._page.parent.mkdir(exist_ok=True)
            self._page.touch()
            self._library.write_bytes(clock.library)
            self._preload.write_text(f"{_CLOCK_LIBRARY}\n")
            self.leap(0)

    def leap(self, seconds: float) -> None:
        self._elapsed = min(self._elapsed + seconds, _MOST_LEAPT_SECONDS)
        amounts = (self._date, self._elapsed, SLICE_SECONDS * self.hastened)
        with self._page.open("r+b") as page:
            page.write(struct.pack("3q", *(int(amount * 1e9) for amount in amounts)))
