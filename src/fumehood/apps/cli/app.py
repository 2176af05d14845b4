"""Parses the command line, runs the command, and turns its errors into exit codes."""

import importlib
import signal
import sys
import traceback
from collections.abc import Iterable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from fumehood.apps.cli.commands import COMMANDS, epilog, overview
from fumehood.apps.cli.output import BAD_INPUT, INCONCLUSIVE, complain, prepare_streams
from fumehood.model.errors import FumehoodError, InputError


class _Root(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(overview())


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"fumehood {version('fumehood')}")
        raise typer.Exit


def _root(_version: Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True)] = False) -> None:
    pass


def make_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=_Root, callback=_root, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    for name in names:
        module, function, summary = COMMANDS[name]
        command = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        app.command(name, short_help=summary, epilog=epilog(name))(command)
    return app


def run() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that a rented box is deleted.
    prepare_streams()
    try:
        app = make_app([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)
        # Expanded, `--env A=%B%` would bring a variable of the host into the chamber, however it was quoted.
        app(windows_expand_args=False)
    except FumehoodError as error:
        complain(error)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else INCONCLUSIVE)
    except Exception:  # Python's own exit code for this is 1, which would read as findings.
        traceback.print_exc()
        sys.exit(INCONCLUSIVE)
