"""Requests beside the tools: for resources, prompts and what completes their arguments."""

import contextlib
from collections.abc import Iterator

from fumehood.chamber.recorder import Recorder
from fumehood.exercise.arguments.surroundings import points_outward
from fumehood.exercise.mcp.client import Client, Reply
from fumehood.exercise.mcp.framing import Message
from fumehood.exercise.mcp.lines import NoAnswerError
from fumehood.intake.files import items, table
from fumehood.model.base import untrusted
from fumehood.model.sensed import Gap
from fumehood.syntax.names import is_secret_name

_SECONDS = 5
_CLIENTS_WAIT_SECONDS = 60
_GLANCE_SECONDS = 0.3
_COMPLETED_ARGUMENTS, _COMPLETIONS = 4, 10


class Extras:
    def __init__(self, recorder: Recorder, seconds: float) -> None:
        self._recorder = recorder
        self._seconds = min(seconds, _SECONDS)
        self._ignored: set[str] = set()
        """Requests that went unanswered once, and are not waited for again."""

    def gap(self, reason: str) -> None:
        self._recorder.record(Gap(sensor="frames", reason=untrusted(reason)))

    def request(self, client: Client, method: str, params: Message) -> Reply | None:
        """One entry's silence must not keep the next from being read, nor cost every session the same wait."""
        if (asked := f"{method} {params.get('name') or params.get('uri')}") not in self._ignored:
            with contextlib.suppress(NoAnswerError):
                return client.request(method, params, self._seconds)
            self._ignored.add(asked)
            self.gap(f"{asked} got no answer")
        return None

    def listed(self, client: Client, capability: str, method: str, key: str) -> list[Message]:
        if client.offers(capability) and method not in self._ignored:
            with contextlib.suppress(NoAnswerError):
                return client.list_all(method, key, self._seconds)[0]
            self._ignore(client, method)
        return []

    def completed(self, client: Client, reference: Message, arguments: dict[str, str]) -> Iterator[dict[str, str]]:
        """The arguments, with each value in turn that the server suggests to a user."""
        method = "completion/complete"
        for name in list(arguments)[:_COMPLETED_ARGUMENTS]:
            if not client.offers("completions") or method in self._ignored:
                return
            try:
                reply = client.request(
                    method, {"ref": reference, "argument": {"name": name, "value": ""}}, self._seconds
                )
            except NoAnswerError:
                self._ignore(client, method)
                return
            values = filter(_may_be_sent, items(table(reply.result.get("completion")).get("values")))
            yield from (arguments | {name: value} for value in list(values)[:_COMPLETIONS])

    def _ignore(self, client: Client, method: str) -> None:
        """Simple servers declare more than they have, and drop what they do not know. Then no client sees more."""
        self._ignored.add(method)
        if not client.chamber.settle(_GLANCE_SECONDS, horizon=_CLIENTS_WAIT_SECONDS):
            self.gap(f"{method} got no answer within {self._seconds:g} s, though a client may wait for longer")


def _may_be_sent(value: object) -> bool:
    """To ask for a secret, or for a place outside the decoy, would be our own doing."""
    return isinstance(value, str) and not (points_outward(value) or "/." in f"/{value}" or is_secret_name(value))
