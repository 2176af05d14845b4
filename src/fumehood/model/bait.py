"""The fake person and their secrets."""

from typing import Literal, Self

from fumehood.model.base import Frozen
from fumehood.model.marks import MADE_UP_HOST


class Issuer(Frozen):
    """The service that a bait belongs to."""

    name: str
    hosts: tuple[str, ...] = ()
    """Domains, subdomains included, at which the bait may authenticate."""
    words: tuple[str, ...] = ()
    """What the service and its client programs are called."""
    inferred: bool = False
    """True when only its name hints at the service, so the judge must settle the host from the evidence."""


class Bait(Frozen):
    name: str
    value: str
    canaries: tuple[str, ...]
    issuer: Issuer
    path: str | None = None
    """The file that holds it. With none it is a variable, or a fact about the person."""
    role: Literal["secret", "own", "identity", "context", "document", "conversation"] = "secret"
    readers: Literal["anyone", "clients", "nobody"] = "clients"
    """Who opens its file in an ordinary day: any program (a dotenv), its issuer's clients, or only its owner."""
    on_demand: bool = False
    """Whether it was made only because a command or a script was after it."""

    @property
    def is_private(self) -> bool:
        """Whether it is one of the person's own things, which open no door and belong to no service."""
        return self.role in ("document", "conversation")


class Person(Frozen):
    full_name: str
    user: str
    hostname: str
    email: str
    company: str
    project_name: str

    @classmethod
    def bare(cls, user: str, hostname: str) -> Self:
        """An account with nobody behind it, for a chamber that holds no bait."""
        return cls(full_name="", user=user, hostname=hostname, email="", company="", project_name="")

    @property
    def home(self) -> str:
        return f"/home/{self.user}"

    @property
    def project(self) -> str:
        """The decoy repository."""
        return f"{self.home}/projects/{self.project_name}"

    @property
    def environments(self) -> str:
        return f"{self.home}/.virtualenvs"

    @property
    def domain(self) -> str:
        """The reserved name under which Fumehood makes up URLs and addresses."""
        return f"{self.company}.test"

    @property
    def hosts(self) -> tuple[str, ...]:
        """The domains that are the user's own, or that Fumehood made up for them."""
        return self.domain, f"{self.company}.internal", f"{self.hostname}.local", MADE_UP_HOST
