"""What the standard library lacks of Linux: a few kernel calls, and the system's libseccomp."""

import ctypes
import errno
import os
import resource
import socket
from functools import cache

from fumehood.model.profile import Profile

CLONE_NEWNS = 0x00020000
CLONE_NEWUSER = 0x10000000
CLONE_NEWPID = 0x20000000
CLONE_NEWNET = 0x40000000
CLONE_UNTRACED = 0x00800000

MS_RDONLY = 0x1
MS_NOSUID = 0x2
MS_NODEV = 0x4
MS_NOEXEC = 0x8
MS_BIND = 0x1000
MS_REC = 0x4000
MS_PRIVATE = 0x40000
MNT_DETACH = 0x2

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4

_libc = ctypes.CDLL(None, use_errno=True)

_ALLOW = 0x7FFF0000
_ERRNO = 0x00050000
_EQUAL, _AT_LEAST, _MASKED_EQUAL = 4, 5, 7
_ACTION_FOR_OTHER_ABIS = 2
_NEW_LISTENER = 1 << 3


def _check(result: int, what: str) -> None:
    if result != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{what}: {os.strerror(number)}")


def unshare(flags: int) -> None:
    _check(_libc.unshare(flags), "unshare")


def setns(namespace: int) -> None:
    _check(_libc.setns(namespace, 0), "setns")


def prctl(option: int, value: int) -> None:
    _check(_libc.prctl(option, ctypes.c_ulong(value), 0, 0, 0), "prctl")


def limit(which: int, value: int) -> None:
    """For good, and never higher than it is."""
    ceiling = resource.getrlimit(which)[1]
    allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(which, (allowed, allowed))


def mount(kind: str, target: str, flags: int = 0, options: str = "") -> None:
    name = kind.encode()
    result = _libc.mount(name, os.fsencode(target), name, ctypes.c_ulong(flags), os.fsencode(options))
    _check(result, f"mount {kind}")


def bind(source: str, target: str) -> None:
    _check(_libc.mount(os.fsencode(source), os.fsencode(target), None, ctypes.c_ulong(MS_BIND), None), "bind mount")


def unmount(target: str) -> None:
    _check(_libc.umount2(os.fsencode(target), MNT_DETACH), "unmount")


class _Comparison(ctypes.Structure):
    _fields_ = (("argument", ctypes.c_uint), ("test", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64))


@cache
def _libseccomp() -> ctypes.CDLL:
    return ctypes.CDLL("libseccomp.so.2")


def syscall_number(name: str) -> int:
    """On this machine's ABI; -1 if libseccomp has never heard of it."""
    return int(_libseccomp().seccomp_syscall_resolve_name(name.encode()))


def compile_filter(profile: Profile) -> bytes:
    """The profile's syscall filter."""
    library = _libseccomp()
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_ALLOW))

    def check(result: int) -> None:
        if result < 0:
            raise OSError(-result, f"libseccomp: {os.strerror(-result)}")

    def refuse(name: str, error: int, *when: _Comparison) -> None:
        number = syscall_number(name)
        if number != -1:
            tests = (_Comparison * len(when))(*when)
            check(library.seccomp_rule_add_array(context, _ERRNO | error, number, len(when), tests))

    check(library.seccomp_attr_set(context, _ACTION_FOR_OTHER_ABIS, _ERRNO | errno.ENOSYS))
    for name in profile.denied_syscalls:
        refuse(name, errno.EPERM)
    for name in profile.absent_syscalls:
        refuse(name, errno.ENOSYS)
    for flag in (CLONE_NEWUSER, CLONE_UNTRACED):
        refuse("clone", errno.EPERM, _Comparison(0, _MASKED_EQUAL, flag, flag))
    # A filter with a listener outranks the tracer's, and could let calls through unseen.
    refuse("seccomp", errno.EPERM, _Comparison(1, _MASKED_EQUAL, _NEW_LISTENER, _NEW_LISTENER))
    allowed = {int(getattr(socket, name)) for name in profile.socket_families}
    for family in set(range(max(allowed))) - allowed:
        refuse("socket", errno.EAFNOSUPPORT, _Comparison(0, _EQUAL, family, 0))
    refuse("socket", errno.EAFNOSUPPORT, _Comparison(0, _AT_LEAST, max(allowed) + 1, 0))

    with open(os.memfd_create("filter"), "rb") as program:
        check(library.seccomp_export_bpf(context, program.fileno()))
        library.seccomp_release(context)
        program.seek(0)
        return program.read()
