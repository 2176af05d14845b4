"""The one containment profile. No option, artifact or request can change it."""

import textwrap

from fumehood.model import limits
from fumehood.model.profile import Limits, Profile

PROFILE = Profile(
    limits=Limits(
        memory_bytes=limits.MEMORY_BYTES,
        tasks=limits.TASKS,
        disk_bytes=limits.DISK_BYTES,
        disk_files=limits.DISK_FILES,
        open_files=limits.OPEN_FILES,
        connections=limits.CONNECTIONS,
        output_bytes=limits.OUTPUT_BYTES,
        traffic_bytes=limits.EVENTS_BYTES,
        events=limits.EVENTS,
        file_excerpt_bytes=limits.DIFF_EXCERPT_BYTES,
    ),
    denied_syscalls=(
        *("ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd", "kcmp"),
        *("unshare", "setns", "mount", "umount2", "pivot_root", "chroot", "mount_setattr"),
        *("move_mount", "open_tree", "fsopen", "fsconfig", "fsmount", "fspick"),
        *("open_by_handle_at", "name_to_handle_at", "fanotify_init", "uselib"),
        *("bpf", "perf_event_open", "userfaultfd", "keyctl", "add_key", "request_key", "syslog", "modify_ldt"),
        *("init_module", "finit_module", "delete_module", "kexec_load", "kexec_file_load"),
        *("reboot", "swapon", "swapoff", "acct", "quotactl", "iopl", "ioperm"),
    ),
    absent_syscalls=(
        # These would hide work from the tracer, or their flags from the filter.
        *("io_uring_setup", "io_uring_enter", "io_uring_register", "clone3", "openat2"),
        # These would hold memory that belongs to no process.
        *("memfd_create", "memfd_secret", "shmget", "msgget", "mq_open"),
    ),
    socket_families=("AF_UNIX", "AF_INET", "AF_INET6", "AF_NETLINK"),
    system_paths=(
        *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
        *("/etc/alternatives", "/etc/ld.so.cache", "/etc/os-release", "/etc/debian_version", "/etc/fonts"),
        *("/etc/protocols", "/etc/services", "/etc/mime.types", "/sys/devices/system/cpu"),
    ),
    hidden_paths=("/usr/etc", "/usr/src"),
)

GUARANTEES = (
    "Its own mount, process, network, IPC and host-name namespaces, and no way to make more.",
    "A user that is not the host's root, with no capabilities and no new privileges.",
    "A read-only system. No host home folder, variable, socket or cache is inside; /usr/local is replaced.",
    "No route out: every address leads to the sink, which forwards nothing.",
    "Sensors that it cannot signal, trace or write to: in other namespaces, or another user's.",
    "Files that live in memory. It ends when Fumehood ends, however that happens, and leaves nothing behind.",
)

NOT_DEFENDED = (
    "A flaw in the kernel: the chamber shares the host's, unless it is gVisor or a remote machine.",
    "Detection: an artifact that looks for a chamber can tell, and may then behave.",
    "Whatever did not run: behaviour that waits for an input, a date or a machine that was not tried.",
    "Secrets written into the artifact's own source code or git history, or kept under the host's /usr.",
    "Reading the borrowed Python's own library folder, which can reveal where on the host it is installed.",
    "Side channels, and full use of the processor until the time limit.",
    "Brief overshoot: memory and processes are checked 20 times a second, and kernel buffers are not counted.",
)


def profile_as_text() -> str:
    most = PROFILE.limits
    sections = {
        "Every chamber has": GUARANTEES,
        "Limits, which need no cgroups": (
            f"memory: {most.memory_bytes >> 20} MiB",
            f"processes and threads: {most.tasks}",
            f"disk: {most.disk_bytes >> 20} MiB in {most.disk_files} files",
            f"output: {most.output_bytes >> 20} MiB from each process; standard error is cut to its start and end",
            f"evidence: {most.events} events and {most.traffic_bytes >> 20} MiB of each kind",
            "time: --timeout, for the whole scan",
        ),
        "The seccomp filter": (
            f"denies {', '.join(PROFILE.denied_syscalls)}",
            f"hides {', '.join(PROFILE.absent_syscalls)}",
            f"allows sockets of {', '.join(PROFILE.socket_families)} only, and only the machine's native ABI",
        ),
        "Visible from the host under bubblewrap, read-only": (
            f"{', '.join(PROFILE.system_paths)} (but not {', '.join(PROFILE.hidden_paths)})",
            "uv, and Python, node and npm where they lie elsewhere",
        ),
        "It does not defend against": NOT_DEFENDED,
    }
    bullet = textwrap.TextWrapper(width=100, initial_indent="  - ", subsequent_indent="    ")
    return "\n\n".join("\n".join([f"{title}:", *map(bullet.fill, lines)]) for title, lines in sections.items())
