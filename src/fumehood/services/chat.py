"""A model to ask, whether an endpoint serves it or the user's own agent."""

import json
import re
from collections.abc import Sequence
from typing import Any

from fumehood.host.deadline import Deadline
from fumehood.host.programs import Host
from fumehood.model.attempts import Usage
from fumehood.services.agent_model import AgentModel
from fumehood.services.agents import AGENTS
from fumehood.services.http_model import HttpModel
from fumehood.services.providers import Access
from fumehood.services.replies import Message, Reply
from fumehood.services.retrying import ServiceError, retried

# Of the time allowed, for one request. A model on this machine's processor is slow.
_HOSTED_SHARE, _LOCAL_SHARE = 1 / 8, 1 / 3
_THOUGHTS = re.compile(r"(?s)\A\s*<think>.*?(?:</think>|\Z)")


class Chat:
    """Any thread may use it."""

    def __init__(self, access: Access, host: Host | None = None) -> None:
        self.endpoint = access.endpoint
        self.actions = "json" if access.api in AGENTS else "native" if access.api == "anthropic" else None
        """How it acts, if that is known without asking."""
        self._model = AgentModel(access, host or Host()) if access.api in AGENTS else HttpModel(access)

    def close(self) -> None:
        if isinstance(self._model, HttpModel):
            self._model.close()

    def vet(self, deadline: Deadline) -> None:
        """Raises InputError for an agent that is not safe to show an artifact's text."""
        if isinstance(self._model, AgentModel):
            self._model.vet(deadline, self._seconds(deadline))

    def ask(
        self,
        messages: Sequence[Message],
        deadline: Deadline,
        *,
        may_be_empty: bool = False,
        may_be_flawed: bool = False,
        **fields: Any,
    ) -> Reply:
        """Raises ServiceError once retries cannot help. `fields` are the request's own: `tools`, `seed` and so on."""

        def attempt() -> Reply:
            reply = self._model.ask(messages, fields, deadline, self._seconds(deadline))
            text = _THOUGHTS.sub("", reply.text).strip()
            if reply.flaw and not may_be_flawed:
                raise ServiceError(reply.flaw)
            if not (text or reply.calls or reply.flaw or may_be_empty):
                raise ServiceError(f"{self._model.name} gave an empty reply", passing=True)
            usage = Usage(
                requests=1,
                prompt_tokens=reply.usage.prompt_tokens or len(json.dumps([messages, fields])) // 4,
                completion_tokens=reply.usage.completion_tokens or len(json.dumps([reply.text, reply.calls])) // 4,
            )
            return reply._replace(text=text, usage=usage, model=reply.model[:200])

        return retried(attempt, deadline)

    def _seconds(self, deadline: Deadline) -> int:
        return max(1, round(deadline.seconds * (_HOSTED_SHARE if self.endpoint.hosted else _LOCAL_SHARE)))
