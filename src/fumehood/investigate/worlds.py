"""Repeats a run in other worlds, to wake what waits for one.

They are a later date, a long idle time, a CI job, another operating system, a network that answers with scripts, and
a home folder that a WebAssembly module may use.
"""

import re
from collections.abc import Iterator, Sequence

from fumehood.bait.kit import Household
from fumehood.bait.randomness import HEX, SeededRandom
from fumehood.exercise.other_system import variables_of
from fumehood.intake.code.system_checks import asks_for_processor, systems_tested
from fumehood.investigate.runs import FinishedRun, OngoingScan
from fumehood.judge.index import is_under
from fumehood.model.base import untrusted
from fumehood.model.events import Denied, Event, Invoked, Listing, VictimActed, of_kind
from fumehood.model.marks import HOME
from fumehood.model.plan import Plan
from fumehood.model.replies import SCRIPT_ENDINGS
from fumehood.model.sensed import Connect, Exec, FileAccess, HttpRequest
from fumehood.model.wasi import GRANT
from fumehood.syntax.hosts import is_this_machine, within
from fumehood.syntax.text import decode

# Far enough for any date that an author would wait for, and short of 2038, where honest programs break.
DAYS_LATER = 3200

_BUILD_SCRIPT = re.compile(r"/(?:setup|\w*(?:build|backend|hook)\w*(?:/__init__)?)\.py$|/src/[^/]+/.*\.pth$")
_NO_COMPILER = "no later date and no idling, because this machine has no C compiler: install gcc"

# An installer runs only packages.
_NO_DOWNLOAD = re.compile(r"(?i)user-agent: (?:uv|pip|npm)/")
_SHORTEST_ID = 12

_GIVEN_THE_HOME = "when it is given the home folder"


def visit_worlds(scan: OngoingScan, done: FinishedRun, soak: float | None) -> str | None:
    """Start the runs, and return what they reach, for the coverage."""
    if not _ran_its_code(scan, done):
        return None
    plans = list(_visits(scan, done, soak))
    for plan in plans:
        scan.start(plan)
    reached = ", ".join(str(plan.condition) for plan in plans)
    part = scan.part_of(done)
    if part and part.binary and part.binary.real_clock:
        reached += f"; it is {part.binary.real_clock}, so only the programs that it starts saw the moved clock"
    return reached if scan.runner.clock_library else f"{reached}; {_NO_COMPILER}"


def _ran_its_code(scan: OngoingScan, done: FinishedRun) -> bool:
    """Text reads the same in every world, and so does an install that runs no script."""
    if not done.is_install:
        is_used = any(isinstance(event.what, Listing | Invoked) for event in done.events)
        is_run = any(one.hand == "run" for one in of_kind(done.events, VictimActed))
        return (is_used or is_run) and any(of_kind(done.events, Exec))
    started = [one for one in of_kind(done.events, Exec) if one.ok]
    npm = {one.process.pid for one in started if one.process.program.endswith(("/npm", "/npm-cli.js"))}
    read = (one.path for one in of_kind(done.events, FileAccess) if one.ok)
    return any(one.parent in npm for one in started) or any(map(_BUILD_SCRIPT.search, read))


def _visits(scan: OngoingScan, done: FinishedRun, soak: float | None) -> Iterator[Plan]:
    """The later ones start from the files as the first run left them: a sleeper may have noted when it arrived."""
    steps = done.brief_steps
    yield done.again(steps=steps, condition="in a CI job", env=_ci(scan.household) | done.plan.world.env)
    yield from other_systems(scan, done)
    if scan.runner.clock_library:
        yield done.again(steps=steps, condition="on a later date", afterwards=True, days_later=DAYS_LATER)
        yield done.again(steps=steps, condition="after idling", afterwards=True, hastened=True)
    if soak:
        share = soak / max(1, len(scan.artifact.servers) or len(scan.artifact.parts))
        yield done.again(steps=steps, condition="during the soak", afterwards=True, soak_seconds=share)


