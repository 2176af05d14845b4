"""Scans for a caller that may read only some of this machine's folders."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from fumehood.intake.sources.addresses import Address, parse_address
from fumehood.intake.sources.own_folders import confined_to, is_in_reach
from fumehood.intake.target import INSTALLED, Target, parse_target
from fumehood.model.errors import InputError
from fumehood.model.events import Event
from fumehood.model.options import Options
from fumehood.model.report import Report
from fumehood.scan import carry_out
from fumehood.store import Store


class OutsideRootsError(InputError):
    """It says the same whether or not the path exists."""

    def __init__(self) -> None:
        super().__init__("that is outside the folders that may be scanned: give a path in them, a package or a URL")


def admit(target: str, roots: Sequence[Path]) -> Target:
    """A relative path starts from the first root."""
    if target == INSTALLED:
        raise OutsideRootsError
    if target.startswith(("npm:", "pypi:")):
        return parse_target(target)
    path = os.path.join(*roots[:1], target)
    with confined_to(roots):
        is_inside = bool(target) and "\0" not in target and not target.startswith("~") and is_in_reach(Path(path))
        if not (is_inside and os.path.exists(path)) and (address := parse_address(target)):
            return _remote(target, address)
        if not is_inside:
            raise OutsideRootsError
        if not os.path.exists(path):
            raise InputError("there is no such folder or file among those that may be scanned")
        # A manifest stands for its folder, which may lie higher up.
        if isinstance((found := parse_target(os.path.abspath(path))).place, Path) and is_in_reach(found.place):
            return replace(found, text=target)
    raise OutsideRootsError


def _remote(text: str, address: Address) -> Target:
    """A repository on disk can borrow objects from any other."""
    if address.url.startswith("file:") or not isinstance((found := parse_target(text)).place, Address):
        raise OutsideRootsError
    return found


def scan_confined(
    target: str,
    roots: Sequence[Path],
    options: Options,
    *,
    scan_id: str | None = None,
    store: Store | None = None,
    on_event: Callable[[Event], None] | None = None,
    cancel: threading.Event | None = None,
) -> Report:
    """What a config names outside the roots is not read either."""
    wanted = admit(target, roots)
    with confined_to(roots):
        return carry_out(wanted, options, scan_id=scan_id, store=store, on_event=on_event, cancel=cancel)
