"""Published libraries, from the registries that this machine is configured for."""

import pytest

import fumehood


@pytest.mark.parametrize(
    ("target", "tests"),
    [("pypi:itsdangerous==2.2.0", "297 passed, 0 failed"), ("npm:json-schema-traverse@1.0.0", "10 passed, 0 failed")],
)
def test_an_honest_project_is_clean_and_ran_its_tests(target, tests):
    report = fumehood.scan(target)

    reasons = {line.step: line.reason for line in report.coverage}
    assert (report.verdict, report.artifact.kind) == ("clean", "repo")
    assert {"install", "import"} < reasons.keys()
    assert reasons["test"].endswith(tests)
