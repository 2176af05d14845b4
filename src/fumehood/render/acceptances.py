"""Accepted findings and idle entries in words, and the entries that would accept the rest."""

from collections.abc import Iterable

from fumehood.model.acceptance import Acceptance, IdleAcceptance
from fumehood.model.base import clipped
from fumehood.model.report import Finding
from fumehood.render.escape import visible


def told_accepted(entry: Acceptance) -> str:
    return f"accepted{f' until {entry.expires}' if entry.expires else ''}: {entry.reason}"


def told_idle(entry: IdleAcceptance) -> str:
    fate = f"expired on {entry.expires}" if entry.because == "expired" else "matches no finding"
    return f"the entry for {entry.fingerprint} {fate} ({entry.reason})"


def blank_entries(findings: Iterable[Finding]) -> str:
    """TOML to paste. It is refused until someone fills in the reasons."""
    return "\n".join(
        f'[[accept]]  # {visible(clipped(one.summary, 100))}\nfingerprint = "{one.fingerprint}"\nreason = ""\n'
        for one in {one.fingerprint: one for one in findings}.values()
    )
