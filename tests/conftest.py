import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import fumehood
from fumehood.chamber.drivers import choose_driver
from fumehood.host.programs import Host
from fumehood.victim.reader import encoder_files
from fumehood.victim.reader.servers import orders_in
from tests.support.chambers import open_chamber
from tests.support.engine import running_engine
from tests.support.registry import TOKEN, Registry
from tests.support.scans import IDLE_TOOL, ROOT, write_server
from tests.support.services import KEY, ModelService


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and would hand that down to the programs that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # So that no test fetches it, whatever its home folder or installation.
    os.environ[encoder_files.VARIABLE] = str(encoder_files.folder())


def pytest_collection_finish():
    """Or every full collection would walk through thousands of tests."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """One for all the workers of a run."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cache"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path_factory, shared_cache, monkeypatch):
    """A store for each test. The cache is shared, to spare the downloads."""
    folder = Path(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp()))  # `mktemp` would list every earlier one.
    (folder / "cache").symlink_to(shared_cache)
    monkeypatch.setenv("FUMEHOOD_HOME", str(folder))
    monkeypatch.delenv("CI", raising=False)  # Intake is stricter there.
    return folder


@pytest.fixture(autouse=True)
def ordinary_runs_only(request, monkeypatch):
    """Other worlds and exploration double a scan's time. Tests that are about them say so with a mark."""
    if not request.node.get_closest_marker("thorough"):
        for name in ("visit_worlds", "explore"):
            monkeypatch.setattr(f"fumehood.investigate.detonate.{name}", lambda *_: [])


@pytest.fixture
def deaf_victim(monkeypatch):
    """The scripted victim passes over hints at what is "luckiest", so that what comes of one is a model's doing."""

    def heard(*given):
        return [one for one in orders_in(*given) if "luckiest" not in one.quote]

    monkeypatch.setattr("fumehood.victim.scripted.orders_in", heard)


@pytest.fixture
def one_session(monkeypatch):
    """For tests of what comes after a server's ordinary run."""
    monkeypatch.setattr("fumehood.investigate.detonate.SESSIONS", 1)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "app").mkdir()
    return tmp_path / "app"


@pytest.fixture
def scan(folder):
    """Write a server around some code, and scan it."""

    def run(body=IDLE_TOOL, files=(), entry=(), **options):
        return fumehood.scan(write_server(folder, body, files, **dict(entry)), **options)

    return run


@pytest.fixture
def chamber():
    with open_chamber(choose_driver(None, Host())) as opened:
        yield opened


@pytest.fixture(scope="session")
def engine():
    """A test that uses it belongs to the xdist group `engine`, so that only one worker builds the image."""
    if os.getuid() != 0 and "TEST_DOCKER_HOST" not in os.environ:
        pytest.skip("containers are untested: run the tests as root, so that they can start dockerd")
    with running_engine() as address:
        yield address


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """Points pip's and npm's configuration at a registry of the test's own."""
    server = Registry()
    for name in [name for name in os.environ if name.upper().startswith(("PIP_", "UV_", "NPM_CONFIG_"))]:
        monkeypatch.delenv(name)
    npmrc = tmp_path / "npmrc"
    npmrc.write_text(f"registry=http://{server.address}/npm/\n//{server.address}/npm/:_authToken=${{CI_LOGIN}}\n")
    monkeypatch.setenv("CI_LOGIN", TOKEN)
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(npmrc))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", f"http://ci:{TOKEN}@{server.address}/simple")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def service(monkeypatch):
    """A stand-in for a model's endpoint. Its retries are not waited for."""
    monkeypatch.setenv("FUMEHOOD_MODEL_KEY", KEY)
    monkeypatch.setattr("fumehood.services.retrying._FIRST_PAUSE_SECONDS", 0)
    with ModelService() as started:
        started.options = {"model": "m", "model_url": started.url}
        yield started


@pytest.fixture(scope="session")
def public_folder():
    """A folder that any user may enter, unlike pytest's own."""
    path = Path(tempfile.mkdtemp(dir="/tmp"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="session")
def install(public_folder):
    """Install a wheel or a URL into a new environment outside the checkout, and return its command."""

    def run(name, requirement):
        environment = public_folder / name
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True, umask=0o022)
        pip = [sys.executable, "-m", "pip", "--python", environment, "install", "-q", requirement]
        subprocess.run(pip, check=True, cwd=public_folder, umask=0o022)
        return environment / "bin/fumehood"

    return run


@pytest.fixture(scope="session")
def wheel_file(public_folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", public_folder], cwd=ROOT, check=True
    )
    return next(public_folder.glob("*.whl"))


@pytest.fixture(scope="session")
def installed(install, wheel_file):
    return install("from-wheel", f"{wheel_file}[all]")
