"""The GitHub Action, once action.sh has prepared the runner. Its inputs are in the environment."""

import contextlib
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import httpx

from fumehood.apps.ci.accept import parse_acceptances, with_acceptances
from fumehood.apps.ci.github import annotation, annotations, summary
from fumehood.apps.ci.repository import base_of
from fumehood.apps.cli.output import BAD_INPUT, INCONCLUSIVE, exit_code
from fumehood.model.errors import FumehoodError, InputError
from fumehood.model.report import LEVELS, Acceptance, Level, Report
from fumehood.render.json import render_json
from fumehood.render.markdown import code_block
from fumehood.render.sarif import render_sarif
from fumehood.render.text import render_text

_OURS = ("--accept", "--fail-on", "--format", "--output", "--installed", "--help")
_SECONDS = 30


def main() -> int:
    try:
        return _check()
    except FumehoodError as error:
        print(annotation("error", "Fumehood: no verdict", f"Nothing was judged: {error}"))
        _append("GITHUB_STEP_SUMMARY", f"## Fumehood: no verdict\n\n{code_block([str(error)])}\n")
        return BAD_INPUT if isinstance(error, InputError) else INCONCLUSIVE


def _check() -> int:
    workspace = Path(os.environ["GITHUB_WORKSPACE"]).resolve()
    token, accept_file = os.environ.pop("INPUT_TOKEN", ""), _input("ACCEPT")
    target, fail_on, options = _target(workspace), _fail_on(), _options()
    acceptances = _acceptances(accept_file, token) if accept_file else ()
    with _commands_stopped():
        report = with_acceptances(_scan(target, options), acceptances)
        print(render_text(report, in_full=True).plain)
    base = base_of(str(target), workspace)
    for line in annotations(report, fail_on, base):
        print(line)
    _append("GITHUB_STEP_SUMMARY", summary(report, fail_on, base, accept_file))
    # Not in the workspace, where the pull request may have left a link under that name.
    folder = Path(tempfile.mkdtemp(prefix="fumehood-", dir=os.environ["RUNNER_TEMP"]))
    # Code scanning ignores a suppression, and would open an alert for an accepted finding.
    unaccepted = report.model_copy(update={"findings": report.failing("note")})
    (sarif := folder / "report.sarif").write_text(render_sarif(unaccepted, base), "utf-8")
    (json := folder / "report.json").write_text(render_json(report), "utf-8")
    _append("GITHUB_OUTPUT", f"verdict={report.verdict}\nsarif={sarif}\nreport={json}\n")
    return exit_code(report, fail_on)


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name}", "").strip()


def _target(workspace: Path) -> Path:
    given = _input("PATH") or "."
    target = Path(os.path.realpath(workspace / given))
    # A pull request could put a link there, to something harmless or to the runner's own files.
    if target != Path(os.path.abspath(workspace / given)) or not target.is_relative_to(workspace):
        raise InputError(f"the path {given} is behind a link or outside the workspace: give its real place")
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"there is nothing at the path {given}: run actions/checkout first")
    if os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target":
        raise InputError("pull_request_target checks out the base, and holds your secrets: run on pull_request")
    return target


def _fail_on() -> Level:
    for level in LEVELS:
        if level == (_input("FAIL_ON") or "suspicious"):
            return level
    raise InputError(f"fail-on is {_input('FAIL_ON')!r}: choose one of {', '.join(LEVELS)}")


def _options() -> list[str]:
    try:
        words = shlex.split(_input("OPTIONS"))
    except ValueError as error:
        raise InputError(f"the options cannot be split into words ({error}): mend their quotes") from error
    for word in words[: words.index("--")] if "--" in words else words:
        if word.partition("=")[0] in _OURS:
            raise InputError(f"the options may not hold {word}: use the Action's own inputs and outputs")
    return words


def _acceptances(path: str, token: str) -> tuple[Acceptance, ...]:
    """As the default branch has them. The checkout is the pull request's to edit, and git never runs there."""
    if {"", ".."}.intersection(names := path.removeprefix("./").split("/")):
        raise InputError(f"accept is {path}: give a file's path from the root of the repository")
    url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/contents/{quote('/'.join(names))}"
    headers = {"Accept": "application/vnd.github.raw+json", **({"Authorization": f"Bearer {token}"} if token else {})}
    try:
        # A renamed repository redirects. httpx keeps the token from any other host.
        reply = httpx.get(url, headers=headers, timeout=_SECONDS, follow_redirects=True)
    except httpx.HTTPError as error:
        raise FumehoodError(f"{path} could not be fetched ({type(error).__name__}): run the job again") from error
    if reply.status_code == httpx.codes.NOT_FOUND:
        print(annotation("warning", "Fumehood: accept file", f"The default branch has no {path}: nothing is accepted"))
        return ()
    if not reply.is_success:
        # A rate limit is a 403 too, and only its headers tell.
        is_limited = "retry-after" in reply.headers or reply.headers.get("x-ratelimit-remaining") == "0"
        is_denied = reply.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN) and not is_limited
        remedy = "give the job `contents: read`" if is_denied else "run the job again later"
        raise FumehoodError(f"GitHub answered {reply.status_code} for {path}: {remedy}")
    return parse_acceptances(reply.content, f"{path} on the default branch")


@contextlib.contextmanager
def _commands_stopped() -> Iterator[None]:
    """The runner obeys no line until it sees the word again, which the artifact cannot know."""
    word = secrets.token_hex(16)
    print(f"::stop-commands::{word}", flush=True)
    try:
        yield
    finally:
        print(f"::{word}::", flush=True)


def _scan(target: Path, options: list[str]) -> Report:
    """The command reads the options. Its progress joins our output, so that the runner gets both in order."""
    with tempfile.TemporaryDirectory() as folder:
        file, last = Path(folder, "report.json"), ""
        command = [sys.executable, "-I", "-m", "fumehood.apps.cli", "scan", "--format=json", f"--output={file}"]
        with subprocess.Popen(
            [*command, str(target), *options],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as scan:
            for line in scan.stdout or ():
                print(last := line.decode(errors="replace").rstrip(), flush=True)
        try:
            return Report.model_validate_json(file.read_bytes())
        except (OSError, ValueError):
            failure = InputError if scan.returncode == BAD_INPUT else FumehoodError
            raise failure(last.removeprefix("fumehood: ")) from None


def _append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    sys.exit(main())
