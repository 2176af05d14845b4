"""What is shown beside the verdict. None of it is an input to that."""

from typing import Literal

from fumehood.model.attempts import Endpoint, Usage
from fumehood.model.base import Frozen, Untrusted


class Analysis(Frozen):
    explanation: Untrusted
    advice: Untrusted
    """Both have the artifact's names put back in."""
    cites: tuple[str, ...]
    by_model: bool = False
    """If not, the template wrote it."""
    endpoint: Endpoint | None = None
    """The model that was asked, whether or not its text was kept."""
    usage: Usage = Usage()


class Lead(Frozen):
    """An advisory or a search result: a stranger's words."""

    source: Literal["osv", "tavily"]
    subject: Untrusted
    title: Untrusted
    url: Untrusted
    text: Untrusted


class Sent(Frozen):
    source: Literal["osv", "tavily"]
    subject: Untrusted


class Intel(Frozen):
    sent: tuple[Sent, ...]
    """Every name that left the machine."""
    leads: tuple[Lead, ...]
