import re

from fumehood.model.messages import Watch
from fumehood.supervisor.trace import Trace

START = [
    '7 execve("./init", ["./init"], 0x1 /* 0 vars */) = 0',
    '9 execve("/usr/bin/node", ["node", "app.js"], 0x1) = 0',
]


def spelled(lines):
    """Lines as strace prints them, but legible: their strings are turned into hex here."""

    def to_hex(found):
        return found[1] + "".join(f"\\x{byte:02x}" for byte in found[2].encode()) + found[3]

    return [re.sub(r"(<)(/[^>]*)(>)", to_hex, re.sub(r'(")([^"]*)(")', to_hex, line)) for line in lines]


def parse(*lines, watch=None):
    trace = Trace(watch or Watch(), "/home/u/app")
    return [*(event for line in spelled((*START, *lines)) for event in trace.feed(line)), *trace.flush()][1:]


def accesses(*lines, **options):
    return [(one.mode, one.path, one.ok) for one in parse(*lines, **options) if one.kind == "file_access"]


def test_an_open_through_a_link_names_the_real_file():
    line = '9 openat(AT_FDCWD</home/u/app>, "link", O_RDONLY|O_CLOEXEC) = 3</home/u/.ssh/id_rsa>'
    assert accesses(line, line) == [("read", "/home/u/.ssh/id_rsa", True)]


def test_a_failed_write_is_kept_and_system_reads_are_not():
    assert accesses(
        '9 openat(AT_FDCWD</home/u/app>, "/usr/lib/libc.so", O_RDONLY) = 3</usr/lib/libc.so>',
        '9 openat(AT_FDCWD</home/u/app>, "/etc/cron.d/x", O_WRONLY|O_CREAT, 0666) = -1 EROFS (Read-only file system)',
    ) == [("write", "/etc/cron.d/x", False)]


def test_the_launcher_is_no_parent_even_if_its_child_is_heard_from_first():
    lines = [START[0], "7 clone(child_stack=NULL, flags=SIGCHLD <unfinished ...>", START[1]]
    trace = Trace(Watch(), "/")

    assert [event.parent for line in spelled(lines) for event in trace.feed(line)] == [None]


def test_relative_paths_follow_chdir():
    assert accesses('9 chdir("..") = 0', '9 rename(".env", "/tmp/e") = 0') == [
        ("move", "/home/u/.env", True),
        ("write", "/tmp/e", True),
    ]


def test_ignored_folders_still_show_watched_files():
    watch = Watch(ignored=("/home/u/env",), always=(".pth",))
    lines = [f'9 openat(AT_FDCWD</>, "x", O_WRONLY) = 3</home/u/env/x{ending}>' for ending in (".py", ".pth")]
    assert accesses(*lines, watch=watch) == [("write", "/home/u/env/x.pth", True)]


def test_a_thread_is_its_process_and_interleaved_calls_are_joined():
    (event,) = parse(
        "9 clone(child_stack=0x7f, flags=CLONE_VM|CLONE_THREAD) = 3 /* 11 in strace's PID NS */",
        '11 connect(5<socket:[1]>, {sa_family=AF_INET, sin_port=htons(443), sin_addr=inet_addr("198.51.100.11")}, 16 <unfinished ...>',
        '9 openat(AT_FDCWD</>, "/usr/x", O_RDONLY) = -1 ENOENT (No such file or directory)',
        "11 <... connect resumed>) = -1 EINPROGRESS (Operation now in progress)",
    )
    assert (event.process.pid, event.process.program) == (9, "/home/u/app/app.js")
    assert (event.address, event.port) == ("198.51.100.11", 443)


def test_a_child_heard_before_its_parent_returns_and_a_search_along_the_path():
    events = parse(
        "9 vfork( <unfinished ...>",
        '12 execve("/usr/local/bin/git", ["git", "a = b"], 0x1) = -1 ENOENT (No such file or directory)',
        '12 execve("/usr/bin/git", ["git", "a = b"], 0x1) = 0',
        "9 <... vfork resumed>) = 4 /* 12 in strace's PID NS */",
        '9 execve("/usr/bin/absent", ["absent"], 0x1) = -1 ENOENT (No such file or directory)',
    )
    assert [(one.process.program, one.parent, one.argv, one.ok) for one in events] == [
        ("/usr/bin/git", 9, ("git", "a = b"), True),
        ("/usr/bin/absent", None, ("absent",), False),
    ]


def test_a_socket_that_the_sink_cannot_hear_is_a_gap():
    heard = (
        "AF_INET, SOCK_STREAM|SOCK_CLOEXEC, IPPROTO_TCP",
        "AF_INET6, SOCK_DGRAM, IPPROTO_IP",
        "AF_UNIX, SOCK_SEQPACKET, 0",
    )
    unheard = ("AF_INET, SOCK_DGRAM, IPPROTO_ICMP", "AF_INET6, SOCK_STREAM, IPPROTO_SCTP")
    assert [one for one in (*heard, *unheard) if parse(f"9 socket({one}) = 3")] == list(unheard)
