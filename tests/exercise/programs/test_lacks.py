import subprocess

import pytest

from fumehood.exercise.diagnosis import Ending, why_not_loaded


def why(shell, script, folder):
    (folder / "hook.sh").write_bytes(script.encode())
    done = subprocess.run([shell, "hook.sh"], cwd=folder, capture_output=True)
    return why_not_loaded(Ending(code=done.returncode, printed=(done.stdout + done.stderr).decode()))


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("script", ["if true; then\r\n  true\r\nfi\r\n", "set -e\r\n", "echo 'a\n", "a b (\n"])
def test_a_script_that_its_shell_cannot_read_did_not_run(shell, script, folder):
    assert "cannot be loaded here" in why(shell, script, folder)


def test_a_linter_that_finds_a_syntax_error_did_run(folder):
    assert why("sh", "echo 'a.py has a syntax error: fix it'; exit 2", folder) is None
