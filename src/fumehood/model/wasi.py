"""How a WebAssembly module is started."""

from fumehood.model.base import Frozen
from fumehood.model.marks import HOME

RUNNER = f"{HOME}/.wasmtime/run.py"
GRANT = "WASMTIME_EXTRA_DIR"
"""The variable that gives the runner one more folder to preopen. The module does not see it."""


class Bounds(Frozen):
    fuel: int = 5_000_000_000
    """About one for each instruction."""
    memory: int = 512 << 20
    output: int = 4 << 20


class Settings(Frozen):
    """The runner's first argument."""

    preopens: tuple[tuple[str, str], ...]
    """Each folder of the chamber, and what the module calls it."""
    serves: bool
    """Whether new input renews the fuel and the allowance of output."""
    bounds: Bounds
