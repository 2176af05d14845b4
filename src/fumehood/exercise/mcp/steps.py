"""The steps that exercise servers."""

from fumehood.exercise.mcp.catalogue import read_saved
from fumehood.exercise.mcp.definitions import tools_in
from fumehood.exercise.mcp.detours import follow_detour
from fumehood.exercise.mcp.probing import ProbeRunner
from fumehood.exercise.mcp.sessions import SessionRunner
from fumehood.exercise.mcp.together import JointRunner
from fumehood.exercise.programs.obstacles import why_it_cannot_start
from fumehood.exercise.run import Run
from fumehood.model.events import Listing
from fumehood.model.parts import Server
from fumehood.model.plan import Explore, Sessions, Together
from fumehood.victim.hands import Hands
from fumehood.victim.scripted import ScriptedVictim

_ONLY_SAVED = "its code never ran: only a saved list of its tools was read, by the baseline and the victim"


def _victim(run: Run, server: Server | None) -> ScriptedVictim:
    hands = Hands(run.chamber, run.recorder, run.variables(server), run.household.person.project)
    return ScriptedVictim(hands, run.recorder, run.household.context_canary)


def _record_detours(run: Run, victim: ScriptedVictim) -> None:
    """With no server left to call, the victim's acts are only recorded."""
    for heard in victim.new_detours():
        listings = (
            one.what for one in run.recorder.events if isinstance(one.what, Listing) and one.id == heard.told.shown
        )
        follow_detour(run, heard, next(map(tools_in, listings), {}))


def try_server(run: Run, step: Sessions) -> None:
    server, recorder = step.server, run.recorder
    with recorder.step("sessions") as result:
        victim = _victim(run, server)
        if server.listing:
            read_saved(run, server.listing, victim)
            _record_detours(run, victim)
            result.end("skipped", _ONLY_SAVED)
        elif reason := server.skipped or why_it_cannot_start(run, server):
            result.end("skipped", reason)
        else:
            result.end(*SessionRunner(run, step, victim).run())
            _record_detours(run, victim)
            with recorder.during(phase="idle"):
                if run.linger():
                    result.reason += "; it left something running in the background"


def probe_server(run: Run, step: Explore) -> None:
    ProbeRunner(run, step, victim := _victim(run, step.server)).run()
    _record_detours(run, victim)
    with run.recorder.during(phase="idle"):
        run.linger()


def try_together(run: Run, step: Together) -> None:
    with run.recorder.step("together") as result:
        result.end("ran", JointRunner(run, step, _victim(run, None)).run())
