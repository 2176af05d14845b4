"""The options that several commands take."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from fumehood.apps.cli.output import Format
from fumehood.chamber.drivers import DRIVERS
from fumehood.intake.secrets.mask import HIDDEN
from fumehood.intake.secrets.scrub.shapes import is_wordy
from fumehood.intake.sources.addresses import without_credentials
from fumehood.investigate.peers.table import PEERS
from fumehood.model.artifact import Kind
from fumehood.model.errors import InputError
from fumehood.model.report import Level
from fumehood.services.agents import AGENTS
from fumehood.services.providers import KEY_VARIABLE, PROVIDERS
from fumehood.store import Store

_BASELINES = f"Show what an installed scanner says of it too: {', '.join(peer.name for peer in PEERS)}."
_MODELS = (
    f"PROVIDER:MODEL, with one of {', '.join(PROVIDERS)}; your own {' or '.join(AGENTS)} command; "
    "or a model at --model-url."
)


def stored_ids() -> list[str]:
    """For the shell to complete."""
    return Store().ids()


Form = Annotated[Format, typer.Option("--format", help="The form of the report.")]
PlainForm = Annotated[Literal["text", "json"], typer.Option("--format", help="The form of the answer.")]
Output = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the report here, not to standard output.")]
FailOn = Annotated[Level, typer.Option(help="Exit 1 on a finding at or above this level.")]
Accept = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Let the findings in this TOML file pass. It must lie outside the target."),
]
ServerArguments = Annotated[
    list[str] | None,
    typer.Argument(metavar="[-- ARGUMENTS]", help="For the server or the program itself.", show_default=False),
]
Env = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Set a variable. A secret in it is swapped for bait.")
]
Secrets = Annotated[
    list[str] | None, typer.Option(metavar="NAME[@HOST]", help="Plant bait as the server's own credential.")
]
KindOf = Annotated[Kind | None, typer.Option(help="What to take it for, if not for all that it holds.")]
Chamber = Annotated[
    str | None,
    typer.Option(
        metavar="KIND",
        help="bwrap, docker, podman or daytona. By default, the first local one that works.",
        autocompletion=lambda: list(DRIVERS),
    ),
]
Timeout = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help="Bound the scan, and give a start or a call a fifth of that. Without it: 600 (1200 with --model), "
        "30 for a start and 20 for a call.",
    ),
]
Soak = Annotated[
    str | None,
    typer.Option(metavar="DURATION", help="Also watch it idle in real time, on top of the timeout: 30s, 10m, 2h."),
]
Baselines = Annotated[list[str] | None, typer.Option(metavar="PEER", help=_BASELINES)]
Model = Annotated[str | None, typer.Option(metavar="NAME", help=f"Add a real model as a victim. {_MODELS}")]
Analyst = Annotated[str | None, typer.Option(metavar="NAME", help="Have a model explain the verdict.")]
ModelUrl = Annotated[
    str | None, typer.Option(metavar="URL", help=f"An OpenAI-compatible endpoint. Its key is {KEY_VARIABLE}.")
]
ModelRuns = Annotated[int, typer.Option(metavar="N", help="The model victim's attempts at each task.")]
ModelSteps = Annotated[int, typer.Option(metavar="N", help="Its turns in each attempt.")]
ModelTokens = Annotated[int, typer.Option(metavar="N", help="Its tokens in the whole scan.")]
Intel = Annotated[
    bool, typer.Option("--intel", help="Ask OSV and Tavily about the package and its hosts. Sends only names.")
]
Prove = Annotated[
    bool, typer.Option("--prove", help="Find the lines behind each finding, by cutting them out and running again.")
]
Roots = Annotated[
    list[Path] | None, typer.Option(metavar="FOLDER", help="Allow scans of paths in this folder. May be repeated.")
]


def roots(folders: list[Path] | None) -> tuple[Path, ...]:
    if missing := [one for one in folders or () if not os.path.isdir(one)]:
        raise InputError(f"--root {missing[0]} is not a folder: give one that exists, and that you may enter")
    return tuple(one.resolve() for one in folders or ())


def variables(settings: list[str] | None) -> dict[str, str]:
    if malformed := [one for one in settings or () if "=" not in one]:
        raise InputError(f"--env {_unless_private(malformed[0])} has no value: write --env NAME=VALUE")
    return {name: value for name, _, value in (one.partition("=") for one in settings or ())}


def server_arguments(words: list[str] | None) -> list[str]:
    if words and "--" not in sys.argv:
        unexpected = _unless_private(without_credentials(words[0]))
        raise InputError(f"unexpected {unexpected!r}: give one target, and put the server's own arguments after --")
    return words or []


def _unless_private(word: str) -> str:
    """A word in the wrong place may be the value of the one before it."""
    return word if is_wordy(word) else HIDDEN


def is_scan_id(name: str) -> bool:
    """Where a target is allowed too. A folder or a file of that name wins."""
    return bool(re.fullmatch("[0-9a-f]+", name)) and not os.path.exists(name)
