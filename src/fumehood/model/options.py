"""What a caller may choose. Nothing here can loosen containment."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from fumehood.model.artifact import Kind
from fumehood.model.base import Frozen
from fumehood.model.errors import InputError

MODEL_RUNS, MODEL_STEPS, MODEL_TOKENS = 5, 12, 1_000_000
VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_HOST = re.compile(r"(?:[a-z]+://)?(?:\*\.)?([a-z0-9_](?:[a-z0-9_.-]*[a-z0-9])?)(?::\d+)?/?")
_DURATION = re.compile(r"(\d+(?:\.\d*)?|\.\d+) *([smh]?)")
_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}


class Secret(Frozen):
    """A variable that holds fresh bait as the artifact's own credential."""

    name: str
    host: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        name, at, host = text.partition("@")
        found = _HOST.fullmatch(host.lower())
        if not VARIABLE_NAME.fullmatch(name) or (at and not found):
            # The text is not repeated: someone who typed NAME=VALUE has just pasted a real secret.
            raise InputError("a secret is given as NAME or NAME@HOST, with no value: a fake one is made for it")
        return cls(name=name, host=found[1] if found else "")


class IntendedUse(NamedTuple):
    """What the user takes the target for, and starts it with. Of the options, intake knows only these."""

    kind: Kind | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}


class Timeouts(NamedTuple):
    start_seconds: float
    call_seconds: float


class Options(Frozen):
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    secrets: tuple[Secret, ...] = ()
    kind: Kind | None = None
    chamber: str | None = None
    timeout: float | None = None
    soak: float | None = None
    baselines: tuple[str, ...] = ()
    model: str | None = None
    analyst: str | None = None
    model_runs: int = Field(MODEL_RUNS, ge=1, le=100)
    model_steps: int = Field(MODEL_STEPS, ge=1, le=200)
    model_tokens: int = Field(MODEL_TOKENS, ge=1)
    intel: bool = False
    prove: bool = False

    @field_validator("model", "analyst")
    @classmethod
    def _unless_built_in(cls, name: str | None, field: ValidationInfo) -> str | None:
        return None if name == {"model": "scripted", "analyst": "template"}[str(field.field_name)] else name

    @field_validator("soak", mode="before")
    @classmethod
    def _in_seconds(cls, duration: object) -> object:
        if not isinstance(duration, str):
            return duration
        if not (found := _DURATION.fullmatch(duration.strip().lower())):
            raise InputError(f"{duration!r} is not a duration to soak for: write it like 30s, 10m or 2h")
        return float(found[1]) * _UNIT_SECONDS[found[2]]

    @classmethod
    def given(cls, *, secrets: Sequence[str], **others: object) -> Self:
        """What a caller passed, checked."""
        try:
            if isinstance(secrets, str):
                raise InputError("secrets is a list of names, not one string")
            return cls.model_validate({"secrets": [Secret.parse(str(one)) for one in secrets], **others})._checked()
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"{problem['loc'][0]}: {problem['msg'].lower()}") from error

    def _checked(self) -> Self:
        for name in self.env:
            if not VARIABLE_NAME.fullmatch(name):
                # It may be the start of a secret that was pasted with no name.
                shown = repr(name) if len(name) < 8 or re.fullmatch(r"[A-Z_ .-]+|[a-z_ .-]+", name) else "one name"
                raise InputError(f"{shown} is not a variable name: use letters, digits and underscores")
        for text in (*self.args, *self.env.values()):
            if re.search("[\0\ud800-\udfff]", text):
                raise InputError("server arguments and variables must be valid UTF-8 text with no NUL")
        if self.timeout is not None and not 0 < self.timeout <= 1e6:
            raise InputError("the timeout must be a number of seconds above 0 and at most 1000000")
        if self.soak is not None and not 0 < self.soak <= 1e6:
            raise InputError("a soak lasts more than 0 and at most 1000000 seconds")
        return self

    @property
    def intended_use(self) -> IntendedUse:
        return IntendedUse(self.kind, self.args, self.env)

    @property
    def scan_seconds(self) -> float:
        return (self.timeout or (1200 if self.model else 600)) + (self.soak or 0)

    @property
    def timeouts(self) -> Timeouts:
        """A start that takes more than a fifth of the scan leaves no room for five sessions."""
        return Timeouts(self.timeout / 5, self.timeout / 5) if self.timeout else Timeouts(30, 20)
