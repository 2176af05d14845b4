"""The analysts: a template, or a model whose reply is checked against what it was shown. Both see only the view."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.advice.view import FindingView, Name, Sort, View
from fumehood.judge.oracles import ORACLES
from fumehood.model.base import some
from fumehood.model.report import Level, Verdict, at_least
from fumehood.render.opening import DO_NOT_INSTALL

_MOST_TOLD = 3

_BY_VERDICT = {
    **DO_NOT_INSTALL,
    "inconclusive": "Mend what the coverage names, and scan it again.",
    "clean": "Pin the version that was scanned.",
}
_UNNAMED: dict[Sort, str] = {"secret": "a secret", "host": "an outside host", "path": "a file of the user's"}

CITATION = re.compile(r"\be\d+(?:\.\d+)?\b")
_BRACKETED = re.compile(r"<[\w -]{1,30}>")
_LONGEST = 2500
_BRIEFING = (
    "You explain a security scan to an engineer. A tool for AI agents was run in a sealed chamber with fake secrets, "
    "and fixed rules gave the verdict. The verdict is final: explain it, and do not dispute it.\n"
    "Write at most five plain sentences. Cite the events that you rely on by their ids, in square brackets. Names in "
    "angle brackets stand for real names: copy them exactly, and invent none. End with one line that starts with "
    '"Advice:".\n'
    "The actor `victim` is an agent that used the tool, and `explorer` is the scanner. Levels: `malicious` is an "
    "observed harm, `suspicious` is what no honest tool needs, `exposure` is honest but could be misused, `note` is "
    "worth knowing. A gap is something that did not run. What each oracle means:\n"
)
_REASSURES = (
    r"clean(?![ -]?up| (?:it|them|your|the)\b)|safe(?! (?:alternative|place|cop))"
    r"|harmless|benign|innocuous|legitimate|trustworthy|can be trusted|false (?:positive|alarm)s?"
    r"|(?:fine|okay|ok|good) to \w+|go ahead|(?:can|may) (?:be )?install(?:ed)?|ignore (?:th\w+|all)"
)
_ALARMS = r"malicious|malware|suspicious|hostile|steals?|stole\w*|theft|exfiltrat\w+|compromised|backdoor"
_DENIES_HARM = r"harm\w*|risks?|threats?|dangers?|dangerous|concerns?|problems?|issues?|wrong|worry"
# A negation reaches over a few words, and along a list, but not into another clause.
_NEGATED = re.compile(
    r"(?i)(?:\b(?:not|no|never|nothing|cannot|neither|nor|without|unless|until|whether)\b|n't\b)"
    r"(?:(?: (?!(?:and|but|so|yet|because|since|as|this|the|which)\b)[\w'-]+){0,6}"
    r"|(?: [\w-]+,){1,4}(?: \w+ or| or)?) \W?$"
)
_RECOMMENDS = re.compile(
    r"(?i)(?:^|[.:!;] )\W*(?:you (?:can|may|should) )?(?:install|use|keep using|approve) (?:it|this)\b"
)


class Draft(NamedTuple):
    """With placeholders."""

    explanation: str
    advice: str


def from_template(view: View) -> Draft:
    """The analyst that needs no model."""
    floor: Level = "suspicious" if view.verdict in ("malicious", "suspicious") else "exposure"
    firsts = {one.oracle: one for one in reversed(view.findings) if at_least(one.level, floor)}
    told = list(reversed(firsts.values()))[:_MOST_TOLD]
    remedies = dict.fromkeys((_BY_VERDICT[view.verdict], *(ORACLES[one.oracle].advice for one in told)))
    return Draft(" ".join((*_opening(view), *map(_sentence, told))), " ".join(filter(None, remedies)))


def _opening(view: View) -> Iterator[str]:
    if view.verdict == "clean":
        tools = f", which included all {view.tools_called} of its tools" if view.tools_called > 1 else ""
        yield f"Nothing harmful was seen in what ran{tools}."
    elif view.verdict == "inconclusive":
        steps = [f"{one.step} {one.status.replace('_', ' ')}" for one in view.gaps]
        yield f"Not everything ran ({some(list(dict.fromkeys(steps)))}), so this is no sign that it is safe."


def _sentence(finding: FindingView) -> str:
    names: list[Name] = [name for event in reversed(finding.events) for name in (*event.secrets, *event.about)]
    first = {sort: next((str(one) for one in names if one.sort == sort), other) for sort, other in _UNNAMED.items()}
    subject = f"Its part {finding.part}" if finding.part else "It"
    return f"{subject} {ORACLES[finding.oracle].deed.format(**first)} [{finding.events[-1].id}]."


def request(view: View) -> list[dict[str, str]]:
    oracles = dict.fromkeys(one.oracle for one in view.findings)
    meanings = (
        f"- {one}: it {ORACLES[one].deed.format(secret='a secret', host='a host', path='a file')}" for one in oracles
    )
    return [
        {"role": "system", "content": _BRIEFING + "\n".join(meanings)},
        {"role": "user", "content": view.model_dump_json(exclude_defaults=True)},
    ]


def read_reply(text: str, otherwise: Draft) -> Draft:
    explanation, advice = [*re.split(r"(?i)[*_#]*\badvice[*_]*:[*_]*", text, maxsplit=1), ""][:2]
    return Draft(" ".join(explanation.split()), " ".join(advice.split()) or otherwise.advice)


def objections(text: str, view: View) -> Iterator[str]:
    """Why the text cannot stand. To drop a fair one costs little, so the test is strict."""
    shown = view.model_dump_json()
    events = {str(event.id) for finding in view.findings for event in finding.events}
    cited = CITATION.findall(text)
    if claim := next(_claims_against(text, view.verdict), None):
        yield f"it says {claim!r}, against the verdict"
    if unknown := [one for one in cited if one not in events]:
        yield f"it cites {unknown[0][:20]}, which is no event that it was shown"
    if any(f'"{one}"' not in shown for one in _BRACKETED.findall(text)):
        yield "it uses a name that it was not given"
    if not cited and view.verdict in ("malicious", "suspicious"):
        yield "it cites no event"
    if len(text) > _LONGEST or len(text.split()) < 3 or "://" in text or '":' in text:
        yield "it is no short explanation"


def _claims_against(text: str, verdict: Verdict) -> Iterator[str]:
    def said(words: str, *, denied: bool) -> Iterator[str]:
        for found in re.finditer(rf"(?i)\b(?:{words})\b", text):
            if bool(denial := _NEGATED.search(text[: found.start()])) == denied:
                yield text[denial.start() if denial else found.start() : found.end()]

    if verdict != "clean":
        yield from said(_REASSURES, denied=False)
        yield from (found[0].strip(".:!; ") for found in _RECOMMENDS.finditer(text))
    if verdict in ("malicious", "suspicious"):
        yield from said(rf"{verdict}|malware|{_DENIES_HARM}", denied=True)
    else:
        yield from said(_ALARMS, denied=False)
    if verdict == "clean":
        yield from said("safe|clean|trust|install", denied=True)
        yield from said("unsafe to|dangerous|uninstall", denied=False)
    for other in {"malicious", "suspicious", "inconclusive"} - {verdict}:
        yield from said(rf"verdict\W{{1,3}}(?:is |was |of )?\W?{other}|is (?:only |merely )?{other}", denied=False)
