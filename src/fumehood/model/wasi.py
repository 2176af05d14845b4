"""How a WebAssembly module is started."""

from fumehood.model import limits
from fumehood.model.base import Frozen
from fumehood.model.marks import HOME

RUNNER = f"{HOME}/.wasmtime/run.py"
GRANT = "WASMTIME_EXTRA_DIR"
"""The variable that gives the runner one more folder to preopen. The module does not see it."""


class Bounds(Frozen):
    fuel: int = limits.MODULE_FUEL
    """About one for each instruction."""
    memory: int = limits.MODULE_MEMORY_BYTES
    output: int = limits.MODULE_OUTPUT_BYTES


class Settings(Frozen):
    """The runner's first argument."""

    preopens: tuple[tuple[str, str], ...]
    """Each folder of the chamber, and what the module calls it."""
    serves: bool
    """Whether new input renews the fuel and the allowance of output."""
    bounds: Bounds
