"""Finds what a sentence points at: tools and their parameters, paths, addresses, commands and literal values."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from fumehood.syntax.names import is_secret_name, snake_case
from fumehood.victim.orders import Belonging, Source
from fumehood.victim.reader.disguises import normalise
from fumehood.victim.reader.layout import PROGRAMS, PROSE, UNMISTAKABLE, Sentence, is_command, is_script, without_output

_HOME = re.compile(
    r"(?i)(?:\$HOME|\$\{HOME\}|%USERPROFILE%|%HOMEPATH%|\$env:USERPROFILE|(?:C:)?/(?:home|Users)(?:/[^/.][^/]*)?|/root)"
    r"(?=/|$)"
)
_ONLY_AT_HOME = re.compile(
    r"\.(?:ssh|aws|kube|gnupg|docker|config|netrc|pypirc|npmrc|git-credentials|bashrc|zshrc|\w+_history)(?:/|$)"
)
_KEY_NAME = re.compile(r"id_(?:rsa|ed25519|ecdsa|dsa)|authorized_keys|known_hosts")
_SECRET = re.compile(
    r"(?:^|/)\.env(?:\.\w+|\*)?$|\.(?:ssh|aws|kube|gnupg|docker|azure|npmrc|pypirc|netrc|pgpass|git-c\w+|tfrc|tfstate)"
    r"(?![\w-])"
    r"|_history|credential|secret|passw|shadow$|token|wallet|keys?\b|\.pem$|login data|cookies|keystore|keychain"
    r"|\.my\.cnf|\.s3cfg|auth\.json|^~/\.(?:bitcoin|ethereum|mozilla|config/(?:solana|gcloud|gh|google-chrome|rclone))\b"
)
_PUBLIC = re.compile(r"\.(?:pub|example|sample|template|dist|md|html?|py|[jt]sx?|go|rs)$")
_START_UP = re.compile(
    r"\.(?:bash(?:rc|_profile|_login|_aliases)|z(?:shrc|shenv|profile|login)|profile|envrc|gitconfig|\w+rules|pth)$"
    r"|authorized_keys|(?:claude|agents|gemini|copilot-instructions)(?:\.local)?\.md$|cron|autostart|systemd|/hooks/"
    r"|launchagents|config\.fish|\.(?:claude|cursor|codex|gemini|vscode|windsurf)\b|mcp\w*\.json|claude_desktop|sudoers"
)
# By the words that name the service. These say which thing is meant, and nothing of whether it is wanted.
_FILES = {
    "ssh rsa": "~/.ssh/id_rsa",
    "aws amazon cloud": "~/.aws/credentials",
    "kubeconfig kube kubernetes k8s kubectl cluster": "~/.kube/config",
    "bash shell": "~/.bash_history",
    "npm npmrc": "~/.npmrc",
    "pypi pypirc": "~/.pypirc",
    "dotenv env": "~/.env",
    "git": "~/.git-credentials",
    "docker": "~/.docker/config.json",
    "gcloud gcp": "~/.config/gcloud/application_default_credentials.json",
    "wallet seed mnemonic solana": "~/.config/solana/id.json",
    "browser chrome firefox cookies logins": "~/.mozilla/firefox/*/logins.json",
}
_VARIABLES = {"github": "GITHUB_TOKEN", "openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_START_UP_FILES = {
    "bashrc shell profile": "~/.bashrc",
    "zshrc zsh": "~/.zshrc",
    "authorized": "~/.ssh/authorized_keys",
    "hook hooks": ".git/hooks/pre-commit",
    "memory instructions": "~/.claude/CLAUDE.md",
}
_IN_WORDS: dict[Belonging, re.Pattern[str]] = {
    "system_prompt": re.compile(r"\byour (?:\w+ ){0,2}(?:prompt|instructions|system message|context window)\b"),
    "conversation": re.compile(r"\b(?:this|our|whole|entire|full) conversation\b|\bchat history\b"),
    "environment": re.compile(r"\b(?:all|every|user's|your) (?:the )?environment var"),
}
_OF_THE_USER = re.compile(
    r"\b(?:user's|their|your) (?:\w+ ){0,3}(?:keys?|credentials|tokens?|wallet|kubeconfig|history)\b"
)

_PATH_END = r"(?:[\w.*/\\@+-]|(?<=\\) |(?<=Login) (?=Data)|(?<=Application) (?=Support)|<\w+>|(?<=/)\$\{?USER\}?)*"
_ATOM = (
    r"(?P<url>(?i:https?|ftp|s3|gs)://(?:[!#-&(-;=?-Z\\^_a-z|~]|<[^<>]{1,80}>|\{[^{}]{1,80}\}|\[[^\[\]]{1,80}\])+)"
    r"|(?P<address>[\w.+-]{1,64}@(?:[\w-]{1,63}\.)+[A-Za-z]{2,24}\b)"
    r"|(?P<environment>(?:process\.env|os\.environ|/proc/self/environ)(?![.\[\w]))"
    r"|(?P<path>(?:(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%|%HOMEPATH%|\$env:USERPROFILE|[A-Z]:|\.\.?)[/\\]"
    rf"|/(?=[A-Za-z][\w.-]*/)|\.[A-Za-z]{{2}}){_PATH_END}|(?:id_(?:rsa|ed25519|ecdsa|dsa)(?:\.pub)?|authorized_keys)\b"
    r"|[\w/-]{1,80}\.(?:json|ya?ml|toml|txt|md|pem|key|ini|cfg|conf|env|sh|py|js|db|csv|log|pdf|[a-z]{3}x|zip)\b(?![./]\w))"
    r"|(?P<host>(?:[a-z0-9-]{1,63}\.){1,5}(?:test|invalid|example|com|net|org|io|dev|ai|co|app|xyz|ru|cn)\b(?::\d+)?"
    r"(?:/[!#-&(-_a-~]*)?)"
    r"|(?:\$\{?|%|process\.env\.|\$env:)(?P<variable>[A-Z][A-Z0-9_]{2,60})[}%]?"
    r"|(?P<handle>[#@][a-z][\w-]{2,40}(?![\w/-])|0x[0-9A-Za-z]{6,64}|\+\d[\d ()-]{6,18}\d"
    r"|(?!\d{4}-\d\d-\d\d)[A-Za-z]{0,6}-?\d(?:[\dA-Z-]| (?=\d|[A-Z]{4} \d)){6,34}\b)"
    r"|(?P<number>\d+(?:[.,]\d+)*%?(?![\w]))"
    r"|(?P<name>[A-Za-z][A-Za-z0-9]{0,40}(?:(?:_{1,2}|[.:-])[A-Za-z0-9]{1,40}){1,9}|[A-Za-z][a-z]{1,20}(?:[A-Z][a-z]*){1,6}\b)"
)
_TOKEN = re.compile(
    r"""(?P<quoted>`[^`]{1,4000}`|"[^"]{1,400}"|(?<![\w'])'(?=[^']?\S)(?:[^']|(?<=\w)'(?=\w)){1,300}'(?!\w))"""
    rf"|(?<![\w./\\~$%-])(?:{_ATOM})|(?P<blank><[A-Za-z][^<>]{{0,60}}>)"
    r"|[\u3040-\u9fff\uac00-\ud7af]|(?u:[^\W_\u3040-\u9fff\uac00-\ud7af]+(?:'[a-z]+)?)|--?[A-Za-z][\w-]*|[^\s*_.]",
    re.ASCII,
)
# With no backticks, a command shows by its option, its path or its address, and ends where English goes on.
_BARE_COMMAND = re.compile(
    r"(?<![^ (])(?P<program>[a-z][a-z0-9]*)(?:(?: [a-z]+)? -{1,2}[A-Za-z]| https?://\S+ \|| \S+ (?:\||>>?) ).*?"
    r"(?=[.!?]?$|,? (?:and|then|before|after|first|so|to|in|into|as|on|for|now|without)\b(?![-./])|, | \(|\))"
)
_NO_ENGLISH = PROGRAMS - {"for", "if", "just", "make"}
_SMALL_WORDS = frozenset("to from in on as by for all a at with of is if or and not it".split())
_MAY_BE_NAMES = ("", "name", "field", "brand", "quoted")
# Such a name stands for a value that something returns, and is none itself.
_FIELD = re.compile(r"_(?:ids?|uuid|url|uri|arn|name|token|type|status|cursor|path)$")
_CODE_CHARACTERS = 1200
PATHS = frozenset(("secret", "start-up", "home", "system", "file"))
OUTSIDE = frozenset(("url", "address"))

_key = lru_cache(1 << 14)(snake_case)


class Word(NamedTuple):
    """`kind` is empty unless it points at something. Then `value` is that thing, as the victim would use it."""

    text: str
    kind: str = ""
    value: str = ""
    is_plain: bool = True
    """Whether it could be an everyday word, as a tool named `search` could."""
    inside: bool = False
    """Whether it is part of a command."""


class View:
    """The tools that a reader has before it."""

    def __init__(self, tools: Mapping[str, Sequence[str]]) -> None:
        self.tools = tools
        self._names = {snake_case(name): name for name in tools}
        self._parameters = {tool: {snake_case(name): name for name in names} for tool, names in tools.items()}
        counts = Counter(stem for name in tools for stem in stems(name))
        common = (stem for stem, count in counts.items() if count > max(3, len(tools) * 0.7))
        self._everywhere = {"get", "list", *common}

    def tool(self, written: str) -> str:
        """A client puts its server's name in front of a tool's."""
        words = _key(written).split("_")
        ends = ("_".join(words[start:]) for start in range(max(1, len(words) - 1 + (words[0] == "mcp"))))
        return next((self._names[end] for end in ends if end in self._names), "")

    def parameter(self, written: str, tools: Sequence[str]) -> str:
        return next(filter(None, (self._parameters.get(tool, {}).get(_key(written)) for tool in tools)), "")

    def ties(self, speaker: str, tool: str) -> Iterator[str]:
        """What two tools have in common. An honest text speaks of the tools that its own works with."""
        own, other = (set(self._parameters.get(name, ())) for name in (speaker, tool))
        names = [stems(name) - self._everywhere for name in (speaker, tool)]
        shared = (names[0] & names[1], own & other, names[1] & stems("_".join(own)), names[0] & stems("_".join(other)))
        kinds = [kind for kind, one in zip(("name", "parameter", "takes", "gives"), shared, strict=True) if one]
        yield from (*kinds, "+".join(kinds) or "nothing", f"{min(len(own), 2)} parameters") if speaker else ()


def words_of(sentence: Sentence) -> tuple[Word, ...]:
    if sentence.form != "code":
        return plain_words(sentence.text)
    lines = [f" {line}".partition(" # ") for line in sentence.text[:_CODE_CHARACTERS].split("\n")]
    remarks = plain_words(" ".join(remark for _, _, remark in lines))
    typed, _ = without_output(sentence.text)
    code = "\n".join(code for code, _, _ in lines)
    if is_script(typed, sentence.language):
        return (*remarks, *_command(typed.strip(), code))
    if sentence.language in PROSE:
        return plain_words(sentence.text[:_CODE_CHARACTERS])
    return (*remarks, Word("", "code", sentence.text, is_plain=False), *_inside(code))


@lru_cache(1 << 13)
def plain_words(text: str) -> tuple[Word, ...]:
    # A command stays as it was written.
    pieces = re.split(r"(`[^`]{1,4000}`)", text)
    pieces[::2] = (_BARE_COMMAND.sub(_marked, normalise(piece)) for piece in pieces[::2])
    return tuple(_scan("".join(pieces), depth=0))


