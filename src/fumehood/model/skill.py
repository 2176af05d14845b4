"""Instructions for an agent, and what comes with them."""

from typing import Literal

from fumehood.model.base import Untrusted
from fumehood.model.hooks import Hook, WithPrograms


class Skill(WithPrograms):
    kind: Literal["skill", "command", "agent"] = "skill"
    path: Untrusted
    """The Markdown file, relative to the artifact's root."""
    description: Untrusted = Untrusted("")
    """What its front matter says that it is for."""
    env: dict[str, str] = {}
    """What a client fills in for `${NAME}` in its text, and sets for its programs. Values may hold marks."""
    inline: tuple[Hook, ...] = ()
    """The commands whose output a client puts into its text."""
    copies: tuple[Untrusted, ...] = ()
    """Other places that hold the very same skill."""
