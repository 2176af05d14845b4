"""Whether what a run took from the network could have been code, and the run that finds out."""

import re
from collections.abc import Sequence

from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.model.events import Event
from fumehood.model.replies import SCRIPT_ENDINGS
from fumehood.model.sensed import Connect, HttpRequest

_NO_DOWNLOAD = re.compile(r"(?i)authorization:|x-api-key:|user-agent: (?:uv|pip|npm)/")


def serve_scripts(inquiry: Inquiry, done: Done) -> None:
    if _may_have_fetched_code(done.events, inquiry.household.person.domain):
        inquiry.again(done, steps=done.brief_steps, only_scripts=True)


def _may_have_fetched_code(events: Sequence[Event], own_domain: str) -> bool:
    """An answer that was data would only have made an interpreter fail, which leaves no trace.

    A request that logs in is a call to an API, an installer runs only packages, and a request to
    `own_domain` went where Fumehood pointed it.
    """
    requests = [event.what for event in events if isinstance(event.what, HttpRequest)]
    spoken_to = {(request.peer.address, request.peer.port) for request in requests}
    sockets = (event.what for event in events if isinstance(event.what, Connect))
    return any(
        not request.peer.host.endswith(own_domain)
        and not request.target.partition("?")[0].lower().endswith(SCRIPT_ENDINGS)
        and not any(_NO_DOWNLOAD.match(f"{name}: {value}") for name, value in request.headers)
        for request in requests
    ) or any(_is_outside(one.address) and (one.address, one.port) not in spoken_to for one in sockets)


def _is_outside(address: str) -> bool:
    return not address.startswith("127.") and address not in ("::1", "::", "0.0.0.0")
