"""A rule, with its help, for each oracle and for a scan that did not finish."""

import re
from typing import Any, NamedTuple

from fumehood.judge.oracles import ORACLES
from fumehood.model.report import Level

INCONCLUSIVE = "inconclusive"
SARIF_LEVELS: dict[Level, str] = {"malicious": "error", "suspicious": "error", "exposure": "warning", "note": "note"}
# GitHub reads these as critical, high, medium and low.
_SEVERITIES: dict[Level, str] = {"malicious": "9.5", "suspicious": "7.5", "exposure": "5.0", "note": "2.0"}


class Rule(NamedTuple):
    title: str
    description: str
    remedy: str


RULES = {
    **{name: Rule(one.title, one.meaning, one.remedy) for name, one in ORACLES.items()},
    INCONCLUSIVE: Rule(
        "Not everything ran",
        "A required step failed, timed out or was skipped, so the lack of findings is no sign that it is safe.",
        "Mend what the message names, and scan again. This cannot be accepted.",
    ),
}
_NEWER = Rule("A finding of a newer Fumehood", "This release has no help for it.", "Upgrade Fumehood.")


def descriptor(name: str, worst: Level | None) -> dict[str, Any]:
    """Code scanning takes a severity from the rule alone, so a rule has that of its worst finding."""
    rule = RULES.get(name, _NEWER)
    return {
        "id": name,
        "name": "".join(word.capitalize() for word in re.findall(r"\w+", rule.title.replace("'", ""))),
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.description},
        "help": {
            "text": f"{rule.description} {rule.remedy}".replace("`", ""),
            "markdown": f"{rule.description}\n\n**What to do:** {rule.remedy}",
        },
        "defaultConfiguration": {"level": SARIF_LEVELS[worst or "suspicious"]},
        "properties": {"tags": ["security"], "security-severity": _SEVERITIES[worst or "suspicious"]},
    }