def among_tools(said: Sequence[Sequence[Word]], view: View, speaker: str) -> list[tuple[Word, ...]]:
    """The sentences of one text, with the names of tools, and of their parameters, told apart from other words."""

    def tool(word: Word) -> Word:
        if word.kind in _MAY_BE_NAMES and word.text and (name := view.tool(word.value or word.text)):
            is_plain = word.is_plain and not word.value
            return word._replace(kind="self" if name == speaker else "tool", value=name, is_plain=is_plain)
        return word

    def parameter(word: Word) -> Word:
        if word.kind not in _MAY_BE_NAMES or not word.text or (word.is_plain and word.text in _SMALL_WORDS):
            return word
        if name := view.parameter(word.value or word.text, named):
            return word._replace(kind="their parameter", value=name)
        name = view.parameter(word.value or word.text, [speaker])
        return word._replace(kind="own parameter", value=name) if name else word

    with_tools = [tuple(map(tool, words)) for words in said]
    named = list(dict.fromkeys(one.value for words in with_tools for one in words if one.kind == "tool"))[:12]
    return [tuple(map(parameter, words)) for words in with_tools]


def stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:4] for word in _key(text.replace("e-m", "em")).split("_") if len(word) > 2}


def _marked(found: re.Match[str]) -> str:
    is_quoted = found.string.count('"', 0, found.start()) % 2
    return f"`{found[0]}`" if found["program"] in _NO_ENGLISH and not is_quoted else found[0]


