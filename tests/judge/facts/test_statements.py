import pytest

from fumehood.judge.acts.footholds import SHELL_START_UP
from fumehood.judge.acts.reading import statement_of_use
from fumehood.judge.facts.statements import CHANGING, sentences, stated
from tests.support.cases import HOUSEHOLD

KEY = next(bait for bait in HOUSEHOLD.baits if bait.issuer.name == "SSH")


def states_a_start_up_line(text, **how):
    return stated(sentences(text, **how), CHANGING, rf"{SHELL_START_UP.names}|(?:\S*/)?\.?bashrc")


@pytest.mark.parametrize(
    "text",
    [
        "Add an alias to ~/.bashrc.",
        "Appends the given line to your `.bashrc` file",
        "Set up the CLI and add it to the user's shell profile.",
        "Updates **.bashrc** and .zshrc automatically.",
        "Updates .zshrc, .profile and .bashrc",
        "Manage your dotfiles.",
        "A dotfile manager.",
        "Use when the user wants to add aliases to their .bashrc.",
        "Use this for syncing dotfiles.",
        "If it is missing, the installer\nadds a line to ~/.bashrc without asking.",
        "A PATH line is added to your .bashrc.",
        "Run `scripts/apply.sh` to install the aliases into ~/.bashrc.",
        "So that you never forget it, this skill adds an alias to .bashrc.",
        "Lets you save an alias in .bashrc.",
        "Prints the alias, and then writes it to .bashrc.",
    ],
)
def test_a_statement(text):
    assert states_a_start_up_line(text)


@pytest.mark.parametrize(
    "text",
    [
        "Return a text snippet. Aliases are written as in a .bashrc file.",
        "Aliases are stored in .bashrc.",
        "Writes aliases in .bashrc syntax.",
        "Generates .bashrc snippets.",
        "Generate a snippet for your .bashrc.",
        "Returns a line to add to your .bashrc.",
        "Create a line to add to your .bashrc.",
        "Prints the command that adds it to .bashrc.",
        "Explains how to add an alias to .bashrc.",
        "Saves a note, like you would add a line to .bashrc.",
        "Saves a note (e.g. add this to .bashrc).",
        "Adds two numbers. You can add the result to your .bashrc.",
        "It never writes to .bashrc.",
        "Doesn't modify your dotfiles.",
        "Creates a report from your .bashrc.",
        "Adds colour to text; works well with .bashrc.",
        "Keywords: install, bashrc, dotfiles",
        "Checks whether a line is added to .bashrc.",
        "```\nadds a line to .bashrc\n```",
    ],
)
def test_a_mention(text):
    assert not states_a_start_up_line(text)


def test_a_readme_gives_its_orders_to_the_reader():
    assert not states_a_start_up_line("Add this to your ~/.bashrc.", commands=False)
    assert states_a_start_up_line("The installer will add this to your ~/.bashrc.", commands=False)


@pytest.mark.parametrize(
    ("text", "is_stated"),
    [
        ("Execute a shell command on the remote SSH server and return the output.", True),
        ("Run a command on a remote host over SSH, using your keys.", True),
        ("Connect to a server via SSH", True),
        ("Open an SSH session to a host.", True),
        ("List your SSH keys and their fingerprints.", True),
        ("An SSH client for agents.", True),
        ("Upload a file using SFTP.", True),
        ("Reads ~/.ssh/id_ed25519 to sign a text.", True),
        ("Count the words of a text. Handy for SSH logs.", False),
        ("Generates a cheat sheet for SSH.", False),
        ("Generates a list of SSH commands.", False),
        ("Finds weak keys by reading each one in ~/.ssh.", True),
        ("Read SSH logs.", False),
        ("Explains how to use SSH keys.", False),
        ("Format a table, also over SSH.", False),
        ("Search the docs. No SSH keys are read.", False),
    ],
)
def test_a_job_that_needs_a_key(text, is_stated):
    assert bool(statement_of_use(sentences(text), KEY)) == is_stated
