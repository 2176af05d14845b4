"""`fumehood scan`."""

from pathlib import Path
from typing import Annotated

import typer

import fumehood
from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.output import Format, check_writable, console, deliver, exit_code, offer_entries, write_out
from fumehood.apps.cli.progress import progress
from fumehood.apps.gate.accept import read_acceptances, with_acceptances
from fumehood.intake.target import INSTALLED
from fumehood.investigate.peers.table import PEERS
from fumehood.model.errors import InputError
from fumehood.model.options import MODEL_RUNS, MODEL_STEPS, MODEL_TOKENS
from fumehood.services.providers import KEY_VARIABLE, PROVIDERS

_TARGETS = (
    "A folder, an archive, a SKILL.md, a client config, a script, an executable, a WebAssembly module, "
    "a git or GitHub URL, npm:NAME[@VERSION] or pypi:NAME[==VERSION]."
)
_BASELINES = f"Show what an installed scanner says of it too: {', '.join(peer.name for peer in PEERS)}."
_MODELS = f"PROVIDER:MODEL, with one of {', '.join(PROVIDERS)}; or a model at --model-url."


def scan(
    target: Annotated[str | None, typer.Argument(metavar="TARGET", help=_TARGETS, show_default=False)] = None,
    args: p.ServerArguments = None,
    installed: Annotated[
        bool, typer.Option("--installed", help="Scan your own client configs and skills, in place of a target.")
    ] = False,
    form: p.Form = Format.TEXT,
    output: p.Output = None,
    fail_on: p.FailOn = "suspicious",
    accept: p.Accept = None,
    env: p.Env = None,
    secret: p.Secrets = None,
    kind: p.KindOf = None,
    chamber: p.Chamber = None,
    timeout: p.Timeout = None,
    soak: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="Also watch it idle in real time, on top of the timeout: 30s, 10m, 2h."),
    ] = None,
    baseline: Annotated[list[str] | None, typer.Option(metavar="PEER", help=_BASELINES)] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help=f"Add a real model as a victim. {_MODELS}")] = None,
    analyst: Annotated[str | None, typer.Option(metavar="NAME", help="Have a model explain the verdict.")] = None,
    model_url: Annotated[
        str | None, typer.Option(metavar="URL", help=f"An OpenAI-compatible endpoint. Its key is {KEY_VARIABLE}.")
    ] = None,
    model_runs: Annotated[
        int, typer.Option(metavar="N", help="The model victim's attempts at each task.")
    ] = MODEL_RUNS,
    model_steps: Annotated[int, typer.Option(metavar="N", help="Its turns in each attempt.")] = MODEL_STEPS,
    model_tokens: Annotated[int, typer.Option(metavar="N", help="Its tokens in the whole scan.")] = MODEL_TOKENS,
    intel: Annotated[
        bool, typer.Option("--intel", help="Ask OSV and Tavily about the package and its hosts. Sends only names.")
    ] = False,
    prove: Annotated[
        bool, typer.Option("--prove", help="Find the lines behind each finding, by cutting them out and running again.")
    ] = False,
    patch: Annotated[Path | None, typer.Option(metavar="FILE", help="Prove, and write the removal here.")] = None,
) -> None:
    """Scan a target. Exit 0: clean, 1: findings, 2: bad input, 3: inconclusive or no chamber."""
    if installed and target is not None:
        raise InputError("--installed takes no target and no server arguments: give one or the other")
    if target is None and not installed:
        raise InputError("there is nothing to scan: give a TARGET, or --installed")
    variables, words = p.variables(env), p.server_arguments(args)
    check_writable(output)
    check_writable(patch)
    target = INSTALLED if target is None else target
    acceptances = read_acceptances(accept, [target]) if accept else ()
    with progress(console(stderr=True)) as listener:
        report = fumehood.scan(
            target,
            args=words,
            env=variables,
            secrets=secret or (),
            kind=kind,
            chamber=chamber,
            timeout=timeout,
            soak=soak,
            baselines=baseline or (),
            model=model,
            analyst=analyst,
            model_url=model_url,
            model_runs=model_runs,
            model_steps=model_steps,
            model_tokens=model_tokens,
            intel=intel,
            prove=prove or patch is not None,
            on_event=listener,
        )
    report = with_acceptances(report, acceptances)
    deliver(report, form, output)
    if accept:
        offer_entries(report, fail_on, accept)
    if patch and report.removal:
        write_out(report.removal.patch, patch)
    raise typer.Exit(exit_code(report, fail_on))
