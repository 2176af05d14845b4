import os

import pytest

from fumehood.chamber.profile import PROFILE
from fumehood.supervisor.boxed.box import Copies


@pytest.mark.parametrize(("depth", "is_whole"), [(2, True), (19, False)])
def test_a_snapshot_says_whether_it_holds_everything(tmp_path, monkeypatch, depth, is_whole):
    monkeypatch.setattr(os, "chown", lambda *_: None)  # Only root may give the folders to the chamber's user.
    disk = Copies(PROFILE.limits, "user", tmp_path, tmp_path / "root")
    monkeypatch.chdir(tmp_path / "root/tmp")
    for _ in range(depth):
        os.mkdir("d" * 200)
        os.chdir("d" * 200)
    os.mkdir("kept")

    assert disk.save("deep", ()) is is_whole
