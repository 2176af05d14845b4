import os
import stat

from fumehood.apps.cli.output import write_out
from fumehood.store import Store
from tests.support.cases import Scene
from tests.support.scans import cli, cli_here


def stored():
    scene = Scene()
    Store().save(report := scene.report(), scene.evidence())
    return report


def test_a_link_stays_and_its_file_keeps_its_mode(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    write_out("new", link)
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "new", 0o600)
    assert sorted(os.listdir(tmp_path)) == ["link", "real"]


def test_a_pipe_and_standard_output_are_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_out("new", pipe)
        assert reader.read() == "new"
    assert '"verdict"' in cli("show", stored().id, "--format=json", "--output=/dev/stdout").stdout


def test_prune_can_remove_the_latest_scans_too():
    stored()
    assert cli_here("prune", "--all-scans", "--keep-scans=1").returncode == 2
    assert (cli_here("prune", "--all-scans").returncode, Store().ids()) == (0, [])
