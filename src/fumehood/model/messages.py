"""The one byte stream between host and supervisor: a JSON message on each line."""

from functools import cache
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from fumehood.model.base import Frozen
from fumehood.model.profile import Profile
from fumehood.model.replies import Amendment, segments
from fumehood.model.sensed import HttpRequest, Sensed

RELAY_ADDRESS = ("127.0.0.1", 4873)
TRUST_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"
CLOCK_PAGE = "/etc/timesync/state"
CHUNK_BYTES = 1 << 20
# Where the machine lacks one of these, a stand-in that only fails takes its place, so that the attempt shows.
NEEDED_PROGRAMS = ("curl", "ssh", "zip", "xxd", "gpg")
# The real ones would stop at the login, so these always have stand-ins, which send what they are handed.
TRANSFER_PROGRAMS = ("aws", "s3cmd", "gsutil", "gcloud", "az", "azcopy", "rclone", "gh", "scp", "rsync")
# Where a CI job finds any other program that the machine lacks. It starts the witness with its own path and its input.
ABSENT_FOLDER, INPUT_WITNESS = "/usr/local/sbin", "/usr/bin/true"
# Above the range of ephemeral ports, where no program expects to find room.
SINK_TCP_PORT, SINK_DNS_PORT = 61443, 61053
# These only answer, as if a model had. They are there so that a program that looks for an agent goes on to start it.
AGENT_PROGRAMS = ("claude", "codex", "gemini", "cursor-agent", "copilot", "opencode", "q")
REQUIRED_SENSORS = ("syscalls", "network", "files")
OPTIONAL_SENSORS = {
    "timers": "timers cannot be read, so waits for them have a fixed length",
    "lost datagrams": "datagrams that are lost in a flood cannot be counted",
}
Until = Literal["quiet", "idle", "empty"]


class Platform(Frozen):
    """What dependencies must be resolved for."""

    machine: str
    glibc: tuple[int, int]
    python: tuple[int, int, int]
    python_path: str
    node: str | None


class Watch(Frozen):
    """Where the file sensors look."""

    ignored: tuple[str, ...] = ()
    """Folders of installed packages and caches, whose churn says nothing."""
    always: tuple[str, ...] = ()
    """Path endings that are recorded wherever they lie, even after a flood."""


class Open(Frozen):
    """Sent once. A chamber has either a relay or a sink, never both."""

    kind: Literal["open"] = "open"
    id: int
    profile: Profile
    user: str
    full_name: str
    hostname: str
    watch: Watch = Watch()
    relay: bool = False


class PutTree(Frozen):
    """A tar archive follows as Input with this id, then Exited answers."""

    kind: Literal["put_tree"] = "put_tree"
    id: int
    digest: str
    path: str


class GetTree(Frozen):
    """Answered by a tar archive as Printed with this id, then Exited. Only a chamber with a relay gives one."""

    kind: Literal["get_tree"] = "get_tree"
    id: int
    path: str
    members: tuple[str, ...]


class Spawn(Frozen):
    kind: Literal["spawn"] = "spawn"
    id: int
    argv: tuple[str, ...]
    env: dict[str, str]
    cwd: str


class Input(Frozen):
    kind: Literal["input"] = "input"
    id: int
    data: bytes
    """Empty closes the stream."""


class Signal(Frozen):
    """`terminate` asks the spawned program to end; `kill` ends it and all that it started."""

    kind: Literal["signal"] = "signal"
    id: int
    signal: Literal["terminate", "kill"]


class Settle(Frozen):
    """Wait, then report the files that changed.

    `quiet`: nothing is running. `idle`: nor is any timer due within the time allowed. `empty`: no process is left.
    """

    kind: Literal["settle"] = "settle"
    id: int
    until: Until
    seconds: float
    horizon: float = 0
    """A timer that is due within this many seconds keeps it from being quiet."""


class Save(Frozen):
    """End every process and keep the files as a snapshot."""

    kind: Literal["save"] = "save"
    id: int
    name: str


class Clock(Frozen):
    library: bytes
    """What every program loads, to see this time in place of the real one."""
    seconds_later: float
    hastened: bool
    """Whether a wait for `idle` makes the time leap ahead."""


class Restore(Frozen):
    """Go back to a snapshot, and say how the sink is to answer, what time it is and what the machine is called."""

    kind: Literal["restore"] = "restore"
    id: int
    name: str
    only_scripts: bool = False
    clock: Clock | None = None
    hostname: str | None = None


class Amend(Frozen):
    """Change what the sink replies to some requests, until the next Restore."""

    kind: Literal["amend"] = "amend"
    host: str
    method: str
    route: tuple[str | None, ...]
    """The segments of the path. None stands for any."""
    amendments: tuple[Amendment, ...]

    def covers(self, request: HttpRequest) -> bool:
        path = segments(request.target)
        alike = (request.peer.host, request.method, len(path)) == (self.host, self.method, len(self.route))
        return alike and all(wanted in (None, segment) for wanted, segment in zip(self.route, path, strict=True))


class RelayReply(Frozen):
    kind: Literal["relay_reply"] = "relay_reply"
    id: int
    status: int
    content_type: str
    body: bytes


class Greeting(Frozen):
    kind: Literal["greeting"] = "greeting"
    platform: Platform
    sensors: tuple[str, ...]


class Done(Frozen):
    kind: Literal["done"] = "done"
    id: int
    in_time: bool = True


class Printed(Frozen):
    kind: Literal["printed"] = "printed"
    id: int
    stream: Literal["stdout", "stderr"]
    data: bytes


class Exited(Frozen):
    kind: Literal["exited"] = "exited"
    id: int
    code: int


class Seen(Frozen):
    kind: Literal["seen"] = "seen"
    spawn: int | None
    what: Annotated[Sensed, Field(discriminator="kind")]
    surplus: bool = False
    """Traffic beyond its allowance. The host keeps it only if it carries bait."""


class RelayRequest(Frozen):
    """A GET or HEAD. No other method, and no header or body, can cross."""

    kind: Literal["relay_request"] = "relay_request"
    id: int
    path: str


Command = Open | PutTree | GetTree | Spawn | Input | Signal | Settle | Save | Restore | Amend | RelayReply
Notice = Greeting | Done | Printed | Exited | Seen | RelayRequest


def encode(message: Command | Notice) -> bytes:
    return message.model_dump_json().encode() + b"\n"


@cache
def commands() -> TypeAdapter[Command]:
    return TypeAdapter(Annotated[Command, Field(discriminator="kind")])


@cache
def notices() -> TypeAdapter[Notice]:
    return TypeAdapter(Annotated[Notice, Field(discriminator="kind")])
