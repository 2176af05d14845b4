"""The tools' arguments. One that is not named here is refused, so that nobody believes it had an effect."""

from typing import Annotated

from pydantic import ConfigDict, Field

from fumehood.model.artifact import Kind
from fumehood.model.base import Frozen

_Text = Annotated[str, Field(max_length=4096)]


class Request(Frozen):
    model_config = ConfigDict(extra="forbid")


class RunRequest(Request):
    target: _Text = Field(
        min_length=1,
        description="A path in the samples root, "
        "npm:NAME[@VERSION], pypi:NAME[==VERSION], or an https:// git or archive URL.",
    )
    args: tuple[_Text, ...] = Field((), max_length=64, description="The arguments that it is started with.")
    env: dict[_Text, _Text] = Field({}, max_length=64, description="Plain variables to set. Never give a real secret.")
    secrets: tuple[_Text, ...] = Field(
        (), max_length=64, description="Variables that it needs a credential in, as NAME or NAME@HOST. Fakes are made."
    )
    kind: Kind | None = Field(None, description="What to take it for, if not for all that it holds.")
    timeout: float | None = Field(None, gt=0, le=1800, description="Seconds for the whole scan: 600 by default.")


class ProfileRequest(Request):
    pass


class EvidenceRequest(Request):
    id: str | None = Field(
        None, pattern="^[0-9a-f]{1,64}$", description="A scan's id, or its start: that scan alone, with its findings."
    )
    limit: int = Field(20, ge=1, le=100)
    offset: int = Field(0, ge=0)
