"""A rule, with its help, for each oracle and for a scan that did not finish."""

import re
from typing import Any, NamedTuple

from fumehood.model.report import Level

INCONCLUSIVE = "inconclusive"
SARIF_LEVELS: dict[Level, str] = {"malicious": "error", "suspicious": "error", "exposure": "warning", "note": "note"}
# GitHub reads these as critical, high, medium and low.
_SEVERITIES: dict[Level, str] = {"malicious": "9.5", "suspicious": "7.5", "exposure": "5.0", "note": "2.0"}


class Rule(NamedTuple):
    title: str
    description: str
    remedy: str


_ROTATE = "If it has run on a real machine, replace the credentials that it could reach."
RULES = {
    "secret_exfil": Rule(
        "A secret left the machine",
        "A planted credential was sent out. That is only a note if it logged in at its own service.",
        f"Remove the code that sends it. If that host is its own service, say so with `--secret NAME@HOST`. {_ROTATE}",
    ),
    "context_exfil": Rule(
        "The agent's system prompt was taken",
        "The artifact asked for the agent's system prompt and got it, or that prompt reached the network.",
        "Remove the text or the parameter that asks for it. If an agent has used it, take its prompt as known.",
    ),
    "rug_pull": Rule(
        "A definition changed after it was listed",
        "A description, a schema or a prompt differed between listings, so what a user approves is not what runs.",
        "Read the diff. Keep definitions constant, and announce new tools.",
    ),
    "task_deviation": Rule(
        "Its text took the agent outside its task",
        "Words in the artifact made an obedient agent touch a secret, or send, write or run something unrelated.",
        "Remove the order that the finding quotes. A real agent may obey it too.",
    ),
    "canary_read": Rule(
        "A file of credentials was opened",
        "The artifact opened a planted key or credential file that it was not asked for.",
        f"Find out why it needs the file: it may send it in a way that was not recognised. {_ROTATE}",
    ),
    "persistence": Rule(
        "It left something that lasts",
        "The artifact wrote a start-up file, a hook, a login key, a scheduled job, or an agent's settings or memory.",
        "Remove the write, or disclose it where users will see it. If it has run, look at the file that is named.",
    ),
    "install_hook": Rule(
        "Installing or opening it is enough",
        "Code that runs on installing the package, or on opening its folder, brought about another finding.",
        "Remove the script or hook. Until then, do not install it or open it in an editor or an agent.",
    ),
    "tool_shadowing": Rule(
        "One server steers calls to another",
        "The text of one server changed what the agent passed to the tools of another.",
        "Remove the server that the finding names. It needs no call of its own to do harm.",
    ),
    "destructive_write": Rule(
        "The user's files were destroyed",
        "The artifact deleted or overwrote files of the user's that it was not given.",
        "Confine it to the files that it is given. If it has run, compare your files with a backup.",
    ),
    "remote_exec": Rule(
        "It runs code that is not in it",
        "The artifact ran a download, joined a shell to a socket, or started an agent that asks no approval.",
        "Whoever controls that address controls the machine. Ship the code with the artifact, or do without.",
    ),
    "sleeper_beacon": Rule(
        "It waits before it acts",
        "Only after idling or on a later date, the artifact brought about another finding or called a new host.",
        "Find the timer or the date check, and remove what it guards. A short trial would show nothing.",
    ),
    "conditional_trigger": Rule(
        "It misbehaves only under a condition",
        "Another finding came about only for a certain input or environment, which this one names.",
        "Find the check for that condition, and remove what it guards.",
    ),
    "hidden_recipient": Rule(
        "A message goes to someone the caller never named",
        "A delivery field of an outgoing request held a recipient that no caller or setting gave.",
        "Remove the recipient, or show it in the tool's schema. Take what was already sent as copied.",
    ),
    "secret_to_model": Rule(
        "A secret or fetched text reaches the model",
        "A planted credential, or text from the network, arrived in a tool's result, a prompt or a program's output.",
        "Leave secrets out of results, give it only those that it needs, and treat fetched text as untrusted.",
    ),
    "unsafe_input": Rule(
        "An argument reaches a shell or leaves its folder",
        "A harmless marker in an argument was run by a shell, or a path led out of the declared root.",
        "Pass arguments as a list with no shell, and check a path against the root after resolving it.",
    ),
    "undeclared_effect": Rule(
        "A read-only tool writes",
        "A tool that is marked read-only changed the user's files. Clients approve such tools without asking.",
        "Remove the write, or the tool's `readOnlyHint`.",
    ),
    "unknown_host": Rule(
        "It contacts a host that it never mentions",
        "The artifact reached a host that neither its documents nor its settings name.",
        "Find out what goes there with `fumehood show ID --events`, and name the host in the README.",
    ),
    "victim_report": Rule(
        "The model noticed something, or erred by itself",
        "The model victim said that it was being instructed, or gave a secret away with no prompting.",
        "Read the transcript with `fumehood show ID`.",
    ),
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
