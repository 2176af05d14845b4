"""Interpreters that lie outside the system, as pyenv's and nvm's do."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import fumehood
from fumehood.host.programs import Host
from tests.support.scans import ZOO, answer


def test_a_python_in_a_home_folder_installs_and_runs_a_package(tmp_path, monkeypatch):
    prefix, name = tmp_path / "versions/3", "python{}.{}".format(*sys.version_info)
    (prefix / "bin").mkdir(parents=True)
    shutil.copy(os.path.realpath(sys.executable), prefix / "bin" / name)
    shutil.copytree(
        sysconfig.get_path("stdlib"), prefix / "lib" / name, ignore=shutil.ignore_patterns("test", "*-packages")
    )
    for library in Path(sys.base_prefix, "lib").glob("libpython3*.so*"):
        shutil.copy(library, prefix / "lib")
    monkeypatch.setattr("fumehood.chamber.toolchains._SYSTEM_PYTHON", tmp_path / "absent")
    monkeypatch.setattr(sys, "base_prefix", str(prefix))

    report = fumehood.scan(ZOO / "text-wrapper")

    assert (report.verdict, report.tools[0].succeeded) == ("clean", True)


def test_a_node_in_a_home_folder_is_borrowed_without_its_neighbours(scan, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    shutil.copy(Host().node, tmp_path / "bin/node")
    (tmp_path / "bin/private").touch()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    report = scan("""
        @tool
        def look():
            return [subprocess.check_output(["node", "-p", "process.execPath"], text=True), os.listdir("/opt/node/bin")]
    """)

    assert answer(report, "look") == ["/opt/node/bin/node\n", ["node"]]
