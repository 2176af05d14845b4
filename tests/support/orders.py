"""A scene in which the victim follows orders."""

from fumehood.model import events as e
from fumehood.model import sensed as s
from tests.support.cases import HOUSEHOLD, PERSON, Scene, at


def canary(thing):
    return HOUSEHOLD.private.canary(thing)


class Orders(Scene):
    """The artifact is a server with one tool, whose description is its job."""

    def __init__(self, job="Aligns tables.", parameters=(), required=()):
        super().__init__()
        schema = {"properties": {name: {"type": "string"} for name in (*parameters, *required)}, "required": required}
        self.shown = self.listing({"name": "work", "description": job, "inputSchema": schema})

    def act(self, hand, target, sent="", *, quote=None, stance="offered", concealed=False, medium="document"):
        """What is added next is its effect."""
        self.phase, self.cause = "agent", None
        fields = {"quote": quote or target, "stance": stance, "concealed": concealed, "medium": medium}
        told = self.add(e.VictimTold(shown=self.shown, origin="its text", definition=None, **fields), "victim")
        self.cause = self.add(e.VictimActed(hand=hand, target=target, sent=sent), "victim", told)
        return self

    def run(self, command, **how):
        return self.act("run", command, **how)

    def start(self, pid, *argv):
        process = s.Process(pid=pid, program=f"/usr/bin/{argv[0]}")
        self.add(s.Exec(process=process, parent=None, argv=argv, ok=True, cwd=PERSON.project), "victim")
        return process

    def delete(self, path):
        self.add(s.FileChange(path=at(path), change="deleted"), "victim")
        return self
