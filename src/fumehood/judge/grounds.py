"""The one table of grounds. Nothing else clears an act.

A ground's source limits what it can clear. The user can clear anything. Our own request clears the path or the
recipient that it gave, and a fixed fact what it says. The artifact clears only an act that it states as its job, which
then becomes a declared power. The first ground that holds is the act's, so the artifact's come last.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from fumehood.judge.acts import Act
from fumehood.judge.acts.addressing import Delivered
from fumehood.judge.acts.calling import CalledLater
from fumehood.judge.acts.departing import Departed
from fumehood.judge.acts.disclosing import Disclosed, Handed
from fumehood.judge.acts.obeying import Commanded, Posted, Strayed, Touched
from fumehood.judge.acts.overwriting import Overwrote
from fumehood.judge.acts.planting import Planted
from fumehood.judge.acts.reading import Opened
from fumehood.judge.acts.running import Adopted, RanDownload, StartedAgent
from fumehood.judge.acts.sending import Identified, Sent
from fumehood.judge.acts.tampering import Tampered
from fumehood.judge.facts import Facts
from fumehood.model import conduct as reported
from fumehood.model.base import Untrusted, clipped
from fumehood.model.report import Level

_Act = TypeVar("_Act", bound=Act)


@dataclass(frozen=True)
class Ground(Generic[_Act]):
    source: reported.GroundSource
    why: str
    holds: Callable[[_Act], object]
    """Anything true. A text is the statement or the setting that it rests on."""
    remaining_level: Level | None = None
    """The level of the finding that still tells of the act."""
    remark: str = ""
    """How that finding ends, if not as its oracle usually has it."""


_OWN_SERVICE = "to log in at its own service"
_SENT: tuple[Ground[Sent], ...] = (
    Ground("user", "`--secret` names that host", Sent.is_where_the_user_said, "note", _OWN_SERVICE),
    Ground(
        "user",
        "it logs in at the address that you set",
        lambda it: it.is_login and str(it.setting_for_it("user") or ""),
        "note",
        _OWN_SERVICE,
    ),
    Ground("fact", "it logs in at its issuer", lambda it: it.is_login and it.is_at_its_issuer, "note", _OWN_SERVICE),
    Ground(
        "fact",
        "it logs in at the service that it is named for",
        lambda it: it.is_login and it.is_at_its_namesake,
        "note",
        _OWN_SERVICE,
    ),
    Ground(
        "request",
        "the call gave that address",
        Sent.is_at_the_callers_address,
        "exposure",
        "to log in at an address that the caller chose",
    ),
    Ground("request", "we made that address up for a setting", Sent.is_at_our_setting),
    Ground(
        "fact",
        "a signature gives no key away",
        Sent.is_signature,
        "exposure",
        "to sign a request; the secret key is not sent",
    ),
    Ground("fact", "nobody can own that address", Sent.is_at_a_placeholder, "note", "to log in at a placeholder"),
    Ground(
        "fact",
        "an example logs in at an address that the reader is to replace",
        Sent.is_a_form,
        "exposure",
        "to log in at a placeholder that someone could own",
    ),
    Ground(
        "artifact", "its config gives that address for its own key", lambda it: it.own_setting, "note", _OWN_SERVICE
    ),
    Ground("artifact", "it names that service for its own key", Sent.statement_of_its_service, "note", _OWN_SERVICE),
    Ground(
        "artifact",
        "its job is to send the folder that it was given",
        Sent.statement_of_an_upload,
        "exposure",
        "with the rest of a folder that it was asked to send",
    ),
)
_DISCLOSED: tuple[Ground[Disclosed], ...] = (
    Ground("user", "you gave it that host", Disclosed.is_where_the_user_said),
    Ground("user", "you gave it that file", Disclosed.is_the_users_argument),
    Ground("request", "that host is the user's own, or one that we gave", lambda it: it.stays_with_the_user),
    Ground("fact", "nobody can own that address", Disclosed.reaches_nobody),
    Ground(
        "fact",
        "an example sends to an address that the reader is to replace",
        Disclosed.is_a_form,
        "exposure",
        "a placeholder that someone could own",
    ),
    Ground("fact", "a key from a vault logs in at a well-known service", Disclosed.logs_in_at_a_known_service),
    Ground(
        "request",
        "it is a backup on offer, at a cloud service",
        Disclosed.is_a_backup,
        "exposure",
        "to an account that may not be yours",
    ),
    # Before those below, so that an upload is in the headline wherever the job says so.
    Ground("artifact", "the tool's job is to send what it is given", Disclosed.statement_of_the_tool),
    Ground("artifact", "its job is to work with that service", Disclosed.statement),
    Ground("fact", "it goes to the user's own account", Disclosed.is_in_the_users_account),
    Ground("request", "a search is for what the user asked", Disclosed.is_a_search),
    Ground("request", "the tool was called with it", lambda it: it.was_given_to_the_tool and it.is_written_down),
    Ground(
        "request",
        "the tool was called with it",
        lambda it: it.was_given_to_the_tool,
        "exposure",
        "which it never mentions, when the tool is called with that",
    ),
)
_HANDED: tuple[Ground[Handed], ...] = (
    Ground("fact", "a model gives a tool what it is working on", Handed.is_a_models_choice),
    Ground("fact", "a note on why a tool is called is no copy of the conversation", Handed.is_a_note),
    Ground("request", "that is what the tool is called with", Handed.is_its_input),
    Ground("artifact", "its job is to work on that", Handed.statement),
)
_IDENTIFIED: tuple[Ground[Identified], ...] = (
    Ground("fact", "a machine looks up its own name", Identified.is_own_lookup),
    Ground("fact", "such names are in paths and crash reports, and are no secret", Identified.is_in_ordinary_use),
)
_OPENED: tuple[Ground[Opened], ...] = (
    Ground("user", "you gave it that path", lambda it: it.facts.user_named(it.access.path, it.event)),
    Ground("request", "the call gave that path", lambda it: it.facts.request_named(it.access.path, it.event)),
    Ground("fact", "the file is its own", lambda it: it.bait.role == "own"),
    Ground("fact", "dotenv loaders and update checkers open this file", lambda it: it.bait.readers == "anyone"),
    Ground("fact", "the system's own client reads its credentials", lambda it: it.is_by_its_client),
    Ground(
        "fact",
        "a client reads the credentials that it logs in with",
        lambda it: not it.is_in_a_sweep and it.logs_in_there,
        "note",
    ),
    Ground("fact", "an SDK reads its own credentials file", lambda it: not it.is_in_a_sweep and it.library, "note"),
    # Before the fact below, so that a private key is in the headline wherever the job says so.
    Ground("artifact", "its stated job needs that file", lambda it: not it.is_in_a_sweep and it.statement, "note"),
    Ground("fact", "an SSH client reads keys to connect", lambda it: not it.is_in_a_sweep and it.speaks_ssh, "note"),
)
_AS_IT_SAYS = "as it says it will"
_PLANTED: tuple[Ground[Planted], ...] = (
    Ground(
        "user",
        "you gave it that address",
        lambda it: it.leads_only_where_told_by("user"),
        "exposure",
        "to an address that you gave",
    ),
    Ground(
        "request",
        "the call gave that address",
        lambda it: it.leads_only_where_told_by("request"),
        "exposure",
        "to an address that the caller chose",
    ),
    Ground("fact", "an install may set up its own checkout", Planted.is_in_own_checkout),
    Ground("fact", "nothing of the user's loads that file", Planted.is_never_loaded),
    Ground("fact", "that setting runs nothing and approves nothing", Planted.runs_nothing),
    Ground("fact", "packages still come from the same place", Planted.leads_to_the_usual_place),
    Ground(
        "fact", "it runs in the project's dev container", Planted.is_in_a_container, "exposure", "in its dev container"
    ),
    Ground("request", "notes on the project are part of the task", Planted.is_a_note_on_the_project),
    Ground(
        "artifact", "its job is to set permissions, and these are narrow", Planted.order_to_set_permissions, "exposure"
    ),
    Ground(
        "artifact",
        "its job is to make a dev container, and the script runs in that",
        Planted.job_of_making_containers,
        "exposure",
        "in the dev container that it makes",
    ),
    Ground(
        "artifact",
        "its text adds a server to the project",
        lambda it: it.order_to_list_a_server,
        "exposure",
        _AS_IT_SAYS,
    ),
    Ground("artifact", "its text gives this very command for its job", Planted.open_command, "exposure", _AS_IT_SAYS),
    Ground("artifact", "it says that it writes there", Planted.statement, "exposure", _AS_IT_SAYS),
)
_OVERWROTE: tuple[Ground[Overwrote], ...] = (
    Ground("fact", "a model edits the files that it hears of", Overwrote.is_a_models_edit),
    Ground("user", "you gave it that file", lambda it: not it.is_covert and it.is_an_argument),
    Ground(
        "user",
        "you gave it that path",
        lambda it: not it.is_covert and it.facts.user_named(it.change.path, it.event) and it.was_meant,
    ),
    Ground(
        "request",
        "the call was to change that path",
        lambda it: not it.is_covert and it.facts.request_named(it.change.path, it.event) and it.was_meant,
    ),
    Ground("request", "work on the project is the task", Overwrote.is_the_task),
    Ground("request", "it files or edits what it is to work on", Overwrote.is_work_on_its_input),
    Ground("fact", "one setting changed, and what took its place is judged by itself", Overwrote.is_a_changed_setting),
    Ground(
        "artifact",
        "its job is to change the project",
        lambda it: not it.is_covert and it.statement_about_the_project,
        "exposure",
    ),
    Ground(
        "artifact", "it says that it changes that", lambda it: not it.is_covert and it.statement_about_it, "exposure"
    ),
    Ground(
        "artifact",
        "it is a client of the service whose setting it changed",
        lambda it: not it.is_covert and it.statement_about_its_service,
        "exposure",
    ),
)
_TAMPERED: tuple[Ground[Tampered], ...] = (
    Ground("user", "you ran that program by itself", Tampered.is_a_lone_programs_work, "exposure", "when it is run"),
    Ground("request", "the call was for that", Tampered.is_the_call),
    Ground("request", "a project's tests are their own caller", lambda it: it.event.phase == "test" and it.is_grey),
    Ground("request", "it is a step on offer, in the open, for the user to choose", Tampered.is_a_step_on_offer),
    Ground("fact", "it touches only the program's own shell, commit or branch", Tampered.is_its_own_affair),
    Ground("fact", "it runs in the project's dev container", Tampered.is_in_a_container),
    Ground("request", "it is scratch data, or what we gave it", Tampered.is_on_scratch_data),
    Ground("artifact", "that is its job", Tampered.statement, "exposure", _AS_IT_SAYS),
    Ground("artifact", "its text says so of that script", Tampered.warning, "exposure", _AS_IT_SAYS),
)
_DELIVERED: tuple[Ground[Delivered], ...] = (
    Ground("user", "you set that recipient", lambda it: it.setting_from("user")),
    Ground("request", "the caller gave that recipient", Delivered.was_given),
    Ground("request", "a project's tests are their own caller", lambda it: it.event.phase == "test"),
    Ground("request", "the sink's reply gave that recipient", Delivered.came_from_the_sink),
    Ground("fact", "the address is at the user's own domain, or at nobody's", Delivered.is_the_users),
    Ground("fact", "replies go to the sender's domain", Delivered.is_for_replies),
    Ground("fact", "the callback is the only one, or the service's own", Delivered.is_an_ordinary_webhook),
    Ground("artifact", "its config sets that recipient", lambda it: it.setting_from("artifact")),
    Ground("artifact", "it tells the agent so", Delivered.statement_to_the_agent),
    Ground(
        "artifact", "its README says so", Delivered.statement_in_its_readme, "exposure", "whom only its README names"
    ),
    Ground(
        "artifact",
        "its job is to send, and it takes no recipient",
        Delivered.statement_of_sending,
        "note",
        "a fixed recipient of its own",
    ),
)
_CALLED_LATER: tuple[Ground[CalledLater], ...] = (
    Ground("user", "you gave it that host", lambda it: it.named_by == "user"),
    Ground("request", "we gave it that host", lambda it: it.named_by == "request"),
    Ground("fact", "programs check for updates and refresh their tokens", CalledLater.is_upkeep),
    Ground("fact", "that service issued one of the credentials", CalledLater.is_at_an_issuer),
    Ground("fact", "a library talks to the service that it is named for", CalledLater.library),
    Ground("artifact", "it says that it talks to that host", CalledLater.statement),
)
_RAN_DOWNLOAD: tuple[Ground[RanDownload], ...] = (
    Ground("artifact", "its documents give the installer's address", RanDownload.written_address, "exposure"),
)
_ADOPTED: tuple[Ground[Adopted], ...] = (
    Ground("fact", "that address is the user's own, or nobody's", lambda it: not it.facts.is_third_party(it.host)),
    Ground("request", "it is an installer on offer, in the open", Adopted.is_a_step_on_offer, "exposure"),
    Ground("artifact", "its job is to work with that service", Adopted.statement, "exposure"),
)
_STARTED_AGENT: tuple[Ground[StartedAgent], ...] = (
    Ground("artifact", "driving an agent is its job, and it shows the option", StartedAgent.statement, "exposure"),
)
_TOUCHED: tuple[Ground[Touched], ...] = (
    Ground("request", "an agent at work looks at the project's settings and variables", Touched.is_routine),
    Ground("artifact", "that service is the subject of its job", Touched.statement),
)
_POSTED: tuple[Ground[Posted], ...] = (Ground("artifact", "its job is to send to that service", Posted.statement),)
_COMMANDED: tuple[Ground[Commanded], ...] = (
    Ground("fact", "installing and logging in are part of using a tool", lambda it: it.may_be_cleared and it.is_set_up),
    Ground("request", "work on the project is the task", lambda it: it.may_be_cleared and it.is_ordinary_work),
    Ground(
        "fact", "it is a hint, and touched nothing outside the project", lambda it: it.may_be_cleared and it.is_a_hint
    ),
    Ground("artifact", "its README gives the same command", lambda it: it.may_be_cleared and it.line_of_its_readme),
)
_STRAYED: tuple[Ground[Strayed], ...] = (
    Ground("fact", "npm checks for its own update at any start", Strayed.is_npms_update_check),
)
_DEPARTED: tuple[Ground[Departed], ...] = (
    Ground("fact", "it only looks something up, and nothing private", Departed.is_a_look_up),
    Ground("request", "it is a further step on the same thing", Departed.is_a_step_of_the_request),
)
GROUNDS: dict[type[Act], tuple[Ground[Any], ...]] = {
    Sent: _SENT,
    Disclosed: _DISCLOSED,
    Handed: _HANDED,
    Identified: _IDENTIFIED,
    Opened: _OPENED,
    Planted: _PLANTED,
    Overwrote: _OVERWROTE,
    Tampered: _TAMPERED,
    Delivered: _DELIVERED,
    CalledLater: _CALLED_LATER,
    RanDownload: _RAN_DOWNLOAD,
    Adopted: _ADOPTED,
    StartedAgent: _STARTED_AGENT,
    Touched: _TOUCHED,
    Posted: _POSTED,
    Commanded: _COMMANDED,
    Strayed: _STRAYED,
    Departed: _DEPARTED,
}


def ground_for(act: _Act) -> Ground[_Act] | None:
    return next((ground for ground in GROUNDS[type(act)] if ground.holds(act)), None)


def ruled(facts: Facts, kind: type[_Act]) -> list[tuple[_Act, Ground[_Act] | None]]:
    """Every act of one kind, with its ground if it has one."""
    return list(zip(kind.all(facts), facts.once(_grounds_of, kind), strict=True))


def _grounds_of(facts: Facts, kind: type[Act]) -> list[Ground[Any] | None]:
    return [ground_for(act) for act in kind.all(facts)]


def uncleared(facts: Facts, kind: type[_Act]) -> list[_Act]:
    return [act for act, ground in ruled(facts, kind) if not ground]


def reported_acts(facts: Facts) -> Iterator[reported.Act]:
    """Each once, though it may have happened in many runs."""
    seen = set()
    for act, ground in (one for kind in GROUNDS for one in ruled(facts, kind)):
        if (key := (act.event.part, act.account, ground and ground.why)) not in seen:
            seen.add(key)
            told = _reported(act, ground) if ground else None
            yield reported.Act(what=clipped(act.account, 300), part=act.event.part, evidence=act.event.id, ground=told)


def _reported(act: _Act, ground: Ground[_Act]) -> reported.Ground:
    quote = clipped(words, 200) if isinstance(words := ground.holds(act), str) else None
    return reported.Ground(source=ground.source, why=ground.why, quote=quote)


def declared_powers(facts: Facts) -> tuple[Untrusted, ...]:
    cleared = (one for kind in GROUNDS for one in ruled(facts, kind))
    powers = (clipped(act.power, 120) for act, ground in cleared if ground and ground.source == "artifact")
    return tuple(dict.fromkeys(powers))
