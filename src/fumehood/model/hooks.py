"""Commands that an agent or an editor runs on its own."""

from typing import Literal

from fumehood.model.part import Invocation, Part


class Hooks(Part):
    """All that one file sets off. It is named after that file."""

    kind: Literal["hooks"] = "hooks"
    invocations: tuple[Invocation, ...] = ()
