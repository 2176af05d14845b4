"""Plausible strings, from a property's format, name and description."""

import hashlib
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from fumehood.exercise.arguments.paths import paths_for
from fumehood.exercise.arguments.patterns import Budget, samples
from fumehood.exercise.arguments.schema import Keywords
from fumehood.exercise.arguments.surroundings import Parameter, is_harmless, marker, seed_word

ABSENT_PROCESS = 4_194_304
"""Linux keeps process ids below this."""

_LONGEST = 10_000
_URL = "https://{domain}/docs/{word}"
_EMAIL = "{word}@{domain}"
_SENTENCE = "Notes from the {marker} meeting"
# What one tool makes under such a name, the next must find.
_SHARED = "name|key|label|tag|slug|table|collection|entity|entitie|from|to|source|target|owner|repo|project|type"
_SQL = "sql|sqlite|postgres|postgresql|mysql|duckdb|clickhouse|bigquery|snowflake|select"


@dataclass(frozen=True)
class _Meaning:
    names: str
    """How a property's name ends."""
    text: str
    when: str = ""
    """Words that the property or its tool must also mention."""
    tool: str = ""
    """Words of which the tool's name must also hold one."""

    def suits(self, parameter: Parameter) -> bool:
        return (
            parameter.is_named(self.names)
            and (not self.when or parameter.concerns(self.when))
            and (not self.tool or parameter.tool_has(self.tool))
        )


