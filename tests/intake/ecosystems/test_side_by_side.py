"""Two ecosystems in one artifact."""

import json

import pytest

from fumehood.host.programs import Host
from fumehood.intake.ecosystems.npm import NPM
from fumehood.intake.ecosystems.registries import Registries
from fumehood.intake.supply import Supply
from fumehood.intake.take_in import take_in
from fumehood.intake.target import parse_target
from fumehood.model.options import IntendedUse
from tests.intake.ecosystems.registry.conftest import PLATFORM
from tests.support.registry import tarball

FROM_GIT = "git+https://code.test/dep.git"
PYPROJECT = f"[project]\nname='lib'\ndependencies=['six', 'dep @ {FROM_GIT}']\n[project.optional-dependencies]\nx=['y']"


def test_a_setup_script_beside_any_package_json_makes_a_package(take):
    files = {"README.md": "Notes.", "a/setup.py": "print(1)", "a/package.json": {"type": "module"}, "a/a.js": ""}

    assert [project.folder for project in take(files).projects] == [".", "a"]


def test_a_server_with_extras_reports_what_its_package_cannot_fetch(take):
    artifact = take(
        {
            ".mcp.json": {"mcpServers": {"a": {"command": "uv run --extra x server.py"}}},
            "pyproject.toml": PYPROJECT,
            "package.json": {"dependencies": {"other": FROM_GIT, "tiny": "1"}},
            "server.py": "",
        }
    )

    (server,) = artifact.servers
    assert server.needs.unfetchable == (f"dep @ {FROM_GIT}", f"other@{FROM_GIT}")
    assert NPM.share_of(server.needs) is None


def test_a_python_package_in_an_npm_workspace_reports_what_it_cannot_fetch(take):
    member = {"a/package.json": {"dependencies": {"other": FROM_GIT}}, "a/pyproject.toml": PYPROJECT, "a/lib.py": ""}

    artifact = take({"package.json": {"workspaces": ["a"]}, **member})

    assert artifact.needs.unfetchable == (f"other@{FROM_GIT}",)
    assert artifact.projects[1].needs.unfetchable == (f"dep @ {FROM_GIT}",)


@pytest.fixture
def release(registry, take):
    with Registries(Host(), take.cache, lambda: PLATFORM, lambda: 60) as registries:
        supply = Supply(Host(), registries, take.cache, lambda: None)
        yield lambda target: take_in(parse_target(target).place, IntendedUse(), (), supply)


def test_a_release_may_say_that_it_is_a_server_in_another_ecosystems_manifest(registry, release):
    files = {"PKG-INFO": "Name: notes\nVersion: 1", "package.json": json.dumps({"mcpName": "test/notes"})}
    registry.publish_python("notes-1.tar.gz", tarball("notes-1", files))

    artifact = release("pypi:notes")

    assert ([server.name for server in artifact.servers], artifact.projects) == (["notes"], ())
