"""Gives the supervisor, inside a box, the surroundings that an engine gives it in a container.

Daytona's agent runs in the box too, and starts any program as root. The artifact must not find its port, its process
or its files; nor may the sink, which takes over every route, cut it off.
"""

from fumehood.chamber.image import recipe
from fumehood.chamber.profile import PROFILE

_UNSHARE = ("unshare", "--net", "--pid", "--ipc", "--uts", "--mount-proc", "--fork", "--kill-child")


def box_command(seconds: float) -> list[str]:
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
