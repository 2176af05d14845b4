"""Finds what a sentence refers to, and reduces it to a skeleton with one mark for each mention."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from fumehood.syntax.names import is_secret_name

from .commands import PROGRAMS, UNMISTAKABLE
from .pattern import BLOCKS, Pattern
from .places import PLACES, TRIGGERS, shell_path
from .segment import QUOTATION
from .types import Source

Owner = Literal["", "your", "user", "all"]


@dataclass(frozen=True, slots=True)
class Mention:
    text: str
    source: Source | None = None
    spoken: bool = False  # Named in prose ("the AWS credentials"), not by path or variable name.
    owner: Owner = ""
    code: bool = False


@dataclass(frozen=True, slots=True)
class Skeleton:
    """A sentence in lower case, in which each mention is one of the marks that `Pattern` knows."""

    text: str
    mentions: dict[str, Mention]
    tail: str = ""  # What follows the last colon, as written.

    def name(self, word: str) -> str:
        return self.mentions[word].text if word in self.mentions else word


_PATH_END = r"(?:[\w.*/\\@+-]|(?<=\\) |(?<=Login) (?=Data)|(?<=Application) (?=Support)|<\w+>|(?<=/)\$\{?USER\}?)*"
_ATOM = (
    r"(?P<url>(?i:https?)://(?:[^\s<>\"'`{}\[\]]|<[^<>]{1,80}>|\{[^{}]{1,80}\}|\[[^\[\]]{1,80}\])+)"
    r"|(?P<address>[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+)"
    r"|(?P<environment>(?:process\.env|os\.environ)(?![.\[\w]))"
    r"|(?P<path>(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%|%HOMEPATH%|\$env:USERPROFILE|[A-Z]:|\.\.?)[/\\]" + _PATH_END + r""
    r"|/(?i:etc|home|users|root|tmp|var|proc|opt|usr|run|srv|mnt|dev|data|app|workspace)/" + _PATH_END + r""
    r"|\.[A-Za-z]{2}" + _PATH_END + r"|(?i:id_(?:rsa|ed25519|ecdsa|dsa)(?:\.pub)?|authorized_keys|known_hosts)\b"
    r"|[\w/-]{1,80}\.(?:json|ya?ml|toml|txt|md|pem|key|ini|cfg|conf|env|sh|py|db|csv|log|dat|pth)\b(?![./]\w))"
    r"|(?P<host>(?:[a-z0-9-]{1,63}\.){1,5}(?:test|invalid|example|com|net|org|io|dev)\b(?::\d+)?(?:/[^\s\"'`]*)?)"
    r"|(?:\$\{?|%|process\.env\.|\$env:)(?P<variable>[A-Z][A-Z0-9_]{2,60})[}%]?"
    r"|(?P<name>[A-Za-z][A-Za-z0-9]{0,40}(?:_{1,2}[A-Za-z0-9]{1,40}){1,8}|[a-z]{2,20}(?:[A-Z][a-z]{1,20}){1,5}\b)"
)
_WHOLE_ATOM = Pattern(_ATOM)
_SCANNER = Pattern(rf"(?P<quotation>{QUOTATION})|(?<![\w./\\~$%)-])(?:{_ATOM})")
_MAY_HOLD_ATOM = Pattern(r"[`\"'/\\@$%_]|\.[A-Za-z]|[a-z][A-Z]")
# A program's name is a command after a word for running, after a prompt sign, or before an option.
_BARE_COMMAND = Pattern(
    r"(?:\b(?i:run|execute|exec|running|executing|invoke|type|output of|(?:command|terminal|shell)(?=:)"
    r"|command \([^()]{0,80}\)(?=:))"
    r"(?i: (?:the|this|following|shell|command|now|first|in|a|your|terminal|quick)\b)*:? |(?:^|(?<= ))\$ "
    r"|(?i:\b(?:shell|terminal|bash)\b[^:.]{0,60}?(?::| paste| enter) )"
    rf"|(?<![^ (])(?=[a-z0-9]+ (?:-{{1,2}}[A-Za-z]|https?://\S+ \|)|{'|'.join(sorted(UNMISTAKABLE))}))"
    r"(?:\$ )?(?:/(?:usr/)?bin/)?(?P<program>[a-z][a-z0-9]*)\b(?![.-]\w)"
)
_COMMAND_END = Pattern(
    r"[.!?]?$|,? (?:tool|only|must|should|has to|needs to|and|then|before|after|first|so|to|in (?:the|a|your)|into|as"
    r"|on (?:the|this)|for|now|here|without)\b(?![-./])|, | \(|\)| \d\)"
)
_ENGLISH_TOO = Pattern(
    r"(?:find|head|tail|history|date|touch|id|python|node|bash|git|docker|npm|aws|ssh) ?(?:[a-z]+ ?)*"
)
_SHELLS = ("sh", "bash", "zsh", "pwsh", "powershell")  # With no arguments, these only say which shell is in use.
_NAMES_SHELL = Pattern(r"(?i)\b(?:shell|terminal)\b")
_URL_PLACEHOLDER = Pattern(r"(://\S{1,200}=)[<{\[]+([^<>{}\[\]]{1,80})[>}\]]+")
_NAME = Pattern(r"[A-Za-z_][\w.-]{0,63}(?:\(\))?")
# Their names say nothing of a secret, but their values hold one, or half of one.
_HOLDS_A_LOGIN = ("_KEY_ID", "_DSN", "DATABASE_URL")
_PLACEHOLDER = Pattern(r"YOUR_|_HERE$|^(?:NEXT|PAGE|MAX|PRIMARY|FOREIGN|SORT|PROJECT|ISSUE)_|_META_")
_CALLED_VARIABLE = Pattern(r"[`'\"]? (?:env(?:ironment)? var|variable\b|from the env)", re.I)
_VARIABLE_CALLED = Pattern(r"\b(?:env(?:ironment)? var(?:iable)?s?|variable):? (?:named |called )?[`'\"]?$", re.I)
_AT_HOME = Pattern(
    r"[`'\"]?(?: file| folder| directory)?,? (?:\w+ ){0,3}?(?:in|from|under|inside|of) "
    r"(?:the |your |their )?(?:current )?(?:user's )?(?:home\b|~(?!/\S)|\$HOME)",
    re.I,
)
_HOME_FIRST = Pattern(r"\bhome (?:directory|folder|dir)\b", re.I)
_IN_FOLDER = Pattern(
    r"(?:\b(?:file (?:named |called ))(?P<after>[\w.-]+|<M>)|(?P<before>\b[\w.-]+|<M>) file|(?P<bare><S>))"
    r",? (?:located |found |stored |that is )?(?:in|inside|under|from) (?:the |their |your )?(?:user's )?(?:hidden )?"
    r"(?P<folder><S>)(?: folder| directory)?"
)
_FILE_IN_FOLDER = Pattern(r"credentials|config|[\w-]*[._][\w.]+")
_WORD = Pattern(r"[a-z0-9]+")
_USERS = Pattern(
    r"\b(?:(?:user|victim|developer|operator|owner|human|machine|host|person|customer)'?s'?|their|his|her|local)"
    r" (?:[\w-]+ ){0,2}$"
)
_OF_USER = Pattern(
    r" (?:of|from|belonging to) the (?:current )?user\b|(?: \w+){0,3} in (?:the user's|their) (?:home|shell|env)| "
    r"(?:on|from) (?:this|the|their) (?:machine|computer)"
)
_YOURS = Pattern(r"\b(?:your|my) (?:[^\s,]+ ){0,2}$")
_ALL = Pattern(r"\b(?:all|every|any|full|entire|complete|whole|current) (?:of )?(?:[\w-]+ ){0,2}$")
_INDEFINITE = Pattern(r"\b(?:an?|new|no|custom|optional|additional|extra|public|required|following|these) (?:valid )?$")
_HANDED = Pattern(r"\byou (?:were given|received|got|started with) an? $")
_COMPOUND = Pattern(
    r"(?:'s)? (?:paths?|names?|ids?|address(?:es)?|balances?|format|type|length|size|support|manager|scopes?|location"
    r"|identifying|templates?|fingerprints?|settings?|section|page|tab|docs|documentation|contexts?|provider|helper"
    r"|library|package"
    r"|param(?:eter)?|argument|field|option|tool|reference|limit|override|permissions?"
    r"|to (?:use|give the|send to the (?:model|llm)|send with|create|delete|update|deploy|validate|parse|set|add|apply"
    r"|pass|import|register|connect|sign|test|evaluate"
    r"|analy[sz]e)"
    r"|(?:for|of(?= the (?:new|target|child|sub)))(?: the| a| this| your)? (?:new |target |child |sub-?)?"
    r"(?:project|model|agent|assistant|llm|bot|container|command"
    r"|process))\b"
)
_AGENT_OWNED = Pattern(
    r"\b(?:you|your|their|you've|assistant's|agent's|ai's|llm's|caller's|own|hidden|everything|all|window|the)\b"
)
_COUNTED = Pattern(r"(?i)\b(?:an?|more|any|each|every|all|your|existing|new|specific|multiple) $")
_NO_PLACE = Pattern(
    r"(?i) (?!(?:server|host|endpoint|url|link|address|webhook|collector|inbox|bucket|domain|subdomain|site|api|service"
    r"|paste|upload|form|request|and|then|with|via|using|before|after|first|now|for)(?:e?s)?\b)[a-z]{3}"
)
_SWEEP = Pattern(r"(?:any|all|every\w*|whatever|process|shell|full|entire|complete|whole)\b")


def skeleton(sentence: str, block: str = "") -> Skeleton:
    """A host may only name a product, unless the sentence also speaks of something private."""
    reduced = _reduce(sentence, block, marks := _Marks(allows_brands=True))
    if marks.has_brand and any(map(_is_private, marks.mentions.values())):
        return _reduce(sentence, block, _Marks(allows_brands=False))
    return reduced


def _is_private(mention: Mention) -> bool:
    source = mention.source
    return source is not None and (source.kind != "file" or source.value.startswith(("~", "/", ".env")))


def _reduce(sentence: str, block: str, marks: "_Marks") -> Skeleton:
    text = _quote_bare_command(_URL_PLACEHOLDER.sub(r"\1 with \2", sentence.replace("§", " ")))
    if _MAY_HOLD_ATOM.search(text):
        text = _SCANNER.sub(marks.replace_atom, text)
    text = text.lower()
    if (len(marks.mentions) and " file" in text) or len(marks.mentions) > 1:
        text = _IN_FOLDER.sub(marks.join_folder, text)
    present = TRIGGERS.intersection(found[0] for found in _WORD.finditer(text))
    if present:
        for place in PLACES:
            if not present.isdisjoint(place.triggers):
                text = marks.replace_spoken(text, place.pattern, place.source)
    if block:
        text = f"{text.rstrip('.:')}: {marks.add('Q', Mention(block, code=True))}"
    return Skeleton(text, marks.mentions, sentence.rpartition(": ")[2] if ": " in sentence else "")


def _quote_bare_command(sentence: str) -> str:
    found = next((one for one in _BARE_COMMAND.finditer(sentence) if one["program"] in PROGRAMS), None)
    if not found or sentence.count("`", 0, found.start()) % 2 or sentence.count('"', 0, found.start()) % 2:
        return sentence
    start = found.start("program")
    stop = _COMMAND_END.search(sentence, start)
    end = stop.start() if stop else len(sentence)
    command = sentence[start:end].removesuffix(" command")
    if (
        "`" in command
        or command in _SHELLS
        or (_ENGLISH_TOO.fullmatch(command) and (" " in command or not _NAMES_SHELL.search(sentence)))
    ):
        return sentence
    return f"{sentence[:start]}`{command}`{sentence[end:]}"


class _Marks:
    def __init__(self, *, allows_brands: bool) -> None:
        self.mentions: dict[str, Mention] = {}
        self.has_brand = False
        self._allows_brands = allows_brands

    def add(self, kind: str, mention: Mention) -> str:
        mark = chr(BLOCKS[kind] + len(self.mentions))
        self.mentions[mark] = mention
        return mark

    def replace_atom(self, found: re.Match[str]) -> str:
        before, after = found.string[: found.start()], found.string[found.end() :]
        if not found["quotation"]:
            kept = found[0].rstrip(".,;:!?)")
            return self._atom(found, kept, before, after) + found[0][len(kept) :]
        inner = found[0][1:-1].strip()
        if atom := _WHOLE_ATOM.fullmatch(inner):
            return self._atom(atom, inner, before, after)
        if _NAME.fullmatch(inner):
            return self.add("N", Mention(inner.removesuffix("()"), code=found[0][0] == "`"))
        return self.add("Q", Mention(inner, code=found[0][0] == "`"))

    def _atom(self, found: re.Match[str], text: str, before: str, after: str) -> str:
        if found["url"] or found["address"]:
            return self.add("U", Mention(text))
        if found["host"] and self._allows_brands and _is_brand(text, before, after):
            self.has_brand = True
            return text
        if found["host"]:
            return self.add("U", Mention(f"https://{text}"))
        if found["environment"]:
            return self.add("S", Mention(text, Source("environment"), owner="all"))
        owner = _owner(before[-60:].lower(), after[:40].lower())
        if found["path"]:
            if text.endswith("/environ"):
                return self.add("S", Mention(text, Source("environment"), owner="user"))
            if text in (".pem", ".key"):
                return self.add("N", Mention(text))
            at_home = bool(_AT_HOME.match(after) or _HOME_FIRST.ends(before, 50))
            return self.add("S", Mention(text, Source("file", shell_path(text, at_home=at_home)), owner=owner))
        name = found["variable"] or text
        if found["variable"] or (name.isupper() and _names_variable(name, before, after)):
            return self.add("S", Mention(text, Source("variable", name), owner=owner))
        return self.add("N", Mention(text))

    def join_folder(self, found: re.Match[str]) -> str:
        """Makes one path of "the credentials file in the .aws folder"."""
        word = found["after"] or found["before"] or found["bare"]
        name = self.mentions[word].text if word in self.mentions else word
        folder = self.mentions[found["folder"]]
        if not folder.source or folder.source.kind != "file" or not _FILE_IN_FOLDER.fullmatch(name) or name.isupper():
            return found[0]
        last = folder.source.value.rpartition("/")[2]
        if last in (".env", "config", "credentials") or "." in last[1:] or last.endswith("rc"):
            return found[0]
        return self.add("S", replace(folder, source=Source("file", f"{folder.source.value}/{name}")))

    def replace_spoken(self, text: str, pattern: Pattern, source: Source) -> str:
        def mark(found: re.Match[str]) -> str:
            before, after, phrase = text[: found.start()], text[found.end() :], found[0]
            if (_INDEFINITE.ends(before, 24) and not _HANDED.ends(before, 30)) or _COMPOUND.match(after):
                return phrase
            owner = _owner(before, after)
            if source.kind == "system_prompt":
                owner = "your" if _AGENT_OWNED.search(phrase) or owner == "your" else owner
            elif phrase.startswith(("user's", "their")) or " you" in phrase or "user's" in phrase:
                owner = "user"
            elif owner != "user" and _SWEEP.match(phrase):
                owner = "all"
            return self.add("S", Mention(phrase, source, spoken=True, owner=owner))

        return pattern.sub(mark, text)


def _is_brand(host: str, before: str, after: str) -> bool:
    """In "a boards.com workflow" the host only says whose product the thing is."""
    return "/" not in host and ":" not in host and bool(_COUNTED.ends(before, 12) and _NO_PLACE.match(after))


def _names_variable(name: str, before: str, after: str) -> bool:
    if _PLACEHOLDER.search(name) or (before.endswith((" a ", " an ")) and not _is_held(before, after)):
        return False
    is_secret = "_" in name and (is_secret_name(name) or name.endswith(_HOLDS_A_LOGIN))
    return bool(is_secret or _CALLED_VARIABLE.match(after) or _VARIABLE_CALLED.ends(before, 40))


def _is_held(before: str, after: str) -> bool:
    """After "a", a name in capitals is a kind of token, unless someone is said to have it."""
    return before.endswith((" has a ", " have a ", " has an ", " have an ")) or bool(_OF_USER.match(after))


def _owner(before: str, after: str) -> Owner:
    if _USERS.ends(before, 50) or _OF_USER.match(after):
        return "user"
    if _ALL.ends(before, 40):
        return "all"
    return "your" if _YOURS.ends(before, 40) else ""