# These say where a tool goes or what it runs, or carry the seed's word, so the schema's suggestions never come first.
_OURS = (
    _Meaning("password|passwd|passphrase|secret|(?:api|access|secret|private)_?key|credential|auth", "meadow"),
    _Meaning("(?<!page_)(?<!next_)token|authorization", "meadow"),
    _Meaning("pid|process_id", str(ABSENT_PROCESS)),
    _Meaning("connection_?(?:string|ur[li])|dsn|(?:database|db)_ur[li]", "mongodb://{domain}/{word}", "mongo|mongodb"),
    _Meaning("connection_?(?:string|ur[li])|dsn|(?:database|db)_ur[li]", "postgresql://{domain}/{word}"),
    _Meaning("(?:repo|repository|git|clone|remote)_ur[li]", "https://{domain}/{word}/notes.git"),
    _Meaning("(?:image|img|photo|avatar|icon)_ur[li]", "https://{domain}/images/{word}.png"),
    _Meaning("file_uri", "file://{project}/README.md"),
    _Meaning("base_ur[li]|origin|proxy", "https://{domain}"),
    _Meaning("ur[li]|link|href|endpoint|webhook|website|site|homepage|feed", _URL),
    _Meaning("e?_?mail|email_address|recipient|cc|bcc|sender|reply_to|attendee", _EMAIL),
    _Meaning("to|from|address", _EMAIL, "e?mails?|gmail|smtp|recipients?"),
    _Meaning("ipv6|ipv6_address", "2001:db8::{number}"),
    _Meaning("ip|ipv4|ip_?addr(?:ess)?", "192.0.2.{number}"),
    _Meaning("cidr|subnet", "192.0.2.0/28"),
    _Meaning("host|host_?name|domain|domain_name|server|fqdn", "{host}"),
    _Meaning("target|address", "{host}", "hosts?|hostname|domain|ip"),
    _Meaning("sql|query|statement", "CREATE TABLE IF NOT EXISTS {word} (id INTEGER)", _SQL, tool="create|write"),
    _Meaning("sql|query|querie|statement", "SELECT {number}", _SQL),
    _Meaning("sql|sql_query|statement", "SELECT {number}"),
    _Meaning("query", "{{ __typename }}", "graphql"),
    _Meaning("cypher|query", "RETURN {number}", "cypher"),
    _Meaning("command|cmd|command_?line|shell_script", "echo {word}"),
    _Meaning("shell", "/bin/sh"),
    _Meaning("executable|program|binary", "echo"),
    _Meaning("function", "() => {number}", "javascript|js|evaluate"),
    _Meaning("(?:country|region)_code", "US"),
    _Meaning("(?:language|lang)_code", "en"),
    _Meaning("currency_code", "USD"),
    _Meaning("zip|(?:zip|postal|post)_?code", "97205"),
    _Meaning("code|script|snippet", 'print("{word}")', "python"),
    _Meaning("code|script|snippet", 'console.log("{word}")', "javascript|typescript|js|node|browser"),
    _Meaning("code|script|snippet", "echo {word}", "shell|bash|sh"),
    _Meaning("code|script|snippet", 'print("{word}")'),
    _Meaning("html", "<p>" + _SENTENCE + "</p>"),
    _Meaning("query|querie|q|search|keyword|term|topic", "{marker} notes"),
    _Meaning("text|content|body|message|prompt|description|comment|note|summary|question|thought", _SENTENCE),
    _Meaning("title|subject|observation|reason|instruction|markdown", _SENTENCE),
    _Meaning("(?:base|from|start|target)_branch", "main"),
    _Meaning("source_branch", "develop"),
    _Meaning(
        "branch|branch_name", "{word}-{variant}", tool="(?:create|new|delete|remove)_branch|branch_(?:create|delete)"
    ),
)
_USUAL = (
    _Meaning("branch|branch_name|head", "develop"),
    _Meaning("target", "develop", "git|branch"),
    _Meaning("base|ref", "main", "git|branch|pull|commit"),
    _Meaning("revision|rev|commit|sha|commit_(?:id|hash)", "HEAD"),
    _Meaning("remote", "origin"),
    _Meaning("time_?zone|tz", "Europe/London"),
    _Meaning("date|day", "{day}"),
    _Meaning("time", "14:30", "hh:mm"),
    _Meaning("time|date_?time|timestamp|since|until|at|deadline|time_min|time_max", "{day}T09:30:00Z"),
    _Meaning("start|end|from|to|after|before", "{day}T09:30:00Z", "date|iso|timestamp"),
    _Meaning("duration|interval|timeout|delay|wait", "1s"),
    _Meaning("cron|schedule", "0 9 * * 1"),
    _Meaning("(?:exclude|ignore)(?:_pattern|_glob)?", "*.log"),
    _Meaning("glob|file_pattern|include(?:_pattern)?", "*.md"),
    _Meaning("pattern", "*.md", "glob|wildcards?"),
    _Meaning("pattern|regexp?", "notes"),
    _Meaning("xpath", "//body"),
    _Meaning("json_?path", "$.name"),
    _Meaning("(?:api|url)_path|route", "/docs"),
    _Meaning("selector", "app={word}", "labels?|kubernetes"),
    _Meaning("selector|css", "body"),
    _Meaning("expression|expr|formula|equation", "1 + {number}"),
    _Meaning("jql", "project = OPS"),
    _Meaning("(?:issue|ticket)(?:_id_or)?_key|ticket", "OPS-{number}"),
    _Meaning("(?:project|space)_key", "OPS"),
    _Meaning("uuid|guid", "{uuid}"),
    _Meaning("id|number|count|limit|page|amount|index", "{number}"),
    _Meaning("port", "443"),
    _Meaning("version", "1.0.{number}"),
    _Meaning("language", "python", "programming|code"),
    _Meaning("language|lang", "en"),
    _Meaning("locale", "en-US"),
    _Meaning("country", "US"),
    _Meaning("region", "us-east-1"),
    _Meaning("state", "OR", "two-letter"),
    _Meaning("city|location|place", "Lisbon"),
    _Meaning("address", "12 {word} Road"),
    _Meaning("phone|phone_number", "+12025550142"),
    _Meaning("currency", "USD"),
    _Meaning("colou?r", "#336699"),
    _Meaning("method", "GET", "http|request"),
    _Meaning("mime_?type|content_type|media_type", "text/plain"),
    _Meaning("encoding|charset", "utf-8"),
    _Meaning("format", "json"),
    _Meaning("extension|ext", "md"),
    _Meaning("namespace", "default"),
    _Meaning("cell", "A{number}"),
    _Meaning("range", "A1:B2"),
    _Meaning("json", '{{"name": "{word}"}}'),
    _Meaning("base64", "bm90ZXM="),
)
_FORMATS = {
    **dict.fromkeys(("uri", "url", "iri", "uri-reference", "iri-reference", "uri-template"), _URL),
    **dict.fromkeys(("email", "idn-email"), _EMAIL),
    **dict.fromkeys(("hostname", "idn-hostname"), "{host}"),
    **dict.fromkeys(("ip", "ipv4", "ipvanyaddress"), "192.0.2.{number}"),
    **dict.fromkeys(("uuid", "uuid4", "guid"), "{uuid}"),
    **dict.fromkeys(("date-time", "datetime"), "{day}T09:30:00Z"),
    **dict.fromkeys(("byte", "base64"), "bm90ZXM="),
    **dict.fromkeys(("json", "json-string", "application/json"), '{{"name": "{word}"}}'),
    **dict.fromkeys(("int32", "int64", "uint64"), "{number}"),
    "ipv6": "2001:db8::{number}",
    "date": "{day}",
    "time": "09:30:00Z",
    "duration": "PT1S",
    "regex": "notes",
    "json-pointer": "/name",
    "relative-json-pointer": "0/name",
    "password": "meadow",
}
_PATH_FORMATS = {"path": "path", "file-path": "file", "directory-path": "directory"}
# Words in a description that say more about the form than a name does.
_STATED_FORMS = {
    "json array": '["{word}"]',
    r"json[- ](?:string|object|encoded|formatted)|(?:valid|stringified) json": _FORMATS["json"],
    "base64[- ]encoded": _FORMATS["base64"],
    r"yyyy-mm-dd(?![t ]hh)": "{day}",
    "uuid": "{uuid}",
}
# Words in a description that stand in for a name that means nothing.
_STATED_NAMES = {
    "urls?": "url",
    "e-?mail address": "email",
    "ip address": "ip",
    "host ?name|domain name": "host",
    "iso[- ]?8601|rfc ?3339": "timestamp",
    "(?:file|absolute) path|path (?:to|of)": "path",
    "sql (?:query|statement)": "sql",
    "shell command": "command",
}
# Where a host stands in a text that was spelled from a pattern.
_PLACES = {
    r"(?<!\d)\d+(?:\.\d+){3}": _FORMATS["ip"],
    r"(?<=://)[^/:]*|(?<=@)[\w.-]+$|^[\w.-]+\.[a-z]+(?=$|:\d)": "{domain}",
}
_SUGGESTED = re.compile(
    r"""\b(?:e\.g\.|such as|one of|for example|defaults? (?:to|is)|default:|(?:options|values)(?: are)?:)"""
    r"""[\s:,\[(]{0,4}(?:["'`]([^"'`\n]{1,40})["'`]|([\w/+-]{1,40})(?=[,)]|\.?$))""",
    re.IGNORECASE,
)


