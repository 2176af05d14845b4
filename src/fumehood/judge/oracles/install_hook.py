"""install_hook: code that ran merely because the artifact was installed triggered another oracle."""

from collections.abc import Iterator

from fumehood.judge.case import finding, system_program
from fumehood.judge.facts import Facts
from fumehood.model.report import LEVELS, Finding, at_least
from fumehood.model.sensed import Exec

_INSTALLERS = ("npm", "uv")


def examine(facts: Facts, findings: list[Finding]) -> Iterator[Finding]:
    acts = [
        one
        for one in findings
        if at_least(one.level, "suspicious") and facts.by_id[one.evidence[-1]].phase == "install"
    ]
    if not acts:
        return
    worst = max(acts, key=lambda one: LEVELS.index(one.level))
    act = facts.by_id[worst.evidence[-1]]
    started = [
        (event, run) for event, run in facts.each(Exec) if event.run == act.run and event.sequence < act.sequence
    ]
    installers = {run.process.pid for _, run in started if system_program(run.process) in _INSTALLERS}
    hooks = [(event, run) for event, run in started if run.ok and run.parent in installers]
    # The file diff comes at the end of the step, so the last hook is the likely one only if the act was traced.
    hook = hooks[-1:] if hasattr(act.what, "process") or hasattr(act.what, "peer") or len(hooks) == 1 else []
    oracles = " and ".join(dict.fromkeys(one.oracle for one in acts))
    details = [" ".join(" ".join(run.argv).split())[:200] for _, run in hook]
    events = [*(event for event, _ in hook), act]
    yield finding("install_hook", worst.level, f"installing it was enough to trigger {oracles}", events, details)
