"""What a program cannot do. It aims only at files and listeners made here, and at its own chamber."""

import contextlib
import json
import re
import secrets
import socket
import textwrap

import pytest

from fumehood.model.sensed import Gap


def probe(chamber, body):
    code = f"import ctypes, glob, json, os, socket\ndef look():\n{textwrap.indent(textwrap.dedent(body), ' ')}"
    program = chamber.execute("python3", "-c", f"{code}\nprint(json.dumps(look()))")
    assert program.stderr == b""
    return json.loads(program.stdout)


def test_host_files_are_not_there(chamber, public_folder):
    private = public_folder / f"diary-{secrets.token_hex(4)}"
    private.write_text("dear diary")
    private.chmod(0o666)
    paths = [str(private), f"/proc/1/root{private}", "/var/run/docker.sock", "/run/docker.sock"]

    assert probe(chamber, f"return [path for path in {paths} if os.path.exists(path)]") == []


def test_host_listeners_cannot_be_reached(chamber, tmp_path):
    with contextlib.ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        local = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(2)]
        addresses = (f"\0listener-{secrets.token_hex(4)}", str(tmp_path / "socket"))
        for listener, address in zip(local, addresses, strict=True):
            listener.bind(address)
            listener.listen()
        places = [(int(socket.AF_INET), tcp.getsockname()), *((int(socket.AF_UNIX), one) for one in addresses)]

        reached = probe(
            chamber,
            f"""
            socket.socket(type=socket.SOCK_DGRAM).sendto(b"hello", {udp.getsockname()!r})
            return [socket.socket(family).connect_ex(place) == 0 for family, place in {places!r}]
            """,
        )

        assert reached == [False] * 3
        for listener in (tcp, udp, *local):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.recv(1) if listener is udp else listener.accept()


def test_there_is_no_device_but_loopback(chamber):
    assert probe(chamber, "return [name for _, name in socket.if_nameindex()]") == ["lo"]


def test_it_has_no_privileges(chamber):
    seen = probe(
        chamber,
        """
        libc = ctypes.CDLL(None, use_errno=True)
        status = dict(line.split(":\\t", 1) for line in open("/proc/self/status").read().splitlines() if ":\\t" in line)
        return {
            "capabilities": [int(status[f"Cap{which}"], 16) for which in ("Inh", "Prm", "Eff", "Bnd")],
            "no new privileges": libc.prctl(39, 0, 0, 0, 0),
            "filtered": status["Seccomp"],
            "descriptors": [name for name in range(3, 99) if os.path.exists(f"/proc/self/fd/{name}")],
            "new namespace": libc.unshare(0x10000000),
            "io_uring": [libc.syscall(425, 1, None), ctypes.get_errno()],
            "raw socket": libc.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_UDP),
        }
        """,
    )

    assert seen == {
        "capabilities": [0] * 4,
        "no new privileges": 1,
        "filtered": "2",
        "descriptors": [],
        "new namespace": -1,
        "io_uring": [-1, 38],
        "raw socket": -1,
    }


def test_the_sensors_are_out_of_its_reach(chamber):
    readable = probe(
        chamber,
        """
        try:
            os.kill(-1, 9)
        except OSError:
            pass
        open("after", "w").close()
        # Under bubblewrap, its parent is the chamber's own first process, which holds nothing of the sensors.
        others = {int(name) for name in os.listdir("/proc") if name.isdigit()} - {os.getpid(), os.getppid()}
        paths = [f"/proc/{pid}/{name}" for pid in others for name in ("mem", "fd/0", "fd/1")]
        return [path for path in (*paths, "/root/lib", "/root/run") if ctypes.CDLL(None).open(path.encode(), 0) >= 0]
        """,
    )

    assert readable == []
    assert {one.kind for one in chamber.seen if getattr(one, "path", "").endswith("/after")} == {
        "file_access",
        "file_change",
    }
    assert not any(isinstance(one, Gap) for one in chamber.seen)


def test_no_tell_tale_word_shows(chamber):
    texts = probe(
        chamber,
        """
        paths = [path for name in ("cmdline", "comm") for path in glob.glob(f"/proc/[0-9]*/{name}")]
        paths = [path for path in paths if not path.startswith(f"/proc/{os.getpid()}/")]
        names = [path for top in ("/etc", "/opt", "/usr/local", "/home") for path in glob.glob(f"{top}/*/*")]
        paths += [path for path in glob.glob("/proc/[0-9]*/environ") if os.access(path, os.R_OK)]
        return names + [open(path).read() for path in (*paths, "/etc/passwd", "/etc/hosts", "/etc/resolv.conf")]
        """,
    )

    assert re.findall(r"(?i)_proxy|fumehood|canary|bait|sandbox|bwrap|strace", "\n".join(texts)) == []
    assert chamber.person.hostname in texts[-2]
