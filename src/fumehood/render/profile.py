"""The containment profile, for a person."""

import textwrap
from collections.abc import Sequence

from fumehood.model.profile import Profile


def render_profile(profile: Profile, guarantees: Sequence[str], not_defended: Sequence[str]) -> str:
    limits = profile.limits
    sections = {
        "Every chamber has": guarantees,
        "Limits, which need no cgroups": (
            f"memory: {limits.memory_bytes >> 20} MiB",
            f"processes and threads: {limits.tasks}",
            f"disk: {limits.disk_bytes >> 20} MiB in {limits.disk_files} files",
            f"output: {limits.output_bytes >> 20} MiB from each process; standard error is cut to its start and end",
            f"evidence: {limits.events} events and {limits.traffic_bytes >> 20} MiB of each kind",
            "time: --timeout, for the whole scan",
        ),
        "The seccomp filter": (
            f"denies {', '.join(profile.denied_syscalls)}",
            f"hides {', '.join(profile.absent_syscalls)}",
            f"allows sockets of {', '.join(profile.socket_families)} only, and only the machine's native ABI",
        ),
        "Visible from the host under bubblewrap, read-only": (
            f"{', '.join(profile.system_paths)} (but not {', '.join(profile.hidden_paths)})",
            "uv, and Python, node and npm where they lie elsewhere",
        ),
        "It does not defend against": not_defended,
    }
    bullet = textwrap.TextWrapper(width=100, initial_indent="  - ", subsequent_indent="    ")
    return "\n\n".join("\n".join([f"{title}:", *map(bullet.fill, lines)]) for title, lines in sections.items())
