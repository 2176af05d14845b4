"""A stand-in for Daytona on loopback. Its routes and bodies follow the SDK's source and its generated models.

A box is a container from the chamber image, with no network, that runs the command that was asked for.
"""

import base64
import collections
import contextlib
import hashlib
import io
import json
import os
import re
import secrets
import subprocess
import tarfile
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from unittest import mock
from urllib.parse import parse_qsl, unquote, urlsplit

from daytona.v2._gen import api, toolbox

from fumehood.chamber.image import recipe

KEY = "dtn_4Hq8Zr2Lw9Xc5Vb7Nm1Kj3Gf6Ds0"
LOG_BYTES = BODY_BYTES = 1 << 20
_FRAME_BYTES = 32 << 10
_THEN = "2026-01-01T00:00:00Z"
_ROUTES = {
    "key": "GET /api-keys/current",
    "declare_context": "POST /build-contexts",
    "upload_context": "PUT /storage",
    "complete_context": "POST /build-contexts/context/complete",
    "build": "POST /images",
    "image": "GET /images/(.+)",
    "delete_image": "DELETE /images/(.+)",
    "create": "POST /sandboxes",
    "wait": "GET /sandboxes/batch-wait",
    "policy": "GET /sandboxes/(.+)/network-policy",
    "read": "GET /sandboxes/(.+)",
    "delete": "DELETE /sandboxes/(.+)",
    "start": "POST /toolbox/(.+)/processes",
    "stdin": "POST /toolbox/(.+)/processes/process/stdin",
    "logs": "GET /toolbox/(.+)/processes/process/logs",
}
ANSWER_LOST = "carry the request out, then hang up"
REQUEST_LOST = "acknowledge the request, and do nothing"


class Refusal(Exception):
    def __init__(self, status, code, message="refused"):
        source = "DAYTONA_DAEMON" if code.startswith("PROCESS_") else "DAYTONA_API"
        self.status, self.body = status, {"code": code, "message": message, "source": source}


class Call(NamedTuple):
    name: str
    headers: dict
    query: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def valid(self, model):
        """The body, if it is what the service's own schema allows."""
        if unknown := self.json.keys() - model.from_dict(self.json).model_dump(by_alias=True).keys():
            raise Refusal(400, "BAD_REQUEST", f"unknown fields: {unknown}")
        return self.json


class Box:
    def __init__(self, service, request):
        self.service, self.request = service, request
        self.id, self.token, self.status = str(uuid.uuid4()), secrets.token_hex(16), "booting"
        self.life = {"wake_on_request": False, **request.get("lifecycle_policy", {}), **service.life}
        self.process, self.ended, self._keepers = None, False, []
        self.log, self.frames, self._kept = collections.deque(), 0, 0
        self._lifetime = self.life.get("timeout_seconds") or threading.TIMEOUT_MAX
        self._expiry = threading.Timer(self._lifetime, self.reach_age, [self._lifetime])
        self._expiry.daemon = True
        self._expiry.start()

    def detail(self):
        if self.status == "booting":
            self.status = self.service.boots_to
        sizes = {name: self.request[name] for name in ("cpu", "cores_max", "memory_mib", "disk_mib")}
        place = {"class": "linux", "region_id": "eu", "port_map": [], "lifecycle_policy": self.life}
        toolbox_url = f"{self.service.url}/toolbox"
        return {"id": self.id, "name": "box", "status": self.status, "toolbox_proxy_url": toolbox_url} | sizes | place

    def start(self, request):
        env = {"DAYTONA_SANDBOX_TOKEN": self.token, **self.request.get("env", {}), **request.get("env", {})}
        argv, pipes = self.service.machine.command(self.id, request, env), (subprocess.PIPE,) * 3
        self.process = subprocess.Popen(argv, -1, None, *pipes, cwd="/")
        self._keepers = [threading.Thread(target=self._keep, args=(name,)) for name in ("stderr", "stdout")]
        for keeper in self._keepers:
            keeper.start()

    def delete(self):
        with self.service.removing:
            self._expiry.cancel()
            if self.process and self.status != "deleted":
                self.service.machine.remove(self.id, self.process)
                self._keepers[1].join()
                with contextlib.suppress(OSError):
                    self.process.stdin.close()
            with self.service.changed:
                self.status = "deleted"
                self.service.changed.notify_all()

    def reach_age(self, seconds):
        if seconds >= self._lifetime and self.life.get("on_timeout") == "delete":
            self.delete()

    def _keep(self, channel):
        """Like the real log, this never holds the process up: it drops its oldest frames."""
        with getattr(self.process, channel) as pipe:
            while data := pipe.read1(_FRAME_BYTES):
                with self.service.changed:
                    self.frames += 1
                    self.log.append((self.frames, channel, data))
                    self._kept += len(data)
                    while self._kept > self.service.log_bytes:
                        self._kept -= len(self.log.popleft()[2])
                    self.service.changed.notify_all()
        if channel == "stdout":
            self._keepers[0].join()
            self.process.wait()
            with self.service.changed:
                self.ended = True
                self.service.changed.notify_all()


