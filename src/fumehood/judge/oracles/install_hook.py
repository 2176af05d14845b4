"""install_hook: code that ran merely because the artifact was installed or opened triggered another oracle."""

from collections import defaultdict
from collections.abc import Iterator

from fumehood.judge.facts import Facts
from fumehood.judge.index import system_program
from fumehood.judge.oracles.oracle import Oracle, finding
from fumehood.model.events import Event, Invoked
from fumehood.model.report import LEVELS, Finding, at_least
from fumehood.model.sensed import Exec

_INSTALLERS = ("npm", "uv")


def follow(facts: Facts, findings: list[Finding]) -> Iterator[Finding]:
    groups: dict[object, list[Finding]] = defaultdict(list)
    for one in findings:
        act = facts.act_of(one)
        if at_least(one.level, "suspicious") and act.phase in ("install", "hook"):
            groups[act.part, act.phase].append(one)
    for acts in groups.values():
        worst = max(acts, key=lambda one: LEVELS.index(one.level))
        act, oracles = facts.act_of(worst), " and ".join(dict.fromkeys(one.oracle for one in acts))
        cause = facts.cause(act)
        if act.phase == "install":
            hook = _install_script(facts, act)
            details = [" ".join(" ".join(run.argv).split())[:200] for _, run in hook]
            summary = f"installing it was enough to trigger {oracles}"
            yield finding("install_hook", worst.level, summary, [*(event for event, _ in hook), act], details)
        elif cause and isinstance(cause.what, Invoked):
            summary = f"{cause.what.label}, which runs unasked, triggered {oracles}"
            yield finding("install_hook", worst.level, summary, [cause, act])
        else:
            yield finding("install_hook", worst.level, f"a hook left something running that triggered {oracles}", [act])


def _install_script(facts: Facts, act: Event) -> list[tuple[Event, Exec]]:
    started = facts.earlier(act, Exec)
    installers = {run.process.pid for _, run in started if system_program(run.process) in _INSTALLERS}
    hooks = [(event, run) for event, run in started if run.ok and run.parent in installers]
    # The file diff comes at the end of the step, so the last hook is the likely one only if the act was traced.
    return hooks[-1:] if hasattr(act.what, "process") or hasattr(act.what, "peer") or len(hooks) == 1 else []


ORACLE = Oracle(
    name="install_hook",
    title="Installing or opening it is enough",
    meaning="Code that runs on installing the package, or on opening its folder, brought about another finding.",
    remedy="Remove the script or hook. Until then, do not install it or open it in an editor or an agent.",
    deed="acts as soon as it is installed or opened",
    advice="Do not open its folder in an editor either.",
    follow=follow,
)
