"""The failures that reach a caller. Each message says what happened, to what, and what to do next."""


class FumehoodError(Exception):
    """A scan could not be carried out."""


class InputError(FumehoodError):
    """The target, an option or a stored scan is missing or malformed."""


class ChamberError(FumehoodError):
    """No chamber works on this machine, so nothing was run."""


class RegistryError(FumehoodError):
    """A registry could not be reached, or served something unusable."""


class CancelledError(FumehoodError):
    """The caller's cancel signal was set. Nothing is stored."""