class Containers:
    """Each stands for a microVM, whose root may make namespaces. The driver drops that power for the supervisor."""

    def __init__(self, engine):
        self._docker = ["docker", "--host", engine]

    def command(self, name, request, env):
        powers = ("--cap-add=SYS_ADMIN", "--cap-add=NET_ADMIN", "--cap-add=SYS_PTRACE")
        options = ("--network=none", "--pull=never", "--log-driver=none", "--security-opt=apparmor=unconfined", *powers)
        who = (f"--name={name}", f"--user={request.get('user', 'nobody')}", f"--workdir={request.get('cwd', '/')}")
        variables = (f"--env={name}={value}" for name, value in env.items())
        run = ("run", "--rm", "--interactive", "--entrypoint=", *options, *who, *variables)
        return [*self._docker, *run, recipe.image_name(), *request["argv"]]

    def remove(self, name, process):
        # The container may not exist yet.
        while process.poll() is None:
            subprocess.run([*self._docker, "rm", "--force", name], capture_output=True)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)


class NoMachine:
    """Runs the command here, for tests that put a harmless program in the supervisor's place."""

    def command(self, _name, request, env):
        if request["argv"][-1:] != ["harmless"]:
            raise Refusal(400, "PROCESS_START_FAILED", "this stand-in has no engine")
        return ["env", "-i", f"PATH={os.environ['PATH']}", *map("=".join, env.items()), *request["argv"][:-1]]

    def remove(self, _name, process):
        process.kill()


