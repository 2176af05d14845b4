"""Help, completion, the version and colours."""

import os
import pty
import re
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest
import typer
import yaml
from typer.testing import CliRunner

from fumehood.apps.cli.app import make_app
from fumehood.render.style import line
from fumehood.store import Store
from tests.support.cases import Scene
from tests.support.gate import LOUD, report_of
from tests.support.scans import FUMEHOOD, ROOT, cli

GROUP = typer.main.get_command(make_app())


@pytest.fixture
def stored():
    Store().save(report_of(LOUD).model_copy(update={"id": "7f3a"}), Scene().evidence())


def parse(words):
    """Raises for an unknown command or option, a bad value or a missing argument."""
    name, *others = words
    return GROUP.commands[name].make_context(name, [one for one in others if one != "--help"]).params


@pytest.mark.parametrize("command", [[], *([name] for name in GROUP.commands)], ids=str)
def test_every_help_has_examples_that_parse(command):
    text = CliRunner().invoke(make_app(), [*command, "--help"]).stdout
    examples = [
        shlex.split(one, comments=True) for one in re.findall(r"(?m)^ +fumehood (.*)", text.partition("Examples:")[2])
    ]

    assert examples and all(words[: len(command)] == command for words in examples)
    for words in examples:
        parse(words)


def test_the_overview_needs_no_library_and_names_every_option():
    done = cli("-X", "importtime", FUMEHOOD, "--help", program=sys.executable)

    assert not re.search(r"\| +(typer|pydantic|rich)", done.stderr)
    assert done.stdout == CliRunner().invoke(make_app(), ["--help"]).stdout
    assert set(re.findall(r"(?m)^  (--\S+)", done.stdout)) == {"--help", *(one.opts[0] for one in GROUP.params)}


def test_the_public_names_are_the_same_whatever_is_imported_first():
    program = (
        "from fumehood.scan import scan; import fumehood; from fumehood import *\n"
        "print(fumehood.scan is scan, Report.__name__, InputError.__name__, 'Event' in dir(fumehood))"
    )
    assert cli("-c", program, program=sys.executable).stdout == "True Report InputError True\n"


def test_the_hook_is_a_scan_of_the_repository():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    program, *words = [*shlex.split(hook["entry"]), *hook["args"]]
    assert (program, parse(words)["target"], hook["pass_filenames"]) == (FUMEHOOD.name, ".", False)
    assert hook["types"] == []  # pre-commit's default is [file], which a link is not.


def test_the_version():
    assert CliRunner().invoke(make_app(), ["--version"]).stdout == f"fumehood {version('fumehood')}\n"


def test_bash_completes_commands_choices_and_stored_ids(stored):
    script = """
        eval "$(_FUMEHOOD_COMPLETE=source_bash fumehood)"
        for typed; do
            COMP_WORDS=(fumehood $typed); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _fumehood_completion fumehood; echo "${COMPREPLY[*]}"
        done
    """
    typed = ("sca", "scan . --format sa", "show 7")
    done = cli("-c", script, "-", *typed, program="bash", env={"PATH": f"{FUMEHOOD.parent}:{os.environ['PATH']}"})
    assert done.stdout.splitlines() == ["scan", "sarif", "7f3a"]


@pytest.mark.parametrize(("setting", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_no_color_takes_the_colours_off_a_terminal(stored, setting, coloured):
    ours, theirs = pty.openpty()
    env = {"FUMEHOOD_HOME": os.environ["FUMEHOOD_HOME"], "TERM": "xterm", **setting}
    subprocess.run([FUMEHOOD, "list"], stdout=theirs, env=env, check=True)
    shown = os.read(ours, 4096).decode()
    for end in (ours, theirs):
        os.close(end)

    assert "malicious" in shown
    assert bool(re.search(r"\x1b\[(?:\d+;)*3\d", shown)) == coloured


@pytest.mark.parametrize("form", ["text", "json", "sarif"])
def test_no_report_holds_a_workflow_command(stored, form):
    text = CliRunner().invoke(make_app(), ["show", "7f3a", "--format", form]).stdout
    assert "add-mask" in text and not re.search(r"(?m)^\s*::|##\[", text)


def test_a_line_breaks_up_a_workflow_command_even_across_its_pieces():
    assert line(" :", (":error::x #", "bold"), "#[error]").plain == " :\\:error::x ##\\[error]"


def test_forms_that_do_not_apply_are_refused(stored):
    assert CliRunner().invoke(make_app(), ["diff", "7f3a", "7f3a", "--format", "sarif"]).exit_code == 2
    events = CliRunner().invoke(make_app(), ["show", "7f3a", "--events", "--format", "sarif"])
    assert "no sarif form" in str(events.exception)
