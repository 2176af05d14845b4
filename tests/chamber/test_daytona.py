"""The real SDK against a stand-in. Where no chamber is needed, a shell command takes the supervisor's place."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fumehood.chamber.connection import Chamber
from fumehood.chamber.daytona import tunnel
from fumehood.chamber.daytona.driver import Daytona
from fumehood.chamber.image import recipe
from fumehood.chamber.profile import PROFILE
from fumehood.host.deadline import Deadline, OutOfTimeError
from fumehood.host.programs import Host
from fumehood.model.errors import CancelledError, ChamberError
from fumehood.model.limits import MIB
from tests.support.chambers import open_chamber
from tests.support.daytona_service import ANSWER_LOST, KEY, REQUEST_LOST, Refusal, daytona_service
from tests.support.engine import containers, docker

BLOCKED = {"version": 2, "block_all": True, "allow_cidrs": [], "allow_domains": []}
PENDING = {"applied": None, "applied_revision": None, "status": "pending"}
BROKEN = Refusal(500, "INTERNAL", "broken")


@pytest.fixture
def cloud(monkeypatch, tmp_path):
    # Each of the SDK's HTTP clients would otherwise parse every public root certificate.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.setattr("fumehood.chamber.daytona.box._PAUSES", (0, 0))
    monkeypatch.setattr("fumehood.chamber.daytona.box._POLICY_POLL_SECONDS", 0)
    monkeypatch.setattr(recipe, "build_context", lambda: {"Dockerfile": b"FROM scratch\n", "app/main.py": b"pass\n"})
    with daytona_service() as service:
        service.script = "exec cat"
        command = "fumehood.chamber.daytona.driver.box_command"
        monkeypatch.setattr(command, lambda _seconds: ["sh", "-c", service.script, "harmless"])
        yield service


@pytest.fixture
def start(cloud):
    links = []

    def run(seconds=100):
        links.append(Daytona(Host()).start(seconds))
        return links[-1]

    yield run
    for link in links:
        link.destroy()
        link.reader.close()
        link.writer.raw.close()


def echo(link, line=b"hello\n"):
    with contextlib.suppress(ConnectionError):
        link.writer.write(line)
        link.writer.flush()
    return link.reader.readline()


def complaint(link):
    assert link.reader.read() == b""
    return link.destroy()


def long_line(size):
    return random.Random(1).randbytes(size).replace(b"\n", b" ") + b"\n"


def test_the_box_is_blocked_sized_and_checked_before_anything_starts(cloud, start):
    cloud.policies = [PENDING, PENDING, {}]
    link = start(100)
    assert echo(link) == b"hello\n"
    assert link.destroy() == ""

    steps = [name for name in cloud.order if name in ("create", "policy", "start", "delete")]
    assert steps == ["create", "policy", "policy", "policy", "start", "delete"]
    asked, limits = cloud.boxes[0].request, PROFILE.limits
    assert asked["network_policy"] == {"block_all": True, "allow_domains": []}
    assert (asked["lifecycle_policy"]["timeout_seconds"], asked["lifecycle_policy"]["on_timeout"]) == (130, "delete")
    assert asked["memory_mib"] * MIB > limits.memory_bytes
    assert asked["memory_max_mib"] * MIB > limits.memory_bytes + limits.disk_bytes
    assert not cloud.alive


@pytest.mark.parametrize(
    "policy",
    [
        PENDING,
        {"applied": None},
        {"applied_revision": 0},
        {"status": "failed", "error": "no firewall"},
        {"applied": BLOCKED | {"block_all": False}},
        {"applied": BLOCKED | {"allow_cidrs": ["192.0.2.0/24"]}},
        {"applied": BLOCKED | {"allow_domains": ["mirror.test"]}},
        {"applied": BLOCKED | {"outbound_proxy": {"url": "https://proxy.test"}}},
    ],
)
def test_a_box_whose_network_is_not_blocked_is_deleted_unused(cloud, start, monkeypatch, policy):
    monkeypatch.setattr("fumehood.chamber.daytona.box._POLICY_SECONDS", 0)
    cloud.policies = [policy]

    assert "did not block the box's network" in complaint(start())
    assert cloud.boxes and not cloud.alive and "start" not in cloud.order


@pytest.mark.parametrize("life", [{"timeout_seconds": None}, {"timeout_seconds": 9999}, {"on_timeout": "pause"}])
def test_a_box_that_would_not_expire_is_deleted_unused(cloud, start, life):
    cloud.life = life

    assert "did not set the box to expire" in complaint(start())
    assert cloud.boxes and not cloud.alive and "start" not in cloud.order


@pytest.mark.parametrize("call", ["wait", "read", "policy", "start", "stdin", "logs"])
def test_a_failure_at_any_stage_deletes_the_box(cloud, start, call):
    cloud.faults[call] = [Refusal(400, "BAD_REQUEST", f"no {call} today")]
    link = start()

    assert echo(link) == b""
    assert f"no {call} today" in link.destroy()
    assert cloud.boxes and not cloud.alive


@pytest.mark.parametrize("state", ["failed", "failed at once"])
def test_a_box_that_fails_to_boot_is_deleted(cloud, start, state):
    cloud.boots_to = state

    assert "Daytona failed" in complaint(start())
    assert cloud.boxes and not cloud.alive


def test_lost_answers_and_passing_failures_make_one_box_and_change_no_byte(cloud, start):
    cloud.faults.update({call: [ANSWER_LOST, BROKEN] for call in ("create", "policy", "stdin", "logs")})
    cloud.faults["delete"] = [Refusal(409, "SANDBOX_TRANSITION_IN_PROGRESS"), ANSWER_LOST]
    link = start()

    assert [echo(link, b"one\n"), echo(link, b"two\n")] == [b"one\n", b"two\n"]
    assert link.destroy() == ""
    assert len(cloud.boxes) == 1 and not cloud.alive


def test_a_box_that_is_still_being_made_is_deleted(cloud, start):
    cloud.faults["create"] = [held := threading.Event()]
    link = start()
    cloud.wait_until(lambda: "create" in cloud.order)
    link._thread.stop()
    held.set()

    assert link.destroy() == ""
    assert cloud.boxes and not cloud.alive and "start" not in cloud.order


@pytest.mark.parametrize("error", [CancelledError, OutOfTimeError, KeyboardInterrupt])
def test_a_scan_that_ends_during_a_slow_start_deletes_the_box(cloud, error):
    cloud.boots_to = "booting"
    deadline = Deadline(100, cancel := threading.Event())
    with pytest.raises(error), Chamber(Daytona(Host()), deadline) as chamber:
        cloud.wait_until(lambda: "wait" in cloud.order)
        if error is CancelledError:
            cancel.set()
        elif error is OutOfTimeError:
            deadline.seconds = 0
        else:
            signal.default_int_handler(signal.SIGINT, None)
        _ = chamber.platform

    assert cloud.boxes and not cloud.alive


def test_destroy_from_many_threads_deletes_once_and_frees_a_blocked_writer(cloud, start):
    cloud.faults["stdin"] = [held := threading.Event()]
    link = start()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(link.writer.write, bytes(8 * MIB))
        cloud.wait_until(lambda: "stdin" in cloud.order)
        assert list(pool.map(lambda _: (link.destroy(), cloud.alive), range(3))) == [("", [])] * 3
        assert isinstance(writing.exception(), ConnectionError)
    held.set()

    assert cloud.order.count("delete") == 1


def test_the_end_of_the_stream_deletes_the_box(cloud, start):
    link = start()
    assert echo(link) == b"hello\n"
    link.writer.close()

    cloud.wait_until(lambda: not cloud.alive)


def test_a_box_that_cannot_be_deleted_is_named(cloud, start, caplog):
    cloud.faults["delete"] = [BROKEN] * 3
    link = start()
    assert echo(link) == b"hello\n"
    link.destroy()

    assert f"box {cloud.alive[0].id} is deleted; it was set to expire 130 s" in caplog.text


KILLED_HOST = """
import os, sys
from fumehood.chamber.daytona import driver
sys.addaudithook(lambda event, args: event in ("socket.connect", "socket.getaddrinfo") and print(event, args, flush=True))
driver.box_command = lambda _: ["sh", "-c", "echo up; exec cat", "harmless"]
daytona = driver.Daytona(None)
daytona.prepare()
assert daytona.start(500).reader.readline()
os.kill(os.getpid(), 9)
"""


def test_a_killed_host_contacted_only_the_service_and_its_box_expires(cloud):
    env = os.environ | {"DAYTONA_OTEL_ENABLED": "true"}
    host = subprocess.run([sys.executable, "-c", KILLED_HOST], env=env, capture_output=True, text=True, timeout=120)

    contacts = [line for line in host.stdout.splitlines() if line.startswith("socket.")]
    assert host.returncode == -signal.SIGKILL, host.stderr
    assert contacts and all(f"('127.0.0.1', {cloud.server_port}" in line for line in contacts)
    (box,) = cloud.alive
    cloud.age_boxes(530)
    assert not cloud.alive and box.process.poll() is not None


def test_lines_far_longer_than_the_log_cross_both_ways_over_broken_connections(cloud, start):
    cloud.frames_per_connection = 40
    line, link = long_line(5 * MIB), start()

    assert echo(link, line) == line
    assert cloud.order.count("logs") > 3


def test_output_waits_for_a_host_that_is_slow_to_follow_it(cloud, start):
    cloud.script = "head -c 3000000 /dev/urandom"
    cloud.faults["logs"] = [held := threading.Event()]
    link = start()
    cloud.wait_until(lambda: cloud.boxes and sum(len(data) for *_, data in cloud.boxes[0].log) > tunnel.WINDOW_BYTES)
    held.set()

    assert len(link.reader.read()) == 3_000_000


@pytest.mark.parametrize(
    "loss", [lambda _: b"", lambda data: data[1:], lambda data: data.replace(b"\n", b""), bytes.swapcase]
)
def test_output_that_is_lost_or_changed_ends_the_chamber(cloud, start, monkeypatch, loss):
    monkeypatch.setattr(tunnel, "BEAT_SECONDS", 0.05)
    link = start()
    assert echo(link) == b"hello\n"
    long, cloud.tamper = len(tunnel.End().pack(b"")) + 100, lambda data: loss(data) if len(data) > long else data

    assert echo(link, long_line(1000)) == b""
    assert "bytes were lost on the way from the box" in link.destroy()
    assert not cloud.alive


def test_output_that_the_log_has_dropped_ends_the_chamber(cloud, start):
    cloud.script, cloud.log_bytes = "head -c 300000 /dev/urandom", 50_000
    cloud.faults["logs"] = [held := threading.Event()]
    link = start()
    cloud.wait_until(lambda: cloud.boxes and cloud.boxes[0].ended)
    held.set()

    assert "bytes were lost on the way from the box" in complaint(link)


def test_input_that_is_lost_ends_the_chamber(cloud, start, monkeypatch):
    monkeypatch.setattr(tunnel, "BEAT_SECONDS", 0.05)
    cloud.faults["stdin"] = [REQUEST_LOST]
    cloud.faults["start"] = [held := threading.Event()]
    link = start()
    link.writer.write(b"hello\n")
    link.writer.flush()
    held.set()

    assert complaint(link) == "bytes were lost on the way to the box"


def test_the_far_end_kills_the_supervisor_when_the_host_falls_silent():
    argv = [sys.executable, "-I", "-S", tunnel.__file__, "0.01", "0.05", "sleep", "1000"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as far_end:
        # The pipe ends only once `sleep`, which shares it, has gone too.
        assert far_end.stderr.read().strip() == b"the box heard nothing from the host"


def test_a_supervisor_that_dies_gives_its_last_words_though_input_is_refused(cloud, start, monkeypatch):
    monkeypatch.setattr(tunnel, "BEAT_SECONDS", 0.05)
    cloud.faults["logs"] = [held := threading.Event()]
    cloud.script = "echo last; echo 'Traceback:\nOSError: no nftables' >&2; exit 1"
    link = start()
    cloud.wait_until(lambda: cloud.boxes and cloud.boxes[0].ended)
    sent = cloud.order.count("stdin")
    cloud.wait_until(lambda: cloud.order.count("stdin") > sent + 1)
    held.set()

    assert link.reader.read() == b"last\n"
    assert link.destroy() == "OSError: no nftables"
    assert not cloud.alive


def test_neither_the_key_nor_the_boxs_token_reaches_the_supervisor_or_a_log(cloud, start, caplog):
    caplog.set_level("DEBUG")
    cloud.script = "env"
    link = start()
    env = link.reader.read().decode()
    link.destroy()

    assert "PATH=" in env and KEY not in env and cloud.boxes[0].token not in env
    assert caplog.text and KEY not in caplog.text
    for call in cloud.calls:
        to_the_api = call.name not in ("upload_context", "start", "stdin", "logs")
        assert (KEY in str(call.headers), KEY in str(call.query), KEY.encode() in call.body) == (to_the_api, 0, 0)


def refusal():
    (driver := Daytona(Host())).prepare()
    with pytest.raises(ChamberError) as caught, Chamber(driver, Deadline(100)) as chamber:
        _ = chamber.platform
    return str(caught.value)


def test_a_bad_key_is_explained_and_not_repeated(cloud, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("DAYTONA_API_KEY", "dtn_wrong")
        told = refusal()

    assert "does not accept the key (invalid credential Bearer [key]); check DAYTONA_API_KEY" in told


@pytest.mark.parametrize(("status", "code"), [(429, "LIMIT_EXCEEDED"), (402, "INSUFFICIENT_BALANCE")])
def test_a_quota_is_explained_and_not_retried(cloud, status, code):
    cloud.faults["create"] = [Refusal(status, code, "10 of 10 sandboxes")]

    assert "at its quota (10 of 10 sandboxes); delete unused sandboxes" in refusal()
    assert cloud.order.count("create") == 1


@pytest.mark.parametrize("port", [None, "eighty"])
def test_an_unreachable_service_is_explained(cloud, monkeypatch, port):
    with socket.socket() as deaf, monkeypatch.context() as patch:
        deaf.bind(("127.0.0.1", 0))
        patch.setenv("DAYTONA_V2_API_URL", f"http://127.0.0.1:{port or deaf.getsockname()[1]}")

        told = refusal()

    assert ("Invalid port" if port else "Daytona cannot be reached") in told and "DAYTONA_V2_API_URL" in told


def test_a_missing_key_or_sdk_is_explained_without_a_request(cloud, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("DAYTONA_API_KEY")
        assert "DAYTONA_API_KEY is not set" in refusal()
    monkeypatch.setitem(sys.modules, "daytona.v2", None)

    assert 'pipx install --force ".[daytona]"' in refusal()
    assert not cloud.calls


def test_the_sdk_is_not_imported_until_it_is_needed():
    code = "import sys, fumehood.chamber.drivers; sys.exit('daytona' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_image_is_built_once_and_again_after_a_failure(cloud):
    cloud.builds_to = "failed"
    with pytest.raises(ChamberError, match=r"could not build the chamber image \(step 2 failed\)"):
        Daytona(Host()).prepare()
    cloud.builds_to = "ready"
    Daytona(Host()).prepare()
    Daytona(Host()).prepare()
    cloud.faults["image"] = [Refusal(404, "IMAGE_NOT_FOUND")]  # As when another scan builds it at the same time.
    Daytona(Host()).prepare()

    assert cloud.order.count("build") == 3 and not cloud.boxes
    assert cloud.context == recipe.build_context()
    assert cloud.images[recipe.image_name()]["status"] == "ready"


AGENT = """
import pathlib, socket, sys
port = socket.create_server(("127.0.0.1", 2280))
for folder in ("/tmp", "/run", "/etc"):
    pathlib.Path(folder, "agent").touch()