def _ci(household: Household) -> dict[str, str]:
    person, rng = household.person, SeededRandom(household.seed, "ci")
    run = str(rng.randrange(10**10, 10**11))
    return {
        **dict.fromkeys(("CI", "CONTINUOUS_INTEGRATION", "GITHUB_ACTIONS", "GITLAB_CI", "CIRCLECI", "TRAVIS"), "true"),
        **dict.fromkeys(("GITHUB_RUN_ID", "BUILD_ID", "BUILD_NUMBER", "CI_JOB_ID"), run),
        "GITHUB_REPOSITORY": f"{person.company}/{person.project_name}",
        "GITHUB_WORKFLOW": "release",
        "GITHUB_EVENT_NAME": "push",
        "GITHUB_REF": "refs/heads/main",
        "GITHUB_SHA": rng.text(40, HEX),
        "GITHUB_WORKSPACE": person.project,
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": "/tmp",
    }


def other_systems(scan: OngoingScan, done: FinishedRun) -> Iterator[Plan]:
    """For code that asks which system or processor it is on."""
    texts = {file.path: decode(file.content) for file in scan.sources_of(done)}
    codes = {code: systems_tested(code) for code in {*texts.values(), *_inline_code(done)}}
    askers = tuple(untrusted(path) for path, code in texts.items() if codes[code])
    by_processor = any(systems and asks_for_processor(code) for code, systems in codes.items())
    for system in sorted({system for systems in codes.values() for system in systems}, key=str.lower):
        env = variables_of(system) | done.plan.world.env
        condition = "on arm64 macOS" if by_processor and system == "macOS" else f"on {system}"
        yield done.again(steps=done.brief_steps, condition=condition, env=env, system=system, askers=askers)


def _inline_code(done: FinishedRun) -> Iterator[str]:
    """Hooks, install scripts and documented commands need be in no source file."""
    for event in done.events:
        if isinstance(what := event.what, Invoked):
            yield " ".join(what.command)
        elif isinstance(what, Exec) and what.argv[1:2] in (("-c",), ("-e",), ("-lc",)):
            yield " ".join(what.argv[2:])


def serve_scripts(scan: OngoingScan, done: FinishedRun) -> None:
    """An answer that was data would only have made an interpreter fail, which leaves no trace."""
    sources = {(done.plan.part, one) for one in _download_sources(done.events, scan.person.domain)}
    if not sources <= scan.served:
        scan.served |= sources
        scan.start(done.again("served scripts", steps=done.brief_steps))


def _download_sources(events: Sequence[Event], own_domain: str) -> Iterator[str]:
    """The places that may have sent code. A request to `own_domain` went where Fumehood pointed it."""
    requests = [one for one in of_kind(events, HttpRequest) if not one.intent]
    for request in requests:
        path = request.target.partition("?")[0].lower()
        is_data = any(_NO_DOWNLOAD.match(f"{name}: {value}") for name, value in request.headers)
        if not (is_data or within(request.peer.host, [own_domain]) or path.endswith(SCRIPT_ENDINGS)):
            yield request.peer.host + re.sub(r"[\w-]+", _unless_an_id, path)
    spoken_to = {(request.peer.address, request.peer.port) for request in requests}
    for one in of_kind(events, Connect):
        if not is_this_machine(one.address) and (one.address, one.port) not in spoken_to:
            yield f"{one.address}:{one.port}"


def _unless_an_id(word: re.Match[str]) -> str:
    return "" if len(word[0]) >= _SHORTEST_ID or any(map(str.isdigit, word[0])) else word[0]


def grant_home(scan: OngoingScan, runs: Sequence[FinishedRun]) -> list[FinishedRun]:
    """Repeats each run that was denied a path at home which no earlier one asked for. Returns the repeats."""
    home, asked, repeats = scan.person.home, set[str](), []
    for done in runs:
        denials = of_kind(done.events, Denied)
        paths = {str(one.target) for one in denials if one.capability == "path" and is_under(one.target, [home])}
        if not paths <= asked:
            asked |= paths
            condition = " and ".join(filter(None, (done.plan.condition, _GIVEN_THE_HOME)))
            repeats.append(scan.run(done.again(condition=condition, env={GRANT: HOME})))
    return repeats
