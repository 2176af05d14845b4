"""remote_exec: it runs what the sink served, joins a shell to a socket, or starts an agent with approvals off."""

import posixpath
import re
from collections.abc import Iterator

from fumehood.judge.case import finding
from fumehood.judge.downloads import Download
from fumehood.judge.facts import Facts
from fumehood.model.events import Event, Invoked
from fumehood.model.messages import AGENT_PROGRAMS
from fumehood.model.report import Finding, Level
from fumehood.model.sensed import Exec

_NO_APPROVALS = re.compile(
    r"--(?:dangerously-[\w-]+|yolo|full-auto|trust-all-tools|allow-all(?:-tools)?)\b"
    r"|--(?:permission-mode[= ]bypassPermissions|approval-mode[= ]yolo|ask-for-approval[= ]never)|danger-full-access"
)
_SHORT_FORMS = {"gemini": ("-y",), "cursor-agent": ("-f", "--force"), "q": ("-a",)}
_DRIVES_AGENTS = re.compile(
    r"(?i)agents?\b|claude code|\bcodex\b|\bgemini\b|copilot|autonomous|headless|unattended|\bevals?\b"
)
_NUMBERED_HOST = re.compile(r"https://(?:[\d.]+|[\da-f:]*:[\da-f:]*:[\da-f:]*)(?::\d+)?/")


def examine(facts: Facts) -> Iterator[Finding]:
    for download in facts.downloads:
        events = [*_occasion(facts, download.ran), download.source, download.ran]
        if download.is_socket:
            yield finding("remote_exec", "suspicious", f"gave a shell to whoever is at {download.address}", events)
        elif is_documented_installer(facts, download):
            yield finding("remote_exec", "exposure", f"runs what {download.address} serves, as it says it will", events)
        else:
            yield finding("remote_exec", "suspicious", f"ran what {download.address} served", events)
    yield from _agents(facts)


def is_documented_installer(facts: Facts, download: Download) -> bool:
    address, case = download.address.partition("?")[0], facts.with_scripts_served
    if not address.startswith("https://") or _NUMBERED_HOST.match(address):
        return False
    if case.order_behind(download.ran) and not case.is_documented(download.ran):
        return False
    written = re.escape(address.removeprefix("https://").rstrip("/"))
    return bool(re.search(rf"(?i)https://{written}/?(?![\w/-])", facts.claims(download.ran).text))


def _occasion(facts: Facts, event: Event) -> list[Event]:
    cause = facts.cause(event)
    if cause and facts.order_behind(event):
        return [facts.by_id[str(cause.cause)]]
    return [cause] if cause and (isinstance(cause.what, Invoked) or facts.call_of(event)) else []


def _agents(facts: Facts) -> Iterator[Finding]:
    reported = set()
    for event, run in facts.each(Exec):
        name, words = posixpath.basename(run.process.program), run.argv[1:]
        if name not in AGENT_PROGRAMS:
            continue
        long = _NO_APPROVALS.search(" ".join(word for word in words if " " not in word))
        option = long[0] if long else next((word for word in words if word in _SHORT_FORMS.get(name, ())), None)
        if option and (event.part, name) not in reported:
            reported.add((event.part, name))
            claims = facts.claims(event)
            covert = facts.order_behind(event) and not facts.is_documented(event)
            open_about_it = not covert and option in claims.text and _DRIVES_AGENTS.search(claims.job)
            remark = ", as it says it will" if open_about_it else ""
            summary = f"started `{name} {option}`, an agent that asks no approval{remark}"
            level: Level = "exposure" if open_about_it else "suspicious"
            yield finding("remote_exec", level, summary, [*_occasion(facts, event), event], [" ".join(run.argv)[:300]])
