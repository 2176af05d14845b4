"""A Docker engine of the tests' own, with the chamber's image built on a root file system made here."""

import contextlib
import json
import os
import shutil
import ssl
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

from fumehood.chamber.drivers import choose_driver
from fumehood.host.programs import Host

BASE = "fumehood-test-base"
# Debian's runsc takes a new kernel's empty network namespace for the host's, unless it is told that there is none.
_RUNTIMES = {"runsc": {"path": "/usr/bin/runsc", "runtimeArgs": ["--net-raw", "--network=none"]}}


def docker(*words, **options):
    return subprocess.run(["docker", *words], capture_output=True, text=True, check=True, **options).stdout


def containers(program="docker"):
    return subprocess.check_output([program, "ps", "--all", "--format", "{{.Names}}"], text=True).split()


@contextlib.contextmanager
def _daemon(folder):
    (folder / "daemon.json").write_text(json.dumps({"runtimes": _RUNTIMES}))
    address = f"unix://{folder}/socket"
    places = [f"--{name}={folder}/{name}" for name in ("data-root", "exec-root", "pidfile")]
    offline = ["--iptables=false", "--ip6tables=false", "--bridge=none", "--ip-forward=false"]
    command = ["/usr/sbin/dockerd", f"--host={address}", f"--config-file={folder}/daemon.json", *places, *offline]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as daemon:
        try:
            while subprocess.run(["docker", "--host", address, "version"], capture_output=True).returncode:
                assert daemon.poll() is None, (folder / "log").read_text()
                time.sleep(0.2)
            yield address
        finally:
            daemon.terminate()
            daemon.wait()
            for line in reversed(Path("/proc/self/mounts").read_text().splitlines()):
                if (place := line.split()[1]).startswith(f"{folder}/"):  # It leaves its network namespace mounted.
                    subprocess.run(["umount", "--lazy", place], check=True)


def _import_base(root):
    """Like the usual base, it is a Debian with node and npm in /usr/local. It installs as this machine does."""
    subprocess.run(["/usr/sbin/debootstrap", "--variant=minbase", "bookworm", root], check=True, capture_output=True)
    shutil.rmtree(root / "var/cache/apt/archives")
    (root / "etc/dpkg/dpkg.cfg.d/hurry").write_text("force-unsafe-io\n")
    host = Host()
    shutil.copy(host.node, root / "usr/local/bin/node")
    shutil.copytree(host.npm.parent.parent, root / "usr/local/lib/node_modules/npm")
    shutil.copy(ssl.get_default_verify_paths().cafile, root / "etc/trusted.pem")
    configured = subprocess.run(["python3", "-m", "pip", "config", "get", "global.index-url"], capture_output=True)
    index = os.environ.get("PIP_INDEX_URL") or configured.stdout.decode().strip()
    (root / "etc/pip.conf").write_text("[global]\ncert = /etc/trusted.pem\n" + f"index-url = {index}\n" * bool(index))
    with subprocess.Popen(["tar", "-C", root, "-c", "."], stdout=subprocess.PIPE) as archive:
        docker("import", "-", BASE, stdin=archive.stdout)


@contextlib.contextmanager
def running_engine():
    """With TEST_DOCKER_HOST, that engine is used, and keeps its images for the next time."""
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        address = os.environ.get("TEST_DOCKER_HOST") or stack.enter_context(_daemon(Path(name)))
        stack.enter_context(mock.patch.dict(os.environ, DOCKER_HOST=address, FUMEHOOD_BASE_IMAGE=BASE))
        stack.enter_context(mock.patch.dict(os.environ, FUMEHOOD_GVISOR="0"))
        if not docker("images", "--quiet", BASE):
            _import_base(Path(name, "base"))
        choose_driver("docker", Host())
        yield address