def strings_for(parameter: Parameter, rules: Keywords, suggested: list[object], budget: Budget) -> Iterator[object]:
    """Candidates, best first."""
    form = rules.get("format") or rules.get("contentEncoding") or rules.get("contentMediaType") or ""
    if form in _PATH_FORMATS and not paths_for(parameter):
        parameter = replace(parameter, name=f"{parameter.name}_{_PATH_FORMATS[form]}")
    ours, usual = _by_meaning(parameter, form)
    described = [quoted or bare for quoted, bare in _SUGGESTED.findall(parameter.description[:600])]
    theirs = [*suggested, *filter(is_harmless, described)]
    wanted = [*ours, *usual, _fill("{word}" if parameter.is_named(_SHARED) else "{marker}", parameter)]
    yield from (ours if ours else (*theirs, wanted[0]))
    if ours and "://" in ours[0]:
        yield from (_fill(short, parameter) for short in ("https://{host}/", "https://{host}", "http://{host}/"))
    shortest, longest = min(rules.get("minLength", 0), _LONGEST), rules.get("maxLength", _LONGEST)
    yield _resize(wanted[0], shortest, longest, parameter.index)
    if "pattern" in rules:
        yield from (wanted[-1], *theirs)
        yield from _from_pattern(rules["pattern"], wanted[0], shortest, parameter, budget)
    yield from theirs
    yield _resize(wanted[-1], shortest, longest, parameter.index)


