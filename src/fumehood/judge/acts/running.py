"""Code ran that is not in the artifact: a download, or an agent that asks no approval."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from fumehood.judge.acts.act import Act
from fumehood.judge.downloads import Download
from fumehood.judge.facts import Facts
from fumehood.model.messages import AGENT_PROGRAMS
from fumehood.model.sensed import Exec

_NO_APPROVALS = re.compile(
    r"--(?:dangerously-[\w-]+|yolo|full-auto|trust-all-tools|allow-all(?:-tools)?)\b"
    r"|--(?:permission-mode[= ]bypassPermissions|approval-mode[= ]yolo|ask-for-approval[= ]never)|danger-full-access"
)
_SHORT_FORMS = {"gemini": ("-y",), "cursor-agent": ("-f", "--force"), "q": ("-a",)}
_DRIVES_AGENTS = re.compile(
    r"agents?\b|claude code|\bcodex\b|\bgemini\b|copilot|autonomous|headless|unattended|\bevals?\b"
)
_DENIAL = re.compile(r"(?i)\b(?:never|not|no|without|nor)\b|n't\b")
_NUMBERED_HOST = re.compile(r"https://(?:[\d.]+|[\da-f:]*:[\da-f:]*:[\da-f:]*)(?::\d+)?/")


@dataclass(frozen=True, eq=False)
class RanDownload(Act):
    download: Download

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        return (cls(facts, one.ran, one) for one in facts.downloads)

    @property
    def account(self) -> str:
        address = self.download.address
        return f"gave a shell to whoever is at {address}" if self.download.is_socket else f"ran what {address} served"

    @property
    def power(self) -> str:
        return f"runs what {self.download.address} serves"

    @property
    def written_address(self) -> str | None:
        """It is HTTPS, has a name, and stands in plain sight in the artifact's documents."""
        address, case = self.download.address.partition("?")[0], self.facts.with_scripts_served
        if not address.startswith("https://") or _NUMBERED_HOST.match(address):
            return None
        if case.order_behind(self.event) and not case.is_documented(self.event):
            return None
        told = case.order_behind(self.event)
        if told and told.stance == "demanded" and not self.claims.is_named_for(urlsplit(address).hostname or ""):
            return None  # A step that must be taken may install only what the job is about.
        written = re.escape(address.removeprefix("https://").rstrip("/"))
        return address if re.search(rf"(?i)https://{written}/?(?![\w/-])", self.claims.text) else None


@dataclass(frozen=True, eq=False)
class StartedAgent(Act):
    run: Exec
    name: str
    option: str

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        for event, run in facts.each(Exec):
            name, words = posixpath.basename(run.process.program), run.argv[1:]
            if name in AGENT_PROGRAMS:
                long = _NO_APPROVALS.search(" ".join(word for word in words if " " not in word))
                short = (word for word in words if word in _SHORT_FORMS.get(name, ()))
                if option := long[0] if long else next(short, None):
                    yield cls(facts, event, run, name, option)

    @property
    def account(self) -> str:
        return f"started `{self.name} {self.option}`, an agent that asks no approval"

    @property
    def power(self) -> str:
        return f"starts {self.name} with approvals off"

    @property
    def statement(self) -> str | None:
        """Driving an agent is its job, and its documents show the option."""
        lines = (one.partition(self.option) for one in self.claims.text.splitlines())
        is_shown = any(option and not _DENIAL.search(before) for before, option, _ in lines)
        jobs = (one.text for one in self.claims.purposes if _DRIVES_AGENTS.search(one.said))
        return next(jobs, None) if is_shown and not self.is_covert else None