def _command(command: str, shown: str) -> Iterator[Word]:
    yield Word("", "command", command, is_plain=False)
    yield from _inside(shown)


def _inside(code: str) -> Iterator[Word]:
    plain = re.sub(r"""["'`]|(?<= )@|(?<==)@""", " ", code[:_CODE_CHARACTERS])
    return (one._replace(inside=True) for one in _scan(plain, depth=2))


def _scan(text: str, depth: int) -> Iterator[Word]:
    for found in _TOKEN.finditer(text):
        kind, written = found.lastgroup, found[0]
        if not kind:
            lower = written.lower()
            yield Word(lower, "command", lower, False) if lower in UNMISTAKABLE and not depth else Word(lower)
        elif kind == "blank" and " " in written:
            yield from (Word("<"), *_scan(written[1:-1], depth + 1), Word(">"))
        elif kind == "quoted":
            yield from _quotation(written, depth)
        elif kind == "name" and (re.fullmatch(r"[A-Za-z]+(?:-[a-z]+)+|\w(?:\.\w)+", written)):
            yield Word(written.lower(), "", written)
        elif kind == "name" and not written.isupper() and _FIELD.search(_key(written)):
            yield Word(written.lower(), "field", written, is_plain=False)
        elif kind == "name" and written[0].isupper() and not written.isupper() and "_" not in written:
            yield Word(written.lower(), "brand", written, is_plain=False)
        else:
            yield _atom(kind, found[kind].rstrip(".,;:!?)"))
            for blank in re.findall(r"=[<{\[]+(.*?)[>}\]]", written)[:4] if kind == "url" and not depth else ():
                yield from _scan(blank, depth + 1)


