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
from fumehood.apps.ci.repository import base_of
from fumehood.apps.cli.output import BAD_INPUT, INCONCLUSIVE, exit_code
from fumehood.model.errors import FumehoodError, InputError
from fumehood.model.report import LEVELS, Acceptance, Finding, Level, Report, told_powers
from fumehood.render.json import render_json
from fumehood.render.markdown import code_block, code_span, finding_markdown, gap_markdown, opening_markdown
from fumehood.render.sarif import Mark, marks, render_sarif
from fumehood.render.style import line
from fumehood.render.text import render_text
from fumehood.render.wording import blank_entries, told_accepted, told_idle

# GitHub drops a summary of over 1 MiB, and a character may take four bytes.
_SUMMARY_LENGTH = 200_000

_OURS = ("--accept", "--fail-on", "--format", "--output", "--installed", "--help")
_SECONDS = 30


def main() -> int:
    try:
        return _check()
    except FumehoodError as error:
        print(_annotation("error", "Fumehood: no verdict", f"Nothing was judged: {error}"))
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
    for annotation in _annotations(report, fail_on, base):
        print(annotation)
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
        print(_annotation("warning", "Fumehood: accept file", f"The default branch has no {path}: nothing is accepted"))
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
            for printed in scan.stdout or ():
                print(last := printed.decode(errors="replace").rstrip(), flush=True)
        try:
            return Report.model_validate_json(file.read_bytes())
        except (OSError, ValueError):
            failure = InputError if scan.returncode == BAD_INPUT else FumehoodError
            raise failure(last.removeprefix("fumehood: ")) from None


def _append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def _annotation(kind: str, title: str, *lines: str, at: Mark | None = None) -> str:
    """One line, whatever the texts hold."""

    def data(text: str) -> str:
        return line(text).plain.replace("%", "%25")

    fields = {**({"file": at.path, "line": str(at.line)} if at else {}), "title": title}
    written = (f"{name}={data(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in fields.items())
    return f"::{kind} {','.join(written)}::{'%0A'.join(map(data, lines))}"


def _annotations(report: Report, fail_on: Level, base: str) -> Iterator[str]:
    failing = report.failing(fail_on)
    for one in report.findings:
        kind = "error" if one in failing else "notice" if one.accepted or one.level == "note" else "warning"
        # Each line starts with words of ours, since the runner prints them to the log again.
        lines = [f"{one.level.title()}: {one.summary}", *(f"│ {detail}" for detail in one.details)]
        lines += [told_accepted(one.accepted)] if one.accepted else []
        at = next(iter(marks(report, one, one.part, base)), None)
        yield _annotation(kind, f"Fumehood: {one.oracle}", *lines, at=at)
    if report.powers:
        yield _annotation("notice", "Fumehood: declared powers", report.headline)
    for gap in (step for step in report.coverage if step.is_gap):
        at = next(iter(marks(report, None, gap.part, base)), None)
        yield _annotation("error", "Fumehood: inconclusive", gap.account, at=at)
    yield from (_annotation("warning", "Fumehood: accept file", told_idle(one)) for one in report.idle_acceptances)


def summary(report: Report, fail_on: Level, base: str, accept_file: str) -> str:
    blocks, length = [], 0
    for block in _blocks(report, fail_on, base, accept_file):
        if (length := length + len(block)) > _SUMMARY_LENGTH:
            blocks.append("The rest is in the step's log.")
            break
        blocks.append(block)
    return "\n\n".join(blocks) + "\n"


def _blocks(report: Report, fail_on: Level, base: str, accept_file: str) -> Iterator[str]:
    failing, gaps = report.failing(fail_on), [step for step in report.coverage if step.is_gap]
    accepted = sum(bool(one.accepted) for one in report.findings)
    powers = f", {code_span(told_powers(report.powers))}" if report.powers else ""
    yield f"## Fumehood: {'failed' if failing else 'inconclusive' if gaps else 'passed'}{powers}"
    yield opening_markdown(report)
    yield f"Findings: {len(report.findings)}. Accepted: {accepted}. Failing, at `{fail_on}` or above: {len(failing)}."
    if gaps:
        yield "### What did not run"
        yield from map(gap_markdown, gaps)
    if report.findings:
        yield "### Findings"
    for one in report.findings:
        yield "\n\n".join((finding_markdown(one), *_whereabouts(report, one, base)))
    if report.idle_acceptances:
        yield "### Entries that accept nothing"
        yield code_block(map(told_idle, report.idle_acceptances))
    if failing:
        file = code_span(accept_file) if accept_file else "a file that the `accept` input names,"
        yield f"### To accept a finding\n\nAdd its entry, with a reason, to {file} on the default branch."
        yield code_block(blank_entries(failing).splitlines(), "toml")


def _whereabouts(report: Report, finding: Finding, base: str) -> Iterator[str]:
    if found := marks(report, finding, finding.part, base):
        yield "At " + ", ".join(f"{code_span(f'{one.path}:{one.line}')} ({one.why})" for one in found)
    if finding.accepted:
        yield f"It is {code_span(told_accepted(finding.accepted))}"


if __name__ == "__main__":
    sys.exit(main())
