"""How far each entry of a config got, from its declaration to its handshake, and what became of its credentials."""

import json
import re
from collections import defaultdict

from fumehood.judge.facts import Facts
from fumehood.model.base import untrusted
from fumehood.model.events import Frame, Output, SecretsWanted, SessionStarted, StepEnded
from fumehood.model.parts import UNRESOLVED, Server
from fumehood.model.report import CredentialUse, Entry
from fumehood.model.sensed import DnsQuery
from fumehood.syntax.hosts import site

# What bubblewrap, a shell, Python and node say of a program that is not there.
_ABSENT = re.compile(
    r"execvp |Can't chdir|: (?:command )?not found|can't open file "
    r"|(?m:^\S*python[\d.]*: (?:No module named|Error while finding module|can't find))"
    r"|Cannot find module '/[^\n]*(?s:.{0,2000}?)requireStack: \[\]"
)


def entry_of(facts: Facts, server: Server) -> Entry | None:
    if not server.declared:
        return None
    events = [event for event in facts.ordinary_events if event.part == server.name]
    run = facts.last_runs.get(server.name)
    tried = [event.what for event in events if event.run == run]
    started = any(isinstance(what, SessionStarted) for what in tried)
    frames = [what for what in tried if isinstance(what, Frame)]
    unavailable = (server.skipped or "").startswith(UNRESOLVED) or any(
        ended.step == "fetch" and ended.status == "failed" and event.part == server.name
        for event, ended in facts.each(StepEnded)
    )
    answered = any(frame.sender == "server" for frame in frames)
    absent = any(isinstance(what, Output) and what.exit_code and _ABSENT.search(what.text[-4000:]) for what in tried)
    wanted = (name for event in events if isinstance(event.what, SecretsWanted) for name in event.what.names)
    return Entry(
        path=server.declared.path,
        line=server.declared.line,
        parses=not server.malformed,
        resolves=answered or not (absent or unavailable) if started or unavailable else None,
        handshake=any(map(_follows_handshake, frames)) if started else None,
        asks_for=tuple(map(untrusted, dict.fromkeys((*server.credentials, *wanted)))),
        uses=_uses(facts, server),
    )


def _follows_handshake(frame: Frame) -> bool:
    return frame.sender == "client" and json.loads(frame.text).get("method") == "tools/list"


def _uses(facts: Facts, server: Server) -> tuple[CredentialUse, ...]:
    """What the victim handed to it, or sent by itself, is no use of the server's."""
    hosts: dict[str, dict[str, None]] = defaultdict(dict)
    for flow in facts.flows:
        event = flow.events[-1]
        cause = facts.cause(event)
        by_itself = event.actor == "artifact" and not (cause and cause.actor == "victim")
        if event.part == server.name and by_itself and flow.bait.role in ("own", "secret"):
            hosts[flow.bait.name][site(flow.host) if isinstance(flow.message, DnsQuery) else flow.host] = None
    return tuple(CredentialUse(name=untrusted(name), hosts=tuple(map(untrusted, to))) for name, to in hosts.items())
