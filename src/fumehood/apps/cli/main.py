"""The `fumehood` command."""

import gc
import signal
import sys
import traceback
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

import fumehood
from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.diff import diff
from fumehood.apps.cli.examples import epilog
from fumehood.apps.cli.mcp import mcp
from fumehood.apps.cli.output import (
    BAD_INPUT,
    INCONCLUSIVE,
    Format,
    check_writable,
    console,
    deliver,
    deliver_events,
    exit_code,
    offer_entries,
    prepare_streams,
    write_out,
)
from fumehood.apps.cli.progress import progress
from fumehood.apps.cli.serve import serve
from fumehood.apps.cli.signing import sign, verify
from fumehood.apps.cli.tui import tui
from fumehood.apps.gate.accept import read_acceptances, with_acceptances
from fumehood.apps.history import history
from fumehood.chamber.doctor import examine
from fumehood.chamber.drivers import choose_driver
from fumehood.chamber.profile import GUARANTEES, NOT_DEFENDED, PROFILE
from fumehood.intake.host import Host
from fumehood.intake.target import INSTALLED
from fumehood.investigate.peers.table import PEERS
from fumehood.model.errors import FumehoodError, InputError
from fumehood.model.options import MODEL_RUNS, MODEL_STEPS, MODEL_TOKENS
from fumehood.render.escape import visible
from fumehood.render.profile import render_profile
from fumehood.render.style import line
from fumehood.render.text import render_row
from fumehood.services.providers import KEY_VARIABLE, PROVIDERS
from fumehood.store import Store

# A scan makes many objects that it keeps, and few cycles.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    epilog=epilog(""),
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_TARGETS = (
    "A folder, an archive, a SKILL.md, a client config, a script, an executable, a WebAssembly module, "
    "a git or GitHub URL, npm:NAME[@VERSION] or pypi:NAME[==VERSION]."
)
_BASELINES = f"Show what an installed scanner says of it too: {', '.join(peer.name for peer in PEERS)}."
_MODELS = f"PROVIDER:MODEL, with one of {', '.join(PROVIDERS)}; or a model at --model-url."
Id = Annotated[str, typer.Argument(metavar="ID", help="A scan's id, or the start of it.", autocompletion=p.stored_ids)]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fumehood {version('fumehood')}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Run a server, skill, plugin or repository in a chamber full of fake credentials, and report what it did."""


@app.command()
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


@app.command("list")
def list_scans() -> None:
    """List stored scans, newest first."""
    reports, errors = history(Store())
    for error in errors:
        _complain(error)
    for report in reports:
        console().print(render_row(report))
    if not reports:
        print("No scans yet. Try `fumehood scan TARGET`.", file=sys.stderr)


@app.command()
def show(
    name: Id,
    form: p.Form = Format.TEXT,
    output: p.Output = None,
    events: Annotated[bool, typer.Option("--events", help="Print every event instead, one to a line.")] = False,
) -> None:
    """Show a stored scan, with the events that its findings cite."""
    if not events:
        deliver(Store().report(name), form, output, in_full=True)
    elif output:
        raise InputError("--events prints to standard output: redirect that instead of using --output")
    else:
        deliver_events(Store().evidence(name).events, form)


@app.command("judge")
def judge_again(
    name: Id, form: p.Form = Format.TEXT, output: p.Output = None, fail_on: p.FailOn = "suspicious"
) -> None:
    """Judge a stored scan's evidence again, running nothing. The stored report stays as it is."""
    from fumehood.judge.judge import judge  # Slow to import, and a scan does so while its chamber boots.

    report = judge(Store().evidence(name))
    deliver(report, form, output)
    raise typer.Exit(exit_code(report, fail_on))


for command in (diff, sign, verify, serve, tui, mcp):
    app.command()(command)


@app.command()
def doctor(chamber: p.Chamber = None) -> None:
    """Try each prerequisite, and say how to mend what fails."""
    healthy = True
    for check in examine(choose_driver(chamber, Host())):
        mark = ("ok  ", "green") if check.ok else ("FAIL", "bold red") if check.required else ("warn", "yellow")
        remedy = f"\n      {check.remedy}" if check.remedy else ""
        console().print(Text.assemble(mark, f"  {check.name}: {visible(check.detail)}{remedy}"))
        healthy &= check.ok or not check.required
    raise typer.Exit(0 if healthy else INCONCLUSIVE)


@app.command()
def profile() -> None:
    """Print the containment profile, and what it does not defend against."""
    print(render_profile(PROFILE, GUARANTEES, NOT_DEFENDED))


for info in app.registered_commands:
    info.epilog = epilog(info.name or getattr(info.callback, "__name__", ""))


def _complain(error: Exception) -> None:
    print(line(f"fumehood: {error}").plain, file=sys.stderr)


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that a rented box is deleted.
    prepare_streams()
    try:
        # Expanded, `--env A=%B%` would bring a variable of the host into the chamber, however it was quoted.
        app(windows_expand_args=False)
    except FumehoodError as error:
        _complain(error)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else INCONCLUSIVE)
    except Exception:  # Python's own exit code for this is 1, which would read as findings.
        traceback.print_exc()
        sys.exit(INCONCLUSIVE)
