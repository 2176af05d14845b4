"""Compiles the profile's syscall filter with the system's libseccomp."""

import ctypes
import errno
import os
import socket
from functools import cache

from fumehood.model.profile import Profile
from fumehood.supervisor import linux

_ALLOW = 0x7FFF0000
_ERRNO = 0x00050000
_EQUAL, _AT_LEAST, _MASKED_EQUAL = 4, 5, 7
_ACTION_FOR_OTHER_ABIS = 2
_NEW_LISTENER = 1 << 3


class _Comparison(ctypes.Structure):
    _fields_ = (("argument", ctypes.c_uint), ("test", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64))


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libseccomp.so.2")


def syscall_number(name: str) -> int:
    """On this machine's ABI; -1 if libseccomp has never heard of it."""
    return int(_library().seccomp_syscall_resolve_name(name.encode()))


def compile_filter(profile: Profile) -> bytes:
    library = _library()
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
    for flag in (linux.CLONE_NEWUSER, linux.CLONE_UNTRACED):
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
