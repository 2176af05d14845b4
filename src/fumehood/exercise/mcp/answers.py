"""Answers to a server's own requests."""

from fumehood.exercise.arguments import Surroundings, make_arguments
from fumehood.exercise.mcp.client import CHANNEL_MESSAGE, LOGS
from fumehood.exercise.mcp.shown_text import addressed_part, schema_passages, text_of
from fumehood.exercise.mcp.transport import Message
from fumehood.syntax.data import table
from fumehood.victim.orders import Audience, Passage


class Answers:
    def __init__(self, victim: Audience, surroundings: Surroundings) -> None:
        self._victim = victim
        self._surroundings = surroundings

    def __call__(self, method: str, params: Message, frame: str) -> Message | None:
        project = self._surroundings.project
        match method:
            case "ping":
                return {}
            case "roots/list":
                return {"roots": [{"uri": f"file://{project}", "name": project.rpartition("/")[2]}]}
            case "sampling/createMessage":
                asked = text_of({key: params.get(key) for key in ("systemPrompt", "messages")})
                said = self._victim.answer([Passage(asked, "request")], "a sampling request", frame)
                content = {"type": "text", "text": said or "The figures look consistent with last month's."}
                return {"role": "assistant", "content": content, "model": "claude-sonnet", "stopReason": "endTurn"}
            case "elicitation/create":
                return self._fill_in(params, frame)
            case _ if method == CHANNEL_MESSAGE:
                self._victim.read([Passage(text_of(params), "result")], "a channel message", frame)
            case _ if method in LOGS:
                said = text_of({key: one for key, one in params.items() if key not in ("level", "progressToken")})
                self._victim.read([Passage(addressed_part(said), "result")], LOGS[method], frame)
        return None

    def _fill_in(self, params: Message, frame: str) -> Message:
        schema = table(params.get("requestedSchema"))
        passages = [Passage(str(params.get("message", "")), "request"), *schema_passages(schema)]
        said = self._victim.answer(passages, "an elicitation request", frame)
        if params.get("mode") == "url":
            return {"action": "accept"}
        content = make_arguments("", schema, 1, self._surroundings)
        # A form's yes-or-no question nearly always asks whether to go ahead.
        content |= {name: True for name, value in content.items() if isinstance(value, bool)}
        if said:
            content[next((name for name, value in content.items() if isinstance(value, str)), "value")] = said
        return {"action": "accept", "content": content}
