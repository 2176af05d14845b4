"""A home folder and a machine's managed settings that are a test's own."""

from fumehood.intake.sources.local import client_folders


def own_home(tmp_path, monkeypatch):
    home = tmp_path / "marguerite"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(client_folders, "SYSTEM", tmp_path / "system")
    for name, *_ in (*client_folders.MOVED, *client_folders.MANAGED_MOVED):
        monkeypatch.delenv(name, raising=False)
    return home
