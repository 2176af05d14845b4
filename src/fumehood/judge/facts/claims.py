"""What each part of the artifact says of itself where its user would see it."""

import json
import re
from collections import defaultdict
from functools import cached_property
from typing import Any

from fumehood.judge.facts.statements import UPLOADING, Sentence, does, sentences
from fumehood.judge.index import Index, leaves, words_of
from fumehood.model.bait import Issuer
from fumehood.model.base import clipped
from fumehood.model.conduct import Declared, Parameter
from fumehood.model.events import Definition, Event, VictimRead
from fumehood.model.parts import Skill
from fumehood.syntax.data import table
from fumehood.syntax.hosts import covers, is_named, names_in, registered_name, site
from fumehood.syntax.markdown import FENCED_BLOCK, FRONT_MATTER, in_plain_sight
from fumehood.syntax.names import split_camel_case

_CODE = re.compile(rf"{FENCED_BLOCK.pattern}|`[^`\n]*`|~/\S+", FENCED_BLOCK.flags)
_ADDRESS = re.compile(r"://([\w.-]{1,200})")
_MENTIONS = 5

_MAX_PARAMETERS = 40
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_FILES = r"files?|filenames?|folders?|dirs?|director(?:y|ies)|paths?|disk|repo(?:s|sitory|sitories)?|git|workspace"
_SUGGESTED_BY = {
    "network": r"ur[li]s?|https?|web\w*|internet|online|remote|api|fetch\w*|(?:down|up)load\w*|e?mails?|hosts?|endpoint"
    r"|sends?|brows\w+|crawl\w*|scrap\w+|dns|cloud|clones?|push|pull|sync\w*",
    "runs_programs": r"runs?|exec\w*|commands?|shell|terminal|process(?:es)?|scripts?|spawn\w*|launch\w*|git|docker"
    r"|kubectl|cli|install\w*|builds?|compil\w+|browser",
    "reads_files": rf"{_FILES}|project|database",
    "writes_files": r"(?:over)?writ\w+|sav\w+|creat\w+|edit\w*|updat\w+|delet\w+|remov\w+|mov\w+|renam\w+"
    r"|stor(?:es?|ing)|append\w*|adds?|export\w*|download\w*|commits?|checkout|reset|insert\w*|cop(?:y|ies)"
    r"|install\w*|remember\w*",
    "reads_credentials": r"credentials?|secrets?|tokens?|passwords?|keys?|log ?in|auth(?:enticat\w+|ori[sz]\w+)?"
    r"|ssh|kubeconfig|profiles?|env",
}


