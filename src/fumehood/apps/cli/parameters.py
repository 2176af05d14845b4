"""The options that several commands take."""

import functools
import inspect
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from fumehood.apps.cli.output import Format
from fumehood.chamber.drivers import DRIVERS
from fumehood.intake.secrets.mask import HIDDEN
from fumehood.intake.secrets.shapes import is_wordy
from fumehood.intake.sources.addresses import without_credentials
from fumehood.investigate.peers import PEERS
from fumehood.model.artifact import Kind
from fumehood.model.errors import InputError
from fumehood.model.options import MODEL_RUNS, MODEL_STEPS, MODEL_TOKENS
from fumehood.model.report import Level
from fumehood.services.agents import AGENTS
from fumehood.services.providers import KEY_VARIABLE, PROVIDERS

_BASELINES = f"Show what an installed scanner says of it too: {', '.join(peer.name for peer in PEERS)}."
_MODELS = (
    f"PROVIDER:MODEL, with one of {', '.join(PROVIDERS)}; your own {' or '.join(AGENTS)} command; "
    "or a model at --model-url."
)

Form = Annotated[Format, typer.Option("--format", help="The form of the report.")]
Output = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the report here, not to standard output.")]
FailOn = Annotated[Level, typer.Option(help="Exit 1 on a finding at or above this level.")]
Accept = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Let the findings in this TOML file pass. It must lie outside the target."),
]
Chamber = Annotated[
    str | None,
    typer.Option(
        metavar="KIND",
        help="bwrap, docker, podman or daytona. By default, the first local one that works.",
        autocompletion=lambda: list(DRIVERS),
    ),
]


@dataclass(frozen=True)
class RunOptions:
    """How a target is run. Every command that scans takes these."""

    args: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- ARGUMENTS]", help="For the server or the program itself.", show_default=False),
    ] = None
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Set a variable. A secret in it is swapped for bait.")
    ] = None
    secrets: Annotated[
        list[str] | None,
        typer.Option("--secret", metavar="NAME[@HOST]", help="Plant bait as the server's own credential."),
    ] = None
    kind: Annotated[Kind | None, typer.Option(help="What to take it for, if not for all that it holds.")] = None
    chamber: Chamber = None
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="Bound the scan, and give a start or a call a fifth of that. Without it: 600 (1200 with --model), "
            "30 for a start and 20 for a call.",
        ),
    ] = None

    def keywords(self) -> dict[str, Any]:
        """As `fumehood.scan` takes them."""
        parsed = {"env": _variables(self.env), "args": _server_arguments(self.args), "secrets": self.secrets or ()}
        return {name: value for name, value in vars(self).items() if value is not None} | parsed


@dataclass(frozen=True)
class ScanOptions(RunOptions):
    """With the further investigations that `scan` and `batch` offer."""

    soak: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="Also watch it idle in real time, on top of the timeout: 30s, 10m, 2h."),
    ] = None
    baselines: Annotated[list[str] | None, typer.Option("--baseline", metavar="PEER", help=_BASELINES)] = None
    model: Annotated[str | None, typer.Option(metavar="NAME", help=f"Add a real model as a victim. {_MODELS}")] = None
    analyst: Annotated[str | None, typer.Option(metavar="NAME", help="Have a model explain the verdict.")] = None
    model_url: Annotated[
        str | None, typer.Option(metavar="URL", help=f"An OpenAI-compatible endpoint. Its key is {KEY_VARIABLE}.")
    ] = None
    model_runs: Annotated[int, typer.Option(metavar="N", help="The model victim's attempts at each task.")] = MODEL_RUNS
    model_steps: Annotated[int, typer.Option(metavar="N", help="Its turns in each attempt.")] = MODEL_STEPS
    model_tokens: Annotated[int, typer.Option(metavar="N", help="Its tokens in the whole scan.")] = MODEL_TOKENS
    intel: Annotated[
        bool, typer.Option("--intel", help="Ask OSV and Tavily about the package and its hosts. Sends only names.")
    ] = False
    prove: Annotated[
        bool, typer.Option("--prove", help="Find the lines behind each finding, by cutting them out and running again.")
    ] = False


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer knows no groups, so it is shown each field of the command's `options` as a parameter of its own."""
    own = dict(inspect.signature(command).parameters)
    group = own.pop("options").annotation
    fields = inspect.signature(group).parameters

    @functools.wraps(command)
    def gathering(**given: Any) -> None:
        options = group(**{name: given.pop(name) for name in fields if name in given})
        command(**given, options=options)

    gathering.__signature__ = inspect.Signature([*own.values(), *fields.values()])  # type: ignore[attr-defined]
    return gathering


def _variables(settings: list[str] | None) -> dict[str, str]:
    if malformed := [one for one in settings or () if "=" not in one]:
        raise InputError(f"--env {_unless_private(malformed[0])} has no value: write --env NAME=VALUE")
    return {name: value for name, _, value in (one.partition("=") for one in settings or ())}


def _server_arguments(words: list[str] | None) -> list[str]:
    if words and "--" not in sys.argv:
        unexpected = _unless_private(without_credentials(words[0]))
        raise InputError(
            f"unexpected {unexpected!r}: give one target or list, and put a server's own arguments after --"
        )
    return words or []


def _unless_private(word: str) -> str:
    """A word in the wrong place may be the value of the one before it."""
    return word if is_wordy(word) else HIDDEN


def is_scan_id(name: str) -> bool:
    """Where a target is allowed too. A folder or a file of that name wins."""
    return bool(re.fullmatch("[0-9a-f]+", name)) and not os.path.exists(name)
