"""Why a call failed. The pipeline's own messages can quote an artifact's files, so none of them is passed on."""

import sys
import traceback

from pydantic import ValidationError

from fumehood.apps.confined import OutsideRootsError
from fumehood.model.errors import ChamberError, FumehoodError, InputError, RegistryError

_ASK = "The reason may quote the artifact, so it is withheld: the user can see it with `fumehood scan TARGET`."
_REASONS: dict[type[Exception], str] = {
    OutsideRootsError: "Refused: the target is outside the samples root. Only the user can change that root.",
    InputError: f"The target does not exist, or is nothing that can be scanned. {_ASK}",
    ChamberError: "No chamber works on this machine, so nothing was run. The user can run `fumehood doctor`.",
    RegistryError: f"The target could not be downloaded. {_ASK}",
    FumehoodError: f"The scan could not be carried out or stored. {_ASK}",
}


class RefusalError(Exception):
    """Its message holds only words of Fumehood's and of the caller's."""


def malformed(error: ValidationError) -> RefusalError:
    problems = (f"{str(one['loc'][0])[:60]}: {one['msg']}" for one in error.errors()[:5])
    return RefusalError(f"Bad arguments. {'; '.join(problems)}.")


def reason(error: Exception) -> str:
    if isinstance(error, RefusalError):
        return str(error)
    if known := next((text for kind, text in _REASONS.items() if isinstance(error, kind)), None):
        return f"{known} There is no verdict."
    # Some clients show a server's log to their model, so that too gets no message.
    print(*traceback.format_tb(error.__traceback__), type(error).__name__, sep="", file=sys.stderr)
    return f"Fumehood failed. {_ASK} There is no verdict."
