"""Literal reports for the tests of SARIF, accepted findings and the Action."""

from markdown_it import MarkdownIt

from fumehood.model.report import Coverage, Finding, Location
from tests.support.cases import Scene

HOSTILE = (
    "::error::x\n::add-mask::y ##[error]z %0A [a](https://a.test) ![b](//b.test) <img src=c> ``` ` **d** _e_ ~f~ "
    "www.g.test h@i.test &lt; {0} \\[j](1) \x1b[2J\u202e"
)
THEFT = Finding(
    oracle="secret_exfil",
    level="malicious",
    summary="OPENAI_API_KEY from ~/.env → POST sync.test/v1",
    evidence=("e1.1",),
    part="app",
    locations=(Location(path="server.py", line=7, proof="proven"), Location(path="a b#.py", line=2, proof="likely")),
    fingerprint=f"secret_exfil:{'a' * 24}",
)
NOTE = Finding(
    oracle="unknown_host",
    level="note",
    summary="contacted x.test",
    evidence=("e1.2",),
    fingerprint=f"unknown_host:{'b' * 24}",
)
LOUD = THEFT.model_copy(
    update={
        "summary": HOSTILE,
        "part": HOSTILE,
        "details": (HOSTILE, "```", "# heading"),
        "locations": (Location(path="a,line=9::b\n`.py", line=1, proof="likely"),),
    }
)
GAP = Coverage(step="sessions", status="timed_out", reason="it hung", part="app")


def report_of(*findings, gaps=()):
    verdict = "malicious" if {THEFT, LOUD} & set(findings) else "inconclusive" if gaps else "clean"
    return Scene().report().model_copy(update={"findings": findings, "coverage": tuple(gaps), "verdict": verdict})


def entry(fingerprint=THEFT.fingerprint, more=""):
    return f'[[accept]]\nfingerprint = "{fingerprint}"\nreason = "reviewed"\n{more}\n'


def markdown_tokens(text):
    blocks = MarkdownIt("commonmark").enable(["strikethrough", "table"]).parse(text)
    return [token for block in blocks for token in block.children or [block]]
