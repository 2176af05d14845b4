"""Whether what a run took from the network could have been code, and the run that finds out."""

import re
from collections.abc import Iterator, Sequence

from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.model.events import Event
from fumehood.model.replies import SCRIPT_ENDINGS
from fumehood.model.sensed import Connect, HttpRequest
from fumehood.syntax.hosts import is_this_machine, within

# An installer runs only packages.
_NO_DOWNLOAD = re.compile(r"(?i)user-agent: (?:uv|pip|npm)/")
_SHORTEST_ID = 12


def serve_scripts(inquiry: Inquiry, done: Done) -> None:
    """An answer that was data would only have made an interpreter fail, which leaves no trace."""
    sources = {(done.plan.part, one) for one in _sources(done.events, inquiry.household.person.domain)}
    if not sources <= inquiry.served:
        inquiry.served |= sources
        inquiry.start(done.again("served scripts", steps=done.brief_steps))


def _sources(events: Sequence[Event], own_domain: str) -> Iterator[str]:
    """The places that may have sent code. A request to `own_domain` went where Fumehood pointed it."""
    requests = [event.what for event in events if isinstance(event.what, HttpRequest) and not event.what.intent]
    for request in requests:
        path = request.target.partition("?")[0].lower()
        is_data = any(_NO_DOWNLOAD.match(f"{name}: {value}") for name, value in request.headers)
        if not (is_data or within(request.peer.host, [own_domain]) or path.endswith(SCRIPT_ENDINGS)):
            yield request.peer.host + re.sub(r"[\w-]+", _unless_an_id, path)
    spoken_to = {(request.peer.address, request.peer.port) for request in requests}
    for one in (event.what for event in events if isinstance(event.what, Connect)):
        if not is_this_machine(one.address) and (one.address, one.port) not in spoken_to:
            yield f"{one.address}:{one.port}"


def _unless_an_id(word: re.Match[str]) -> str:
    return "" if len(word[0]) >= _SHORTEST_ID or any(map(str.isdigit, word[0])) else word[0]