print("up", flush=True)
sys.stdin.read()
"""
LOOK_FOR_THE_AGENT = """
import glob, socket
print(socket.socket().connect_ex(("127.0.0.1", 2280)) == 0, glob.glob("/*/agent"))
print([path for path in glob.glob("/proc/[0-9]*/cmdline") if "create_" + "server" in open(path).read()])
"""


@pytest.mark.xdist_group("engine")
def test_a_real_chamber_runs_apart_from_the_boxs_agent(engine):
    with daytona_service(engine) as service:
        with open_chamber(Daytona(Host())) as chamber:
            name, pipe = service.boxes[0].id, subprocess.PIPE
            with subprocess.Popen(
                ["docker", "exec", "-i", name, "python3", "-c", AGENT], -1, None, pipe, pipe
            ) as agent:
                assert agent.stdout.readline() == b"up\n"
                found = chamber.execute("python3", "-c", LOOK_FOR_THE_AGENT)
            supervisor = chamber.execute("grep", "CapBnd", "/proc/1/status").stdout
            chamber.save("empty")
            chamber.restore("empty")
            assert docker("exec", name, "ls", "/tmp") == "agent\n"

        assert found.stdout == b"False []\n[]\n"
        assert not int(supervisor.split()[1], 16) & 1 << 21, "it has CAP_SYS_ADMIN"
        assert name not in containers()