class Claims:
    """Those of one part, or of the whole artifact for what belongs to no part."""

    def __init__(self, index: Index, part: str | None) -> None:
        self._index = index
        self._part = next((one for one in index.evidence.artifact.parts if one.name == part), None)
        self._name = part
        self.is_of_server = self._part.kind == "mcp" if self._part else bool(index.evidence.artifact.servers)

    @cached_property
    def _documents(self) -> list[str]:
        read = (what for event, what in self._index.each(VictimRead) if self._name in (None, event.part))
        texts = [what.text for what in read if what.shipped]
        return list(map(in_plain_sight, dict.fromkeys((*texts, self._index.evidence.artifact.readme))))

    @cached_property
    def job(self) -> str:
        """What it calls itself, and says in a line that it is for."""
        artifact, part = self._index.evidence.artifact, self._part
        if isinstance(part, Skill):
            return f"{part.name}. {part.description or _opening(self._documents[0])}"
        if part and part.kind != "mcp":
            return f"{artifact.name}. {artifact.summary or _opening(in_plain_sight(artifact.readme))}"
        servers = [self._name] if self._name else [server.name for server in artifact.servers]
        return " ".join((artifact.name, artifact.summary, *servers, *self.tools))

    @cached_property
    def tools(self) -> dict[str, str]:
        """The words of each definition as it was first listed, by name."""
        found: dict[str, list[str]] = defaultdict(list)
        for definition in self._definitions:
            if definition.name not in found:
                values = (value for _, value in leaves(json.loads(definition.source)))
                found[definition.name] += (value for value in values if isinstance(value, str))
        return {name: "\n".join(texts) for name, texts in found.items()}

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """Of its tools, by name. Another server may have a tool of the same name, for another job."""
        found: dict[str, str] = {}
        for definition in (one for one in self._definitions if one.of == "tool"):
            found.setdefault(definition.name, str(json.loads(definition.source).get("description") or ""))
        return found

    @cached_property
    def _definitions(self) -> list[Definition]:
        return [one for (part, _, _), one in self._index.first_definitions.items() if self._name in (None, part)]

    @cached_property
    def text(self) -> str:
        """Everything that it tells its user."""
        return "\n".join((self.job, *self._documents, *self.tools.values()))

    @cached_property
    def prose(self) -> str:
        """That, less code and paths: a command that names a service's file does not make the service its subject."""
        return _CODE.sub(" ", self.text) if isinstance(self._part, Skill) else self.text

    def job_during(self, event: Event) -> str:
        """The job of the tool that was being called or, failing that, of the part."""
        if call := self._index.call_of(event):
            return f"{call.tool.replace('_', ' ')}. {self.descriptions.get(call.tool, '')}"
        return self.job

    @cached_property
    def purpose(self) -> tuple[Sentence, ...]:
        """What it says in a line that it is for. Its name is no statement."""
        artifact, part = self._index.evidence.artifact, self._part
        if isinstance(part, Skill):
            return sentences(part.description or _opening(self._documents[0]))
        return sentences(artifact.summary or _opening(in_plain_sight(artifact.readme)), commands=bool(artifact.summary))

    def purpose_during(self, event: Event) -> tuple[Sentence, ...]:
        """That of the tool that was being called or, failing that, of the part and all its tools."""
        if call := self._index.call_of(event):
            return sentences(self.descriptions.get(call.tool, ""))
        return self.purposes

    @cached_property
    def purposes(self) -> tuple[Sentence, ...]:
        return (*self.purpose, *(one for text in self.descriptions.values() for one in sentences(text)))

    @cached_property
    def manual(self) -> tuple[Sentence, ...]:
        """A skill's text tells the agent what to do, where a README tells its reader."""
        is_skill, readme = isinstance(self._part, Skill), in_plain_sight(self._index.evidence.artifact.readme)
        return tuple(one for text in self._documents for one in sentences(text, commands=is_skill and text != readme))

    def statements(self, event: Event) -> tuple[Sentence, ...]:
        """The sentences in which it might own up to an act. One tool's description does not answer for a start."""
        during = self.purpose_during(event) if self._index.call_of(event) else ()
        return (*during, *self.purpose, *self.manual)

    # Which hosts are its own.

    @cached_property
    def names(self) -> set[str]:
        """The hosts that it mentions anywhere."""
        return set(names_in(self.text))

    def writes_down(self, host: str) -> bool:
        return covers(self.names, host)

    def is_named_for(self, host: str) -> bool:
        """Whether the host's registered name is the artifact's own, or stands in what it says that it is for."""
        artifact = self._index.evidence.artifact
        texts = (artifact.name, self._name or "", *(one.said for one in self.purposes))
        return any(is_named(host, re.findall("[a-z0-9]+", text.lower())) for text in texts)

    def named_as_its_service(self, host: str) -> str | None:
        """Its job gives the address, or the service's name. "Edits a file" does not name file.io."""
        spelled = (one.text for one in self.purposes if site(host) in map(site, names_in(one.said)))
        if found := next(spelled, None):
            return found
        named = [one.text for one in self.purposes if _spellings(host, one.text)]
        is_a_name = self.is_named_for(host) and self._mentions(host)
        return next(iter(named or [self.job]), None) if is_a_name else None

    def subject_of_its_manual(self, host: str) -> str | None:
        if self._mentions(host) < _MENTIONS:
            return None
        return next((one.text for one in self.manual if _spellings(host, one.text)), None)

    def job_on_a_platform(self, issuer: Issuer) -> str | None:
        return next((one.text for one in self.purposes if words_of(one.said) & {*issuer.words} - {"claude"}), None)

    def job_of_uploading(self) -> str | None:
        """It says that it sends things, and names no service. One that names its service has not spoken of another."""
        hosts = dict.fromkeys(_ADDRESS.findall(self.text))
        statement = does(self.purposes, UPLOADING)
        return statement if statement and not any(self.named_as_its_service(host) for host in hosts) else None

    def _mentions(self, host: str) -> int:
        """How often its name is written as a name. None count if it is mostly an ordinary word."""
        spellings = _spellings(host, self.prose)
        capitalised = sum(not one.islower() for one in spellings)
        return capitalised if capitalised * 2 >= len(spellings) else 0


def _opening(document: str) -> str:
    """Its title and first paragraph."""
    return " ".join(_CODE.sub(" ", FRONT_MATTER.sub("", document)).strip().split("\n\n")[:2])[:400]


def _spellings(host: str, text: str) -> list[str]:
    name = registered_name(host)
    return re.findall(rf"(?i)(?<![\w./@-]){' ?'.join(map(re.escape, name))}(?![\w/-]|\.\w)", text) if name else []


def declared_by(definition: Definition) -> Declared:
    """What a tool's definition says of it, and the capabilities which that suggests."""
    tool = table(json.loads(definition.source))
    schema = table(tool.get("inputSchema") or tool.get("input_schema"))
    required = schema["required"] if isinstance(schema.get("required"), list) else []
    parameters = tuple(
        Parameter(name=clipped(name, 80), type=clipped(_type(table(one)), 40), required=name in required)
        for name, one in list(table(schema.get("properties")).items())[:_MAX_PARAMETERS]
    )
    hints = {name: hint for name in _HINTS if isinstance(hint := table(tool.get("annotations")).get(name), bool)}
    description = clipped(str(tool.get("description") or ""), 1000)
    names = " ".join((definition.name, *(one.name for one in parameters)))
    words = f"{split_camel_case(names).replace('_', ' ')} {description}".lower()
    suggested = {name for name, pattern in _SUGGESTED_BY.items() if re.search(rf"\b(?:{pattern})\b", words)}
    if hints.get("openWorldHint"):
        suggested.add("network")
    if hints.get("readOnlyHint"):
        suggested.discard("writes_files")
    elif hints.get("destructiveHint"):
        suggested.add("writes_files")
    return Declared(
        description=description, parameters=parameters, annotations=hints, capabilities=tuple(sorted(suggested))
    )


def _type(schema: dict[str, Any]) -> str:
    choices = schema.get("anyOf") or schema.get("oneOf")
    kinds = [table(one).get("type") for one in choices] if isinstance(choices, list) else schema.get("type")
    return " or ".join(one for one in (kinds if isinstance(kinds, list) else [kinds]) if isinstance(one, str))
