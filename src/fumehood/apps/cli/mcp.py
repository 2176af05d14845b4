"""`fumehood mcp`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from fumehood.apps.cli import parameters as p
from fumehood.chamber.drivers import check_name
from fumehood.host.extras import require_extra
from fumehood.model.errors import InputError
from fumehood.store import Store


def mcp(
    root: p.Roots = None,
    evidence: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep its scans here, apart from your own.")
    ] = None,
    chamber: p.Chamber = None,
) -> None:
    """Serve MCP on standard input and output, so that an agent can check something before installing it."""
    require_extra("mcp", "mcp")
    roots = p.roots(root)
    check_name(chamber)  # It is not tried yet: a client waits only seconds for a start.
    store = _store_in(evidence, roots) if evidence else Store()
    from fumehood.apps.mcp_server.detonator import Detonator
    from fumehood.apps.mcp_server.server import serve  # The SDK is slow to import.

    serve(Detonator(roots, store, chamber))


def _store_in(folder: Path, roots: tuple[Path, ...]) -> Store:
    """It is laid out like FUMEHOOD_HOME, so that the other commands can read it."""
    scans = Path(os.path.realpath(folder / "scans"))
    if any(scans.is_relative_to(root) for root in roots):
        raise InputError(f"--evidence {folder} is inside a root, where a scan would copy it: choose another folder")
    try:
        scans.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise InputError(f"cannot keep evidence in {folder} ({error.strerror}): choose another folder") from error
    return Store(scans)
