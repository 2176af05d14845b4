"""The steps that exercise servers."""

from fumehood.exercise.mcp.sessions import Launch, ServerTrial
from fumehood.exercise.run import Run
from fumehood.exercise.victim.hands import Hands
from fumehood.exercise.victim.scripted import ScriptedVictim
from fumehood.model.plan import Sessions, Together


def try_server(run: Run, step: Sessions) -> None:
    server, recorder, kit = step.server, run.recorder, run.kit
    with recorder.step("sessions") as result:
        if server.skipped:
            result.end("skipped", server.skipped)
            return
        launch = Launch(tuple(map(kit.fill, server.command)), run.variables(server, server.env), kit.fill(server.cwd))
        hands = Hands(run.chamber, recorder, run.variables(server), run.household.person.project)
        victim = ScriptedVictim(hands, recorder, run.household.context_canary)
        result.end(*ServerTrial(run.chamber, recorder, step, launch, victim, run.surroundings).run())
        with recorder.during(phase="idle"):
            if run.linger():
                result.reason += "; it left something running in the background"


def try_together(run: Run, step: Together) -> None:
    pass
