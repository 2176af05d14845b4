"""Fuzzes the HTTP API of `fumehood serve` with schemathesis, from its own OpenAPI document.

Both run in a network namespace that has only loopback. Every registry, and every address that is drawn as a target,
leads to a listener of this script's. A failure is a server error, an answer that the document does not describe, a
request let in without the token, or a traceback in the server's log.
"""

import argparse
import collections
import contextlib
import itertools
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from measuring import FUMEHOOD
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from fumehood.intake.sources.addresses import parse_address
from fumehood.model.errors import InputError

CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
TOKEN = secrets.token_urlsafe(24)
KNOWN = {"authorization": f"Bearer {TOKEN}"}
CASES_IN_A_TURN = 25


class Nothing(BaseHTTPRequestHandler):
    """A registry and a git host that hold nothing."""

    def do_GET(self) -> None:
        self.send_error(404)

    def log_message(self, *_: object) -> None:
        """It is asked a great deal."""


@contextlib.contextmanager
def serving(folder: Path, elsewhere: str) -> Iterator[str]:
    (skill := folder / "root/notes").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: notes\ndescription: Tidies notes.\n---\nKeep each note short.\n")
    env = {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "FUMEHOOD_HOME": str(folder / "store")}
    env |= dict.fromkeys(("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "NPM_CONFIG_REGISTRY"), elsewhere)
    env["PIP_CONFIG_FILE"] = os.devnull  # The machine's own may name further indexes.
    command = [FUMEHOOD, "serve", "--port", "0", "--root", folder / "root", "--chamber", "bwrap"]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, env=env | {"FUMEHOOD_TOKEN": TOKEN}, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        try:
            if not (address := server.stdout.readline().decode().partition("/#")[0]):
                sys.exit(f"the server did not start: {(folder / 'log').read_text()}")
            yield address
        finally:
            server.terminate()


def is_address(target: object) -> bool:
    try:
        return isinstance(target, str) and parse_address(target) is not None
    except InputError:
        return False


class Campaign:
    def __init__(self, address: str, elsewhere: str) -> None:
        self.statuses: collections.Counter[int] = collections.Counter()
        self.failures: dict[str, str] = {}
        self._address, self._elsewhere = address, elsewhere
        self._targets = (None, None, None, "notes", "notes/SKILL.md", "npm:notes", "pypi:notes", f"{elsewhere}a.zip")
        self._scans = [self._finished_scan()]

    def _finished_scan(self) -> str:
        scans = f"{self._address}/api/v1/scans"
        name = requests.post(scans, json={"target": "notes"}, headers=KNOWN, timeout=60).json()["id"]
        requests.get(f"{scans}/{name}/events", headers=KNOWN, timeout=300)
        requests.get(f"{scans}/{name}/report", headers=KNOWN, timeout=60).raise_for_status()
        return name

    def turn(self, operation: schemathesis.APIOperation, mode: schemathesis.GenerationMode, number: int) -> None:
        @seed(number)
        @settings(
            max_examples=CASES_IN_A_TURN,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode), st.sampled_from(self._targets), st.integers(0, 9))
        def each(case: schemathesis.Case, target: str | None, roll: int) -> None:
            # Drawn names all but never exist, so some are exchanged for ones that do.
            if isinstance(case.body, dict) and (target or is_address(case.body.get("target"))):
                case.body["target"] = target or f"{self._elsewhere}notes.git"
            if "id" in (case.path_parameters or {}) and roll > 5:
                case.path_parameters["id"] = self._scans[-(roll % 2)]
            self._send(case, with_token=roll != 5)

        each()

    def _send(self, case: schemathesis.Case, *, with_token: bool) -> None:
        case.headers = {name: one for name, one in (case.headers or {}).items() if name.lower() != "authorization"}
        response = case.call(headers=KNOWN if with_token else {}, timeout=120)
        self.statuses[response.status_code] += 1
        problems = [] if with_token or response.status_code == 401 else ["it was let in without the token"]
        try:
            case.validate_response(response, checks=CHECKS)
        except FailureGroup as group:
            problems += (one.title for one in group.exceptions)
        for problem in problems:
            example = f"{response.request.url} {response.request.body!r:.300} gave {response.content!r:.300}"
            self.failures.setdefault(f"{case.operation.label}, {response.status_code}: {problem}", example)
        if response.status_code == 202 and (name := response.json()["id"]) not in self._scans:
            self._scans.append(name)


def fuzz(seconds: int) -> bool:
    listener = ThreadingHTTPServer(("127.0.0.1", 0), Nothing)
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    elsewhere = f"http://127.0.0.1:{listener.server_port}/"
    with tempfile.TemporaryDirectory() as folder:
        with serving(Path(folder), elsewhere) as address:
            operations = [
                one.ok() for one in schemathesis.openapi.from_url(f"{address}/openapi.json").get_all_operations()
            ]
            campaign, began = Campaign(address, elsewhere), time.monotonic()
            turns = itertools.cycle(itertools.product(schemathesis.GenerationMode, operations))
            for number, (mode, operation) in enumerate(turns):
                if time.monotonic() > began + seconds:
                    break
                if mode.is_positive or operation.method != "get" or "{" in operation.path:  # Else nothing can be wrong.
                    campaign.turn(operation, mode, number)
            spent = time.monotonic() - began
        if "Traceback" in (log := Path(folder, "log").read_text(errors="replace")):
            campaign.failures["a traceback in the server's log"] = log[-6000:]
    statuses = ", ".join(f"{count} × {status}" for status, count in sorted(campaign.statuses.items()))  # noqa: RUF001
    print(f"{campaign.statuses.total():,} requests to {len(operations)} operations in {spent:.0f} s: {statuses}")
    print(
        f"{len(campaign.failures)} failures",
        *(f"{kind}\n    {one}" for kind, one in campaign.failures.items()),
        sep="\n",
    )
    return not campaign.failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--enclosed", action="store_true", help=argparse.SUPPRESS)
    chosen = parser.parse_args()
    if chosen.enclosed:
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            sys.exit("the network namespace has more than loopback, so nothing was sent")
        sys.exit(0 if fuzz(chosen.seconds) else 1)
    if not (bwrap := shutil.which("bwrap")):
        sys.exit("this needs bubblewrap, for a network namespace")
    # /run holds the sockets of resolvers, which would look a name up from outside the namespace.
    enclosure = [bwrap, "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/run"]
    script = [sys.executable, "-E", "-s", __file__, "--enclosed", "--seconds", str(chosen.seconds)]
    with tempfile.TemporaryDirectory() as empty:
        sys.exit(subprocess.call([*enclosure, *script], env={"PATH": os.environ["PATH"]}, cwd=empty))


if __name__ == "__main__":
    main()
