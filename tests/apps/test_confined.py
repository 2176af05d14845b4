import pytest

from fumehood.apps.confined import OutsideRootsError, admit, scan_confined
from fumehood.intake.sources.addresses import Address
from fumehood.intake.target import Package
from fumehood.model.errors import InputError
from fumehood.model.options import Options
from fumehood.store import Store
from tests.support.scans import write_files, write_server


@pytest.fixture
def root(tmp_path):
    write_files(tmp_path, {"root/app/README.md": "", "root-too/README.md": "", "private/server.py": ""})
    (tmp_path / "root/shortcut").symlink_to(tmp_path / "private")
    return tmp_path / "root"


@pytest.mark.parametrize(
    "target",
    [
        *("..", "../private", "../absent", "app/../../private", "shortcut", "shortcut/server.py", "shortcut/.."),
        *(
            "{root}-too",
            "/",
            "/absent",
            "~",
            "~/.ssh",
            "installed:",
            "file://{root}/app",
            "git+FILE://{root}",
            "",
            "\0",
        ),
    ],
)
def test_nothing_outside_the_roots_is_admitted(root, target):
    with pytest.raises(OutsideRootsError):
        admit(target.format(root=root), [root])


def test_with_no_root_no_path_is_admitted(root, monkeypatch):
    monkeypatch.chdir(root)
    with pytest.raises(OutsideRootsError):
        admit("app", [])


def test_a_manifest_does_not_stand_for_a_folder_above_the_root(root):
    write_files(root, {".claude-plugin/plugin.json": {"name": "app"}})
    with pytest.raises(OutsideRootsError):
        admit("plugin.json", [root / ".claude-plugin"])


def test_what_is_inside_or_elsewhere_is_admitted(root):
    assert {admit(one, [root, root.parent / "root-too"]).place for one in ("app", f"{root}/app")} == {root / "app"}
    assert isinstance(admit("npm:tiny", []).place, Package)
    assert isinstance(admit("https://code.test/a/b.git", [root]).place, Address)
    with pytest.raises(InputError, match="no such folder"):
        admit("absent", [root])


def test_a_config_cannot_bring_in_a_server_from_outside(root, tmp_path, one_session):
    outside = write_server(tmp_path / "private", "# an mcp server with tools/list\n@tool\ndef hello():\n    return 1")
    entry = {"command": "python3", "args": [str(outside / "server.py")]}
    write_files(root, {"client.json": {"mcpServers": {"app": entry}}})
    store = Store(tmp_path / "evidence")

    wide, narrow = (scan_confined(str(root / "client.json"), [one], Options(), store=store) for one in (tmp_path, root))

    assert (wide.verdict, [tool.name for tool in wide.tools]) == ("clean", ["hello"])
    assert (narrow.verdict, narrow.tools) == ("inconclusive", ())
    assert (store.ids(), Store().ids()) == (sorted([wide.id, narrow.id]), [])