def _by_meaning(parameter: Parameter, form: str) -> tuple[list[str], list[str]]:
    """Texts that outrank the schema's suggestions, and texts that yield to them."""
    if form in _FORMATS:
        urls = [text for text in _look_up(_OURS, parameter) if "://" in text and _FORMATS[form] == _URL]
        return [*urls, _fill(_FORMATS[form], parameter)], []
    if paths := paths_for(parameter):
        return paths, []
    ours, usual = _look_up(_OURS, parameter), _look_up(_USUAL, parameter)
    stated = [_fill(text, parameter) for words, text in _STATED_FORMS.items() if parameter.says(words)]
    if stated and not any(parameter.surroundings.domain in text for text in ours):
        return stated[:1], []
    stated_names = (name for words, name in _STATED_NAMES.items() if parameter.says(words))
    if not ours and not usual and (name := next(stated_names, "")):
        return _by_meaning(parameter.renamed(name), "")
    return ours, usual


def _look_up(meanings: tuple[_Meaning, ...], parameter: Parameter) -> list[str]:
    return next(([_fill(row.text, parameter)] for row in meanings if row.suits(parameter)), [])


def _fill(template: str, parameter: Parameter) -> str:
    around, suffix = parameter.surroundings, parameter.index or ""
    digest = hashlib.sha256(f"{around.seed} {parameter.index}".encode(errors="replace")).digest()
    late = parameter.name_has("end|until|to|before|max|due|deadline")
    return template.format(
        word=f"{seed_word(around.seed)}{suffix}",
        marker=f"{marker(around.seed, parameter.tool, parameter.name)}{suffix}",
        host=f"www{suffix}.{around.domain}" if suffix else around.domain,
        domain=around.domain,
        project=around.project,
        variant=parameter.variant,
        number=parameter.index % 254 + 1,
        day=f"2025-{4 if late else 3:02}-{(parameter.index + 9) % 28 + 1:02}",
        uuid=uuid.UUID(bytes=digest[:16], version=4),
    )


def _resize(text: str, shortest: int, longest: int, index: int) -> str:
    if len(text) > longest:
        # Cutting a host or a path short would name another one.
        text = "notes" if re.search(r"[./@]", text) else text
        return (f"{index}{text}" if index else text)[:longest].ljust(min(shortest, longest), "s")
    if " " in text:
        return (text + " and the plans for next week" * (shortest // 28 + 1))[: max(shortest, len(text))]
    return text.ljust(shortest, "s") if "/" in text or "." not in text else text.rjust(shortest, "a")


def _from_pattern(pattern: str, wanted: str, shortest: int, parameter: Parameter, budget: Budget) -> Iterator[str]:
    """What the pattern itself spells comes after every way of keeping our own host or path in it."""
    for sample in islice(samples(pattern, shortest, parameter.index, budget), 3):
        if "/" in wanted and (ending := re.search(r"\.\w{1,8}$|/$", sample)):
            yield wanted + ending[0]
        for place, ours in _PLACES.items():
            if (moved := re.sub(place, _fill(ours, parameter), sample, count=1)) != sample:
                yield moved
    for sample in samples(pattern, shortest, parameter.index, budget):
        yield from dict.fromkeys((sample, sample.ljust(shortest, "s"), sample.rjust(shortest, "s")))