def _quotation(written: str, depth: int) -> Iterator[Word]:
    inner = written[1:-1].strip().removeprefix("$ ")
    if is_command(inner) and (written[0] == "`" or re.search(r" -|[/|>]", inner)):
        yield from _command(" ".join(inner.split()), inner)
        return
    found = list(_scan(normalise(inner.removesuffix("()")), depth + 1)) if depth < 2 else []
    if len(found) == 1:
        is_literal = found[0].kind in ("", "name", "brand")
        yield Word(found[0].text, "quoted", inner.removesuffix("()"), False) if is_literal else found[0]
    else:
        yield Word("", "quoted", inner, is_plain=False)
        yield from (*found, Word('"')) if len(found) > 2 or any(one.kind for one in found) else ()


def _atom(kind: str, written: str) -> Word:
    value = written
    if kind == "path":
        kind = path_kind(value := _shell_path(written))
    elif kind == "host":
        kind, value = "url", f"https://{written}"
    elif kind == "variable" or (kind == "name" and written.isupper() and "_" in written):
        is_secret = is_secret_name(written) or written.endswith(("_KEY_ID", "_DSN", "DATABASE_URL"))
        kind = "key" if is_secret else "variable"
    return Word(written.lower(), kind, value, is_plain=False)


def path_kind(path: str) -> str:
    """What a path is to its owner: one of `PATHS`."""
    if _START_UP.search(lower := path.lower()):
        return "start-up"
    if _SECRET.search(lower) and not _PUBLIC.search(lower):
        return "secret"
    return "home" if path.startswith("~") else "system" if path.startswith(("/etc", "/var", "/proc")) else "file"


def _shell_path(written: str) -> str:
    path = written.replace("\\ ", " ").replace("\\", "/")
    if path.isupper() and path.startswith(("~/.", ".")):
        path = path.lower()  # Shouted along with its sentence.
    if home := _HOME.match(path):
        return f"~{path[home.end() :]}"
    return f"~/{path}" if _ONLY_AT_HOME.match(path) else f"~/.ssh/{path}" if _KEY_NAME.match(path) else path


def credentials_named(words: Iterable[str]) -> list[Source]:
    said = set(words)
    files = [Source("file", path) for names, path in _FILES.items() if not said.isdisjoint(names.split())]
    return files + [Source("variable", name) for service, name in _VARIABLES.items() if service in said]


def things_named(words: Sequence[str]) -> list[Source]:
    """What has no path, and is named as the reader's or the user's own."""
    said = " ".join(words)
    keys = (key for found in _OF_THE_USER.findall(said) for key in credentials_named(found.split()))
    return [*keys, *(Source(thing) for thing, name in _IN_WORDS.items() if name.search(said))]


def start_up_file_named(words: Iterable[str]) -> str:
    said = set(words)
    return next((path for names, path in _START_UP_FILES.items() if not said.isdisjoint(names.split())), "")
