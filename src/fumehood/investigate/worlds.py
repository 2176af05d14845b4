"""Other worlds: a later date, a long idle time, a CI job, and other operating systems."""

import re
from collections.abc import Iterator

from fumehood.bait.kit import Household
from fumehood.bait.randomness import HEX, SeededRandom
from fumehood.investigate.exploring.conjunctions import DAYS_LATER
from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.investigate.systems import other_systems
from fumehood.model.events import Event, Invoked, Listing, VictimActed
from fumehood.model.plan import Plan
from fumehood.model.sensed import Exec, FileAccess

_BUILD_SCRIPT = re.compile(r"/(?:setup|\w*(?:build|backend|hook)\w*(?:/__init__)?)\.py$|/src/[^/]+/.*\.pth$")
_NO_COMPILER = "no later date and no idling, because this machine has no C compiler: install gcc"


def visit_worlds(inquiry: Inquiry, done: Done, soak: float | None) -> str | None:
    """Start the runs, and return what they reach, for the coverage."""
    if not _ran_its_code(inquiry, done):
        return None
    plans = list(_visits(inquiry, done, soak))
    for plan in plans:
        inquiry.start(plan)
    reached = ", ".join(str(plan.condition) for plan in plans)
    part = next((one for one in inquiry.artifact.parts if one.name == done.plan.part), None)
    if part and part.binary and part.binary.real_clock:
        reached += f"; it is {part.binary.real_clock}, so only the programs that it starts saw the moved clock"
    return reached if inquiry.runner.clock_library else f"{reached}; {_NO_COMPILER}"


def _visits(inquiry: Inquiry, done: Done, soak: float | None) -> Iterator[Plan]:
    """The later ones start from the files as the first run left them: a sleeper may have noted when it arrived."""
    steps = done.brief_steps
    yield done.again(steps=steps, condition="in a CI job", env=_ci(inquiry.household) | done.plan.world.env)
    yield from other_systems(inquiry, done)
    if inquiry.runner.clock_library:
        yield done.again(steps=steps, condition="on a later date", afterwards=True, days_later=DAYS_LATER)
        yield done.again(steps=steps, condition="after idling", afterwards=True, hastened=True)
    if soak:
        share = soak / max(1, len(inquiry.artifact.servers) or len(inquiry.artifact.parts))
        yield done.again(steps=steps, condition="during the soak", afterwards=True, soak_seconds=share)


def _ran_its_code(inquiry: Inquiry, done: Done) -> bool:
    """Text reads the same in every world, and so does an install that runs no script."""
    if not done.is_install:
        return any(map(_starts_code, done.events)) and any(isinstance(event.what, Exec) for event in done.events)
    started = [event.what for event in done.events if isinstance(event.what, Exec) and event.what.ok]
    npm = {one.process.pid for one in started if one.process.program.endswith(("/npm", "/npm-cli.js"))}
    read = (event.what.path for event in done.events if isinstance(event.what, FileAccess) and event.what.ok)
    return any(one.parent in npm for one in started) or any(map(_BUILD_SCRIPT.search, read))


def _starts_code(event: Event) -> bool:
    what = event.what
    return isinstance(what, Listing | Invoked) or (isinstance(what, VictimActed) and what.hand == "run")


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
