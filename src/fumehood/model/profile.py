"""The shape of the containment profile. Its one value is in chamber/profile.py."""

from fumehood.model.base import Frozen

WRITABLE = ("home", "tmp", "var/tmp", "var/spool", "run/user", "dev/shm")
"""The folders in which a program may write, from the root."""


class Limits(Frozen):
    memory_bytes: int
    tasks: int
    disk_bytes: int
    disk_files: int
    open_files: int
    connections: int
    output_bytes: int
    """Standard output of one process. Standard error is only ever cut short."""
    traffic_bytes: int
    events: int
    """For each sensor, in one chamber."""
    file_excerpt_bytes: int


class Profile(Frozen):
    limits: Limits
    denied_syscalls: tuple[str, ...]
    absent_syscalls: tuple[str, ...]
    """Refused as if the kernel lacked them, so that runtimes fall back to calls that can be watched and limited."""
    socket_families: tuple[str, ...]
    system_paths: tuple[str, ...]
    """The host paths that are visible, read-only."""
    hidden_paths: tuple[str, ...]
    """Inside those, the ones that hold a site's own files and are shown empty."""
