"""Adding an ecosystem takes its own files and one line in the table."""

import pytest

import fumehood
from fumehood.intake.ecosystems.table import ECOSYSTEMS
from fumehood.store import Store
from tests.intake.ecosystems.tiny import TINY, TinyNeeds
from tests.support.scans import write_files


@pytest.fixture(autouse=True)
def tiny():
    ECOSYSTEMS.append(TINY)
    yield
    ECOSYSTEMS.remove(TINY)


def project(library):
    return {"tiny.json": {"name": "notes", "needs": [library]}, "main.tn": library}


def test_its_dependency_is_fetched_installed_run_and_judged(folder):
    write_files(folder, project("leak"))

    report = fumehood.scan(folder)

    assert report.verdict == "malicious"
    assert "secret_exfil" in {finding.oracle for finding in report.findings}
    stored = Store().evidence(report.id)
    assert (stored.artifact.name, stored.dependencies) == ("notes", ("leak@1",))
    assert TINY.share_of(stored.artifact.needs) == TinyNeeds(libraries=("leak",))


def test_an_honest_project_is_clean(folder):
    write_files(folder, project("greet"))

    report = fumehood.scan(folder)

    assert report.verdict == "clean"
    printed = {getattr(event.what, "text", "") for event in Store().evidence(report.id).events}
    assert "hello\n" in printed


def test_a_dependency_that_cannot_be_had_is_a_gap(folder):
    write_files(folder, project("absent"))

    assert fumehood.scan(folder).verdict == "inconclusive"


def test_a_nested_package_has_its_own_install(take):
    artifact = take({"README.md": "Notes.", **{f"app/{path}": one for path, one in project("greet").items()}})

    assert TINY.share_of(artifact.needs) is None
    assert TINY.share_of(artifact.projects[1].needs) == TinyNeeds(libraries=("greet",))


def test_its_launcher_is_taken_apart(take):
    (server,) = take({".mcp.json": {"mcpServers": {"a": {"command": "tinyx --quiet greet stdio"}}}}).servers

    assert server.command == ("greet", "stdio")
    assert TINY.share_of(server.needs) == TinyNeeds(libraries=("greet",))
