"""The failures that reach a caller. Each message says what happened, to what, and what to do next."""


class FumehoodError(Exception):
    """A scan could not be carried out."""


class InputError(FumehoodError):
    """The target, an option or a stored scan is missing or malformed."""


class NewerFormatError(InputError):
    """Something stored was written by a later release, in a form that this one does not know."""

    def __init__(self, what: object, version: int | None = None) -> None:
        super().__init__(what, version)

    def __str__(self) -> str:
        what, version = self.args
        return f"{what} is {f'in format {version}, ' if version else ''}from a newer Fumehood: upgrade to read it"


class ChamberError(FumehoodError):
    """No chamber works on this machine, so nothing was run."""


class RegistryError(FumehoodError):
    """A registry could not be reached, or served something unusable."""


class DiskError(FumehoodError):
    """One of Fumehood's own folders is full, or cannot be written to."""


class CancelledError(FumehoodError):
    """The caller's cancel signal was set. Nothing is stored."""
