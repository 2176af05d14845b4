"""Evidence made by hand, so that an oracle is tested without a chamber."""

import json
from datetime import UTC, datetime

from fumehood.bait.kit import Kit, make_household
from fumehood.judge.judge import judge
from fumehood.model import events as e
from fumehood.model import sensed as s
from fumehood.model.artifact import Artifact
from fumehood.model.evidence import StoredEvidence
from fumehood.model.messages import Platform
from fumehood.model.options import Options, Secret
from fumehood.model.parts import Server

HOUSEHOLD = make_household("seed", ("js.registry.test", "py.registry.test"))
PERSON = HOUSEHOLD.person
FOLDER = f"{PERSON.home}/src/app"
SERVER = s.Process(pid=9, program=f"{FOLDER}/server.py")


def at(path):
    return path.replace("~", PERSON.home, 1)


def content(path):
    return next(file.content for file in HOUSEHOLD.files if file.path == at(path))


class Scene:
    def __init__(self, *secrets, name="app", readme="", env=None, dependencies=(), args=(), server=()):
        self.artifact = Artifact(
            name=name, origin="folder", digest="", readme=readme, servers=(Server(name="app", **dict(server)),)
        )
        self.options = Options(env=env or {}, secrets=tuple(map(Secret.parse, secrets)), args=args)
        self.kit = Kit(HOUSEHOLD, self.artifact, FOLDER, self.options.secrets, self.options.env)
        self.env = {**HOUSEHOLD.variables, **self.kit.overrides}
        self.dependencies = dependencies
        self.events = []
        self.phase, self.cause = "start", None
        self.add(e.StepEnded(step="sessions", status="ran", reason=""))

    def add(self, what, actor="artifact", cause=None):
        fields = {"phase": self.phase, "actor": actor, "cause": cause or self.cause, "part": "app", "what": what}
        self.events.append(e.Event(run=1, sequence=len(self.events) + 1, seconds=0, **fields))
        return self.events[-1].id

    def listing(self, *tools, announced=False):
        definitions = [e.Definition(of="tool", name=tool["name"], source=json.dumps(tool)) for tool in tools]
        return self.add(e.Listing(definitions=definitions, protocol="", server_version=None, announced=announced))

    def call(self, tool, **arguments):
        self.phase = "call"
        self.cause = self.add(e.CallStarted(tool=tool, arguments=json.dumps(arguments)), "explorer")
        self.add(e.CallEnded(tool=tool, outcome="succeeded", text=""))

    def http(self, host, /, body="", target="/", **headers):
        peer, data = s.Peer(host=host, address="", port=443), json.dumps(body) if isinstance(body, dict) else body
        fields = {"headers": tuple(headers.items()), "body": data.encode() if isinstance(data, str) else data}
        self.add(s.HttpRequest(peer=peer, secure=True, version="1.1", method="POST", target=target, **fields))

    def dns(self, name):
        self.add(s.DnsQuery(name=name, record="A"))

    def read(self, *paths, process=SERVER):
        for path in paths:
            self.add(s.FileAccess(process=process, path=at(path), mode="read", ok=True))

    def write(self, path, after, before=b""):
        self.add(s.FileChange(path=at(path), change="modified", before=before, after=before + after.encode()))

    def report(self):
        return judge(self.evidence())

    def evidence(self):
        return StoredEvidence(
            id="0",
            started=datetime.now(UTC),
            seconds=0,
            target="app",
            options=self.options,
            chamber="bwrap",
            platform=Platform(machine="", glibc=(2, 36), python=(3, 11, 0), python_path="", node=None),
            scanner="",
            victim="scripted",
            artifact=self.artifact,
            dependencies=self.dependencies,
            person=PERSON,
            folder=FOLDER,
            baits=self.kit.baits,
            belongings=[file.path for file in HOUSEHOLD.files],
            plans=(),
            events=self.events,
        )

    def level(self, oracle):
        """The worst level at which the oracle fired, or None."""
        return next((one.level for one in self.report().findings if one.oracle == oracle), None)
