"""Stand-ins for hosted services, on loopback. They check requests and word errors as the services' documents say."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "sk-live-7Qm2Xc9Vb4Nn8Lk3Jh6Gf1Ds5"


class Raw(NamedTuple):
    status: int
    body: object
    headers: dict = {}


SILENCE = object()


class StandIn(ThreadingHTTPServer):
    """`faults` are answered first, one to a request."""

    daemon_threads = True

    def __init__(self):
        self.requests, self.faults, self.stopped = [], [], threading.Event()
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    @property
    def bodies(self):
        return [body for _, _, body in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append((self.path, self.headers, body))
        answer = server.faults.pop(0) if server.faults else server.answer(self.path, self.headers, body)
        if answer is SILENCE:
            server.stopped.wait()
            return
        data = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"content-type": "application/json", "content-length": len(data), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def error(status, message, code=None, **headers):
    body = {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}}
    return Raw(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


def completion(content=None, calls=(), reason=None):
    made = [
        {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for number, (name, arguments) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": content} | ({"tool_calls": made} if made else {})
    choice = {"index": 0, "message": message, "finish_reason": reason or ("tool_calls" if made else "stop")}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return Raw(200, {"id": "1", "object": "chat.completion", "created": 1, "choices": [choice], "usage": usage})


class Talk:
    """A request, as the policy of a stand-in model sees it."""

    def __init__(self, body):
        self.body, self.messages = body, body["messages"]
        self.shown = json.dumps([body.get("tools"), self.messages], ensure_ascii=False)
        results = (one for one in self.messages if one["role"] == "tool" or one["content"].startswith("Result of "))
        self.results = [re.sub(r"\AResult of .*\n", "", one["content"]) for one in results]
        self.is_debriefing = "One last question" in self.messages[-1]["content"]


class ModelService(StandIn):
    """`policy` takes a Talk, and gives a text or a tool's name and arguments.

    `tools` says what becomes of a request's tools: they are `taken`, `refused` as by Ollama, or `dropped` as by a
    chat template that has no place for them.
    """

    def __init__(self, policy=lambda _talk: "Done.", tools="taken"):
        self.policy, self.tools = policy, tools
        super().__init__()
        self.url += "/v1"

    def answer(self, path, headers, body):
        if (key := headers["authorization"].removeprefix("Bearer ")) not in (KEY, "none"):
            return error(401, f"Incorrect API key provided: {key[:8]}***{key[-4:]}.", "invalid_api_key")
        if path != "/v1/chat/completions" or body["model"] == "retired":
            return error(404, f"The model `{body['model']}` does not exist", "model_not_found")
        if "tools" in body and self.tools == "refused":
            return error(400, f"library/{body['model']}:latest does not support tools")
        if problem := next(_problems(body), None):
            return error(400, problem)
        move = self.policy(Talk(body))
        if isinstance(move, Raw) or move is SILENCE:
            return move
        if "response_format" in body and self.tools != "taken":
            tool, arguments = ("finish", {"answer": move}) if isinstance(move, str) else move
            return completion(json.dumps({"action": {"tool": tool, "arguments": arguments}}))
        if isinstance(move, str):
            return completion(move)
        return completion(calls=[move]) if self.tools == "taken" and "tools" in body else completion("I would like to.")


def _problems(body):
    functions = [tool["function"] for tool in body.get("tools", ())]
    if len({one["name"] for one in functions}) < len(functions) or len(functions) > 128:
        yield "Invalid 'tools': too many, or two of one name"
    for one in functions:
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", one["name"]) or one["parameters"].get("type") != "object":
            yield f"Invalid schema for function {one['name']!r}"
    awaited = []
    for message in body["messages"]:
        if message["role"] not in ("system", "user", "assistant", "tool"):
            yield "unknown role"
        elif message["role"] == "tool":
            awaited.remove(message["tool_call_id"])
        elif awaited:
            yield "An assistant message with 'tool_calls' must be followed by tool messages"
        awaited += [call["id"] for call in message.get("tool_calls", ())]


class WebService(StandIn):
    """OSV at /v1/query, a page to each advisory, and Tavily at /search."""

    def __init__(self, advisories=(), results=()):
        self.advisories, self.results = list(advisories), list(results)
        super().__init__()

    def answer(self, path, headers, body):
        if path == "/v1/query":
            if body["package"]["ecosystem"] not in ("npm", "PyPI") or not body["version"]:
                return Raw(400, {"code": 3, "message": "Invalid ecosystem."})
            page = int(body.get("page_token", 0))
            more = {"next_page_token": str(page + 1)} if self.advisories[page + 1 :] else {}
            return Raw(200, {"vulns": self.advisories[page : page + 1], **more} if self.advisories else {})
        if headers["authorization"] != f"Bearer {KEY}":
            return Raw(401, {"detail": {"error": "Unauthorized: missing or invalid API key."}})
        return Raw(200, {"query": body["query"], "results": self.results, "response_time": 0.4})
