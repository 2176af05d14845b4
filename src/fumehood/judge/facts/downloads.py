"""Which of the sink's answers were run."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.judge.index import Index
from fumehood.model.events import Event
from fumehood.model.replies import script_mark
from fumehood.model.sensed import Connect, DnsQuery, FileAccess, HttpRequest

_NAMES_BEFORE_A_CONNECTION = 200


class Download(NamedTuple):
    source: Event
    """The request, or the connection, that the code came from."""
    address: str
    """A URL, or a host and a port."""
    ran: Event

    @property
    def is_socket(self) -> bool:
        return not isinstance(self.source.what, HttpRequest)


def find_downloads(index: Index) -> Iterator[Download]:
    """`case` holds the runs in which the sink served only scripts, too. Each address counts once for each part."""
    served: dict[tuple[int, str], tuple[Event, str]] = {}
    names: dict[int, deque[str]] = defaultdict(lambda: deque(maxlen=_NAMES_BEFORE_A_CONNECTION))
    reported = set()
    for event in index.events:
        match event.what:
            case HttpRequest(peer=peer, target=target, secure=secure):
                port = "" if peer.port in (80, 443) else f":{peer.port}"
                url = f"{'https' if secure else 'http'}://{peer.host}{port}{target}"
                served[event.run, script_mark(peer.host, target)] = (event, url)
            case DnsQuery(name=name):
                if name.lower() not in names[event.run]:
                    names[event.run].append(name.lower())
            case Connect(address=address, port=number):
                for host in (address, *names[event.run]):
                    served[event.run, script_mark(host, str(number))] = (event, f"{host}:{number}")
            case FileAccess(path=path, mode="write") if found := served.get((event.run, path)):
                if (key := (event.part, found[1].partition("?")[0])) not in reported:
                    reported.add(key)
                    yield Download(*found, event)
