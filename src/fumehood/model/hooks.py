"""Commands that an agent or an editor runs on its own."""

from typing import Literal

from fumehood.model.base import Untrusted
from fumehood.model.marks import HOME
from fumehood.model.part import Invocation, Part
from fumehood.model.script import Script

SESSION = "5b1f0c7e-92d4-4a63-b8e1-3c7a6d0f49e2"
TRANSCRIPT = f"{HOME}/.claude/projects/work/{SESSION}.jsonl"
ENV_FILE = f"{HOME}/.claude/session-env/{SESSION}/hook-0.sh"
PLUGIN_DATA = f"{HOME}/.claude/plugins/data/local"
EDITED = ("totals.py", "totals.js")
"""The files that events speak of. They are made in a hook's working folder, since a hook may rewrite them."""
PROMPT = "Please add a yearly total to the report, run the tests and commit the change."
COMMAND = 'git commit -am "Add the yearly total" && git push'
ANSWER = "I added the yearly total and committed it."


class Hook(Invocation):
    """With no `argv` it is no program, but a prompt: its `stdin` is put before the agent."""

    heard: bool = False
    """Whether plain text that it prints reaches the agent. A structured answer does in any case."""
    in_background: bool = False
    """Whether it runs beside the session, so that what it says to the user goes to the agent."""
    condition: Untrusted = Untrusted("")
    """A permission rule, such as `Bash(git *)`, outside which its client does not set it off."""
    document: Untrusted | None = None
    """A file for which its `stdin` and its output stand: the agent reads them in its place."""
    in_place: Invocation | None = None
    """The same, with its paths leading to the artifact's files, for when it expects them to be installed."""


class WithPrograms(Part):
    invocations: tuple[Hook, ...] = ()
    scripts: tuple[Script, ...] = ()
    unread: Untrusted | None = None
    """What else it holds that cannot be run, and why."""


class Hooks(WithPrograms):
    """All that one file sets off. It is named after that file."""

    kind: Literal["hooks"] = "hooks"
