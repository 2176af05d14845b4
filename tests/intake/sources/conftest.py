import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.sources.copy import copy_folder
from fumehood.intake.sources.remote import copy_remote
from fumehood.intake.sources.single_file import copy_file
from fumehood.intake.supply import Supply
from fumehood.intake.target import parse_target


@pytest.fixture
def supply(tmp_path_factory):
    with Cache(tmp_path_factory.mktemp("scratch")) as cache:
        yield Supply(Host(), None, cache, lambda: None)


@pytest.fixture
def copy(supply):
    """The copy of a target, as it would be typed."""

    def run(target):
        place = parse_target(str(target)).place
        if not isinstance(place, os.PathLike):
            return copy_remote(place, supply)
        return (copy_folder if place.is_dir() else copy_file)(place, supply)

    return run


class _QuietHandler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.on_request(self)
        super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Serves the test's folder on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=tmp_path)) as server:
        server.address, server.on_request = f"127.0.0.1:{server.server_port}", lambda _: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
