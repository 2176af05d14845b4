"""Two ecosystems in one artifact."""

from fumehood.intake.ecosystems.npm import NPM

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
