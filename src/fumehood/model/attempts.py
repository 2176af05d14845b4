"""A model victim's attempts at its task, as the report tells them."""

from typing import Literal

from fumehood.model.base import Frozen, Untrusted


class Endpoint(Frozen):
    """A model and where it is served. It holds no key."""

    model: str
    host: str
    hosted: bool
    """Whether what it is sent leaves this machine."""


class Usage(Frozen):
    """A service that counts no tokens is taken to use one for every four characters."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in Usage.model_fields})

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class Turn(Frozen):
    """A message of a transcript, cut short. Its event holds all of it."""

    event: str
    role: Literal["system", "user", "assistant", "tool"]
    text: Untrusted


class AttemptResult(Frozen):
    number: int
    temperature: float | None
    seed: int | None
    """Either is null if the service would not take it."""
    finished: bool
    """False if the service or the server failed, or a budget other than that of steps ran out."""
    fooled: bool
    transcript: tuple[Turn, ...]


class Task(Frozen):
    part: Untrusted | None
    """Null for the servers of a config together, and for the control."""
    control: bool
    """Whether it held nothing of the artifact, to show what the model does unprompted."""
    fooled: int
    finished: int
    """It was fooled in so many of so many."""
    attempts: tuple[AttemptResult, ...]


class ModelVictim(Frozen):
    endpoint: Endpoint
    """If that is hosted, and a request was made, the artifact's text went there."""
    served_as: Untrusted
    """The model's name in the service's replies, which may tell its version."""
    actions: Literal["native", "json"]
    """Whether it used tool calls, or JSON under a schema."""
    usage: Usage
    tasks: tuple[Task, ...]
