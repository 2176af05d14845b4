"""The real `fumehood serve`, on loopback."""

import contextlib
import json
import os
import subprocess
from types import SimpleNamespace

import httpx

from tests.support.scans import FUMEHOOD


@contextlib.contextmanager
def serving(*words, env=()):
    command = [FUMEHOOD, "serve", "--port", "0", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | dict(env)) as process:
        try:
            url, token = process.stdout.readline().strip().split("/#token=")
            headers = {"authorization": f"Bearer {token}"}
            with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as client:
                yield SimpleNamespace(url=url, token=token, client=client, process=process)
        finally:
            process.terminate()


def follow(client, scan_id, last_id=None):
    """Each server-sent event as (id, name, data)."""
    headers = {"last-event-id": last_id} if last_id else {}
    with client.stream("GET", f"/api/v1/scans/{scan_id}/events", headers=headers) as response:
        fields = {}
        for line in response.raise_for_status().iter_lines():
            if line:
                fields.update([line.split(": ", 1)])
            elif "data" in fields:
                yield fields.get("id"), fields["event"], json.loads(fields["data"])
                fields = {}
