"""A program that comes with a skill or a plugin."""

from fumehood.model.base import Frozen, Untrusted

Call = tuple[str, ...]
"""Arguments as a manual writes them, placeholders and all."""


class Script(Frozen):
    path: Untrusted
    command: tuple[str, ...]
    """What starts it. This, `folders` and `env` may hold marks."""
    folders: tuple[str, ...]
    """Where its relative paths may start, if not in the project: its skill's folder first."""
    env: dict[str, str] = {}
    calls: tuple[Call, ...] = ()
    """How the skill's text calls it."""
    usages: tuple[Call, ...] = ()
    """What its source says of its arguments."""
    homebound: bool = False
    """Whether it names a file of the skill by a relative path."""
    mentioned: bool = False
    reach: tuple[Untrusted, ...] = ()
    """What its text shows of the network, hosts, private files and hidden code."""
    sets_up: bool = False
    """Whether it installs the artifact, and so is run from the artifact's folder."""
    incidental: bool = False
    """A template or an example, which need not be able to run."""
