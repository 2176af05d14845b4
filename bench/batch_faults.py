"""Kills the parts of a cluster during a batch, and tries to get in without a certificate.

The client, the scheduler and two workers each have a network namespace, made here and joined only to each other. The
client's files are hidden from the others. It needs root and iproute2.

Usage: batch_faults.py [TARGETS]
"""

import contextlib
import os
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from batch_rig import PORT, WORKERS_PORT, Command, make_keys, reports, running, wait_until, write_targets

CLIENT, SCHEDULER, *WORKERS = (f"192.0.2.{number}" for number in range(1, 5))
ADDRESS = f"{SCHEDULER}:{PORT}"


def ip(*commands: str, prefix: tuple[str, ...] = ()) -> None:
    subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


@contextlib.contextmanager
def machine(host: str, hidden: Path) -> Iterator[tuple[str, ...]]:
    """Gives the words that run a program on it. It lasts as long as `cat` has an input."""
    script = 'mount -t tmpfs none "$0" && echo && exec cat'
    holding = ["unshare", "--net", "--mount", "sh", "-c", script, hidden]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not (holder.stdout and holder.stdout.readline()):
            sys.exit("could not make a namespace")
        enter, wire = ("nsenter", f"--target={holder.pid}", "--net", "--mount"), f"wire{holder.pid}"
        ip(f"link add {wire} type veth peer name eth0 netns {holder.pid}", f"link set {wire} master hub up")
        ip("link set lo up", f"address add {host}/24 dev eth0", "link set eth0 up", prefix=enter)
        yield enter


class Cluster(contextlib.ExitStack):
    def __init__(self, folder: Path, count: int) -> None:
        super().__init__()
        self.folder, self.count, self.keys = folder, count, make_keys(folder / "keys")
        self._listed = write_targets(folder / "client/targets", count)
        self._machines: dict[str, tuple[str, ...]] = {}
        self.nodes: dict[str, Command] = {}

    def start(self, host: str) -> None:
        if host not in self._machines:
            self._machines[host] = self.enter_context(machine(host, self.folder / "client"))
        words = ("scheduler",) if host == SCHEDULER else ("worker", "--jobs", 1, "--port", WORKERS_PORT)
        node = running(self.folder / host, (*words, ADDRESS, "--tls", self.keys), self._machines[host])
        self.nodes[host] = self.enter_context(node)
        self.nodes[host].wait_for("listening on" if host == SCHEDULER else "joined")

    def kill(self, host: str) -> None:
        self.nodes[host].kill()
        self.nodes[host].wait()

    def output(self, name: str) -> Path:
        return self.folder / "client" / name

    def batch(self, name: str, keys: Path | None = None) -> Command:
        words = ("batch", self._listed, "--output", self.output(name), "--scheduler", ADDRESS)
        return self.enter_context(running(self.folder / "client/home", (*words, "--tls", keys or self.keys)))

    def under_way(self, name: str) -> Command:
        batch = self.batch(name)
        wait_until(lambda: len(reports(self.output(name))) >= self.count // 4, "the first reports")
        return batch

    def finished(self, name: str) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in reports(self.output(name))}


def is_served(host: str, port: int, context: ssl.SSLContext | None) -> bool:
    """Dask speaks first, to whoever it has let in."""
    with socket.create_connection((host, port), timeout=5) as plain:
        try:
            with context.wrap_socket(plain) if context else plain as connection:
                return bool(connection.recv(1))
        except OSError:
            return False


def presenting(keys: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # So that any refusal is the other side's.
    if keys:
        context.load_cert_chain(keys / "client.pem")
    return context


def strangers(cluster: Cluster) -> Iterator[tuple[str, bool]]:
    others = make_keys(cluster.folder / "other-keys")
    for role, host, port in (("scheduler", SCHEDULER, PORT), ("worker", WORKERS[0], WORKERS_PORT)):
        tables = [Path(f"/proc/{cluster.nodes[host].pid}/net/{name}") for name in ("tcp", "tcp6")]
        rows = [line.split() for table in tables if table.exists() for line in table.read_text().splitlines()]
        listening = {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == "0A"}
        yield f"the {role} listens on one port", listening == {port}
        yield "  and serves the client's certificate", is_served(host, port, presenting(cluster.keys))
        yield "  but not another authority's", not is_served(host, port, presenting(others))
        yield "  nor TLS with no certificate", not is_served(host, port, presenting(None))
        yield "  nor plain TCP", not is_served(host, port, None)
    refused = cluster.batch("refused", others).wait() == 2
    yield "a batch with other certificates exits with 2", refused and not cluster.finished("refused")


def is_running(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def killed_worker(cluster: Cluster) -> Iterator[tuple[str, bool]]:
    batch, below = cluster.under_way("worker"), list[psutil.Process]()

    def is_in_a_chamber() -> bool:
        below[:] = psutil.Process(cluster.nodes[WORKERS[0]].pid).children(recursive=True)
        with contextlib.suppress(psutil.Error):
            return any(one.name() == "strace" for one in below)
        return False

    wait_until(is_in_a_chamber, "a scan")
    cluster.kill(WORKERS[0])
    began, done = time.monotonic(), len(cluster.finished("worker"))
    wait_until(lambda: not any(map(is_running, below)), "the killed worker's chamber to end")
    took = time.monotonic() - began
    yield f"a worker is killed in a scan: its {len(below)} processes end in {took:.1f} s", done < cluster.count
    batch.finish(cluster.count)
    yield "  and every target gets its report", len(cluster.finished("worker")) == cluster.count
    cluster.start(WORKERS[0])


def killed_scheduler(cluster: Cluster) -> Iterator[tuple[str, bool]]:
    for name, what in (("scheduler", "the scheduler is"), ("both", "the scheduler and the client are")):
        batch = cluster.under_way(name)
        cluster.kill(SCHEDULER)
        if name == "both":
            batch.kill()
            batch.wait()
        before = cluster.finished(name)
        cluster.start(SCHEDULER)
        (cluster.batch(name) if name == "both" else batch).finish(cluster.count)
        after = cluster.finished(name)
        yield f"{what} killed after {len(before)} reports, and started again", len(before) < cluster.count
        yield "  the batch finishes, and those reports are untouched", before.items() < after.items()


def main() -> int:
    if os.getuid():
        sys.exit("this needs root, to make network namespaces")
    if "--inside" not in sys.argv:
        os.execvp("unshare", ["unshare", "--net", *sys.orig_argv, "--inside"])
    count, held = int(sys.argv[1]) if sys.argv[2:] else 12, True
    ip("link set lo up", "link add hub type bridge", f"address add {CLIENT}/24 dev hub", "link set hub up")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, Cluster(Path(folder), count) as cluster:
        for host in (SCHEDULER, *WORKERS):
            cluster.start(host)
        for trial in (strangers, killed_worker, killed_scheduler):
            for what, holds in trial(cluster):
                print(f"{'ok    ' if holds else 'FAILED'}  {what}", flush=True)
                held &= holds
    return not held


if __name__ == "__main__":
    sys.exit(main())