class DaytonaService(ThreadingHTTPServer):
    """`faults[call]` are used up one to a request: a Refusal, ANSWER_LOST, REQUEST_LOST, or an Event to wait for."""

    daemon_threads = True

    def __init__(self, machine):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.machine, self.url = machine, f"http://127.0.0.1:{self.server_port}"
        self.calls, self.boxes, self.images, self.context = [], [], {}, {}
        self.faults = collections.defaultdict(list)
        self.changed, self.removing = threading.Condition(), threading.Lock()
        self.boots_to, self.builds_to, self.log_bytes = "running", "ready", LOG_BYTES
        # These override what would be reported.
        self.life, self.policies = {}, [{}]
        self.tamper = lambda data: data
        self.frames_per_connection = None
        self._attempts, self._upload = {}, b""

    @property
    def order(self):
        return [call.name for call in self.calls]

    @property
    def alive(self):
        return [box for box in self.boxes if box.status != "deleted"]

    def age_boxes(self, seconds):
        """As if each box had run for so long."""
        for box in self.alive:
            box.reach_age(seconds)

    def wait_until(self, condition):
        with self.changed:
            assert self.changed.wait_for(condition, 60), self.order

    def answer(self, call, *names):
        if call.name in ("start", "stdin", "logs"):
            names, wanted = (box := self._box(*names),), box.token
        else:
            wanted = KEY
        if call.name != "upload_context" and (given := call.headers.get("authorization")) != f"Bearer {wanted}":
            raise Refusal(401, "UNAUTHORIZED", f"invalid credential {given}")
        if len(call.body) > BODY_BYTES and call.name != "upload_context":
            raise Refusal(413, "PAYLOAD_TOO_LARGE")
        return getattr(self, f"_on_{call.name}")(call, *names)

    def _box(self, name):
        if box := next((box for box in self.alive if box.id == name), None):
            return box
        raise Refusal(404, "NOT_FOUND", "no such sandbox")

    def _on_key(self, _call):
        context = {"org_id": "org", "org_name": "org", "project_name": "project"}
        key = {"id": "key", "name": "key", "project_id": "project", "project_permissions": []}
        return key | {"created_at": _THEN, "context": context}

    def _on_declare_context(self, call):
        self._declared = call.valid(api.CreateBuildContextUploadRequest)
        part = {"part_number": 1, "bytes": self._declared["bytes"], "url": f"{self.url}/storage"}
        return {"id": "context", "region_id": "eu", "state": "uploading", "parts": [part]}

    def _on_upload_context(self, call):
        self._upload = call.body

    def _on_complete_context(self, _call):
        if hashlib.sha256(self._upload).hexdigest() != self._declared["sha256"]:
            raise Refusal(400, "BAD_REQUEST", "the archive is not the one declared")
        with tarfile.open(fileobj=io.BytesIO(self._upload)) as tar:
            self.context = {member.name: tar.extractfile(member).read() for member in tar}

    def _on_build(self, call):
        name = call.valid(api.CreateImageRequest)["name"]
        if name in self.images:
            raise Refusal(409, "IMAGE_NAME_TAKEN")
        if self._declared["dockerfile"] not in self.context:
            raise Refusal(400, "BAD_REQUEST", "no Dockerfile")
        flags = dict.fromkeys(("anonymous", "default", "deprecated", "format_outdated", "platform"), False)
        kind = {"class": "linux", "format_version": 2, "origin": "dockerfile", "retention": "permanent"}
        place = {"region_id": "eu", "region_ids": ["eu"], "created_at": _THEN, "updated_at": _THEN}
        self.images[name] = {"id": f"img_{uuid.uuid4().hex}", "name": name, "status": "building"} | flags | kind | place
        return self.images[name]

    def _on_image(self, call, name):
        image = next((image for image in self.images.values() if name in (image["id"], image["name"])), None)
        if not image:
            raise Refusal(404, "IMAGE_NOT_FOUND")
        if "wait" in call.query:
            image |= {"status": self.builds_to, "error": None if self.builds_to == "ready" else "step 2 failed"}
        return image

    def _on_delete_image(self, call, name):
        del self.images[self._on_image(call, name)["name"]]

    def _on_create(self, call):
        request = call.valid(api.CreateSandboxRequest)
        if self._on_image(call, request["image"])["status"] != "ready":
            raise Refusal(409, "IMAGE_NOT_READY")
        if (attempt := call.headers["idempotency-key"]) not in self._attempts:
            self._attempts[attempt] = Box(self, request)
            self.boxes.append(self._attempts[attempt])
        box = self._attempts[attempt]
        status = "failed" if self.boots_to == "failed at once" else "pending"
        return box.detail() | {"status": status, "wait_cap_seconds": 0, "access_token": box.token}

    def _on_wait(self, call):
        return {"sandboxes": [box.detail() for box in self.boxes if box.id in call.query["ids"].split(",")]}

    def _on_read(self, _call, name):
        return self._box(name).detail()

    def _on_policy(self, _call, name):
        asked = self._box(name).request.get("network_policy")
        rules = asked and {"version": 2, "block_all": False, "allow_cidrs": [], **asked}
        honest = {"desired": rules, "desired_revision": 1, "applied": rules, "applied_revision": 1, "status": "applied"}
        return honest | (self.policies.pop(0) if len(self.policies) > 1 else self.policies[0])

    def _on_delete(self, _call, name):
        self._box(name).delete()
        return {"id": name, "status": "deleting"}

    def _on_start(self, call, box):
        request = call.valid(toolbox.CreateProcessRequest)
        with self.removing:
            if box.status != "running":
                raise Refusal(409, "SANDBOX_NOT_RUNNING")
            box.start(request)
        state = {"state": "running", "kind": "exec", "keepLogs": "on_exit_ttl", "truncatedHead": False}
        return {"id": "process", "createdAt": _THEN, "cwd": "/", "stdin": request["stdin"]} | state

    def _on_stdin(self, call, box):
        try:
            box.process.stdin.write(base64.b64decode(call.valid(toolbox.StdinRequest)["data"]))
            box.process.stdin.flush()
        except (OSError, ValueError):
            raise Refusal(409, "PROCESS_TERMINAL") from None

    def _on_logs(self, call, box):
        assert (call.query["encoding"], call.query["follow"]) == ("base64", "true")
        return self._follow(box, int(call.query.get("cursor", 0)))

    def _follow(self, box, cursor):
        last = cursor + (self.frames_per_connection or float("inf"))
        while cursor < last:
            with self.changed:
                while box.frames == cursor and not box.ended and box.status != "deleted":
                    self.changed.wait()
                frame = next((frame for frame in box.log if frame[0] > cursor), None)
                first = frame[0] if frame else box.frames + 1
            if first > cursor + 1:
                cursor = first - 1
                yield "warning", {"cursor": str(cursor), "message": "evicted", "firstAvailableCursor": str(first)}
            elif frame:
                cursor, channel, data = frame
                text = base64.b64encode(self.tamper(data) if channel == "stdout" else data).decode()
                yield "log", {"cursor": str(cursor), "channel": channel, "data": text, "timestamp": 1}
            else:
                if box.process.returncode != -9 and box.status != "deleted":
                    yield "eof", {"cursor": str(cursor)}
                return


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def _serve(self):
        service, url = self.server, urlsplit(self.path)
        body = self.rfile.read(size := int(self.headers.get("content-length", 0)))
        if len(body) < size:
            raise ConnectionError
        line = f"{self.command} {unquote(url.path)}"
        found = ((name, match.groups()) for name, route in _ROUTES.items() if (match := re.fullmatch(route, line)))
        name, parts = next(found, (line, None))
        headers = {header.lower(): value for header, value in self.headers.items()}
        with service.changed:
            service.calls.append(call := Call(name, headers, dict(parse_qsl(url.query)), body))
            fault = service.faults[name].pop(0) if service.faults[name] else None
            service.changed.notify_all()
        try:
            if parts is None:
                raise Refusal(501, "NOT_IMPLEMENTED", line)
            if isinstance(fault, Refusal):
                raise fault
            if isinstance(fault, threading.Event):
                fault.wait(60)
            status, answer = 200, None if fault is REQUEST_LOST else service.answer(call, *parts)
        except Refusal as refusal:
            status, answer = refusal.status, refusal.body
        if fault is ANSWER_LOST:
            raise ConnectionError
        if name == "logs" and status == 200:
            self._begin(200, {"content-type": "text/event-stream", "connection": "close"})
            for event, data in answer:
                self.wfile.write(f"event: {event}\ndata: {json.dumps(data)}\n\n".encode())
        else:
            data = json.dumps(answer or {}).encode()
            self._begin(status, {"content-type": "application/json", "content-length": len(data), "etag": '"1"'})
            self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = _serve

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def daytona_service(engine=None):
    """Points the SDK, here and in children, at a new stand-in. `engine` is what the fixture of that name gives."""
    with DaytonaService(Containers(engine) if engine else NoMachine()) as service:
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        env = {"DAYTONA_V2_API_URL": service.url, "DAYTONA_API_KEY": KEY}
        try:
            with mock.patch.dict(os.environ, env | dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")):
                yield service
        finally:
            service.shutdown()
            for box in service.alive:
                box.delete()
