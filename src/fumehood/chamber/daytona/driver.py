"""The Daytona driver: a chamber in a rented microVM. The modules that need the SDK are imported late."""

import os
import threading

from fumehood.chamber.driver import Check, Link, first_failure, works
from fumehood.chamber.image import recipe
from fumehood.chamber.profile import PROFILE
from fumehood.host.extras import has_extra, how_to_install
from fumehood.host.programs import Host
from fumehood.model.errors import ChamberError

KEY_VARIABLE = "DAYTONA_API_KEY"
_UNSHARE = ("unshare", "--net", "--pid", "--ipc", "--uts", "--mount-proc", "--fork", "--kill-child")


class Daytona:
    name = "daytona"
    remote = True

    def __init__(self, _host: Host) -> None:
        self._key = os.environ.get(KEY_VARIABLE, "").strip()

    def probe(self) -> list[Check]:
        checks = self._prerequisites()
        if first_failure(checks):
            return checks
        from fumehood.chamber.daytona.box import RefusedError, ask

        try:
            ask(self._key, lambda client: client.current_api_key())
        except RefusedError as refusal:
            return [*checks, Check(name="Daytona", ok=False, detail=refusal.detail, remedy=refusal.remedy)]
        return [*checks, Check(name="Daytona", ok=True, detail="accepts the key")]

    def prepare(self, cancel: threading.Event | None = None) -> None:
        if not works(self):
            return
        from fumehood.chamber.daytona.box import ask, ready_image

        ask(self._key, ready_image, cancel)

    def start(self, seconds: float) -> Link:
        if failed := first_failure(self._prerequisites()):
            raise ChamberError(f"{failed.detail}; {failed.remedy}")
        from fumehood.chamber.daytona.link import RemoteLink

        seconds = max(seconds, 1)  # To Daytona, no time at all means no limit.
        return RemoteLink(self._key, box_command(seconds), seconds)

    def _prerequisites(self) -> list[Check]:
        sdk = Check(name="Daytona SDK", ok=True, detail="installed")
        if not has_extra("daytona"):
            remedy = how_to_install("daytona")
            sdk = Check(name=sdk.name, ok=False, detail="the Daytona SDK 2 is not installed", remedy=remedy)
        key = Check(name="Daytona key", ok=True, detail=f"{KEY_VARIABLE} is set")
        if not self._key:
            remedy = "set it to a key from Daytona's dashboard"
            key = Check(name=key.name, ok=False, detail=f"{KEY_VARIABLE} is not set", remedy=remedy)
        return [sdk, key]


def box_command(seconds: float) -> list[str]:
    """Gives the supervisor, inside a box, the surroundings that an engine gives it in a container.

    Daytona's agent runs in the box too, and starts any program as root. The artifact must not find its port, its
    process or its files; nor may the sink, which takes over every route, cut it off.
    """
    limits = PROFILE.limits
    room = f"size={limits.disk_bytes},nr_inodes={limits.disk_files}"
    mounts = dict.fromkeys(("/run", "/etc", "/usr/local"), "size=32m") | dict.fromkeys(recipe.DISKS, room)
    mount = "mount --no-mtab --mkdir --types tmpfs --options nosuid,nodev,mode=755"
    kept = ",".join(f"+{name.lower()}" for name in recipe.CAPABILITIES)
    script = (
        "hostname localhost",
        f"ulimit -n {limits.open_files}",
        *(f"{mount},{size} tmpfs {place}" for place, size in mounts.items()),
        "mount --no-mtab --options remount,bind,ro /",
        f'exec setpriv --no-new-privs --inh-caps=-all --bounding-set=-all,{kept} "$@"',
    )
    return [*_UNSHARE, "sh", "-ec", "\n".join(script), "sh", *recipe.supervisor_command(seconds)]
