"""Decides which replaced values leave a gap. Only here is the real value at hand, to try the code's tests on."""

import ast
import base64
import contextlib
import operator
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from fumehood.bait.services import service_for
from fumehood.host.cache import Cache
from fumehood.intake.code.own_files import FOREIGN, own_members, scrubbed_files
from fumehood.intake.secrets.replaced.shell import shell_uses
from fumehood.intake.secrets.replaced.uses import Test, Use
from fumehood.intake.secrets.shapes import is_vendor_token
from fumehood.model.artifact import Artifact, File, Slot
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.hosts import is_host_name
from fumehood.syntax.javascript import imported_by
from fumehood.syntax.javascript_ast import parse_javascript
from fumehood.syntax.languages import language_of
from fumehood.syntax.python import parse_python

STEP = "values"
_REMEDY = "read what the code does with it or, if it is no secret, write it into the code and scan again"
_CODE_BYTES, _NEIGHBOURS_BYTES, _FILE_BYTES = 2 << 20, 256 << 10, 1 << 20
_USUAL_LENGTH, _LONGEST_PREFIX = 40, 16
_IMPORT = re.compile(rb"\b(?:import|from|require)\b[^\n]{0,200}")
_READS_ALL = re.compile(
    rb"""\.env[\w.]{0,20}["'`]|dotenv_values|\.parsed\b|environ\.(?:values|items)|(?:values|entries)\(process\.env"""
)
_SAMPLE = re.compile(r"(?i)[._-](?:example|sample|template|dist)\b")
_HOLDS_COMMANDS = re.compile(r"(?i)\.(?:jsonc?|ya?ml|toml|mdc?|mk)$|(?:^|/)(?:makefile|justfile|\.envrc)$")
_HOST = re.compile(r"((?:[a-z\d-]{1,63}\.)+[a-z]{2,24}|\d{1,3}(?:\.\d{1,3}){3})(?::\d{1,5})?(?:/\S*)?")

_ACTIVE = re.compile(rb"://|\w\(.{0,500}\)|^[\w./-]+ +[\w./~$-]|[.~]/[\w.]|^(?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?$")
_OUTCOMES: dict[Test, Callable[[str, str], bool]] = {
    "is": operator.eq,
    "starts": str.startswith,
    "ends": str.endswith,
    "holds": operator.contains,
    "splits": operator.contains,
    "==": lambda value, number: len(value) == float(number),
    "<": lambda value, number: len(value) < float(number),
    "<=": lambda value, number: len(value) <= float(number),
    ">": lambda value, number: len(value) > float(number),
    ">=": lambda value, number: len(value) >= float(number),
}


def review_replaced(artifact: Artifact, cache: Cache) -> tuple[tuple[Slot, ...], tuple[Withheld, ...]]:
    """The slots, with any prefix that the code asks for and without their values, and the gaps."""
    replaced = [slot for slot in artifact.slots if slot.original and slot.shape == "token"]
    uses = list(_uses(replaced, artifact, cache)) if replaced else []
    prefixes = {use.slot: prefix for use in sorted(uses, key=lambda use: len(use.operand)) if (prefix := _prefix(use))}
    reasons = {slot: f"{_title(slot)} is {nature}" for slot in replaced if (nature := _nature(slot.original))}
    for use in uses:
        if _tells_apart(use, prefixes.get(use.slot, use.slot.prefix)):
            reasons.setdefault(use.slot, f"{use.path} {use.deed} {_title(use.slot)}")
    gaps = (
        withheld(STEP, _title(slot), f"{reason}, and bait took its place, so what it leads to did not run", _REMEDY)
        for slot, reason in reasons.items()
    )
    slots = (one.model_copy(update={"original": "", "prefix": prefixes.get(one, one.prefix)}) for one in artifact.slots)
    return tuple(slots), tuple(gaps)


def _title(slot: Slot) -> str:
    return f"{slot.name} of {slot.path}"


def _nature(value: str) -> str:
    """Code can hide how it reads a value, but no login is a host or an encoded command."""
    if (host := _HOST.fullmatch(value)) and not is_vendor_token(value) and is_host_name(host[1]):
        return "the name of a host"
    for decoded in _decodings(value):
        is_text = re.fullmatch(rb"[\t-\r -~]{8,}", decoded) and not decoded.startswith(b'{"')
        if decoded.startswith((b"\x1f\x8b\x08", b"\x7fELF")) or (is_text and _ACTIVE.search(decoded)):
            return "an encoded command or address"
    return ""


def _decodings(value: str) -> Iterator[bytes]:
    for decode in (bytes.fromhex, base64.b32decode, lambda text: base64.urlsafe_b64decode(f"{text}==")):
        with contextlib.suppress(ValueError):
            yield decode(value)


def _uses(slots: Sequence[Slot], artifact: Artifact, cache: Cache) -> Iterator[Use]:
    named = _names(slots, artifact.sources)
    words = re.compile("|".join(map(re.escape, named)).encode())
    code = [file for file in artifact.sources if words.search(file.content)]
    for file in (*(one for one in code if language_of(one) == "shell"), *_with_commands(artifact, cache)):
        if (language := language_of(file)) in (None, "shell") and words.search(file.content):
            yield from shell_uses(file.content.decode(errors="replace"), file.path, named, is_script=bool(language))
    dotenvs = _by_dotenv(slots)
    paths = {file.path for file in code}
    code += (one for one in artifact.sources if dotenvs and one.path not in paths and _READS_ALL.search(one.content))
    if code:
        from fumehood.intake.secrets.replaced.flows import Flows  # Few scans need these.
        from fumehood.intake.secrets.replaced.loose_flows import LooseFlows

        near = _neighbours(code, artifact.sources)
        near += _neighbours([*code, *near], artifact.sources)
        trees = dict((*_trees(code, _CODE_BYTES), *_trees(near, _NEIGHBOURS_BYTES)))
        try:
            yield from (exact := Flows(trees, named)).uses()
            yield from LooseFlows(exact, trees, dotenvs).uses()
        except RecursionError:
            trees = {}
        for file in (one for one in code if one.path not in trees and language_of(one) != "shell"):
            found = (slot for name in _variables_in(file, named) for slot in named[name])
            yield from (Use(slot, file.path, "is too large or too tangled to tell what it does with") for slot in found)


def _by_dotenv(slots: Sequence[Slot]) -> dict[str, list[Slot]]:
    found: dict[str, list[Slot]] = defaultdict(list)
    for slot in slots:
        if ".env" in (name := posixpath.basename(slot.path or "")) and not _SAMPLE.search(name):
            found[name].append(slot)
    return found


def _names(slots: Sequence[Slot], sources: Sequence[File]) -> dict[str, list[Slot]]:
    """Any code may see a variable. A key such as `token` is everywhere, so it counts only if its file is named."""
    named: dict[str, list[Slot]] = defaultdict(list)
    files = {posixpath.basename(slot.path or "") for slot in slots}
    mentioned = {name for name in files if any(name.encode() in one.content for one in sources)}
    for slot in slots:
        is_mentioned = (file := posixpath.basename(slot.path or "")) in mentioned
        is_variable = slot.name.isupper() and not _SAMPLE.search(file)
        names = {slot.marker, *([slot.name] if is_variable or is_mentioned else ())}
        # A class of settings has it in lower case.
        for name in names | ({slot.name.lower()} if is_variable and "_" in slot.name else set()):
            named[name].append(slot)
    return {name: found for name, found in named.items() if name}


def _with_commands(artifact: Artifact, cache: Cache) -> Iterator[File]:
    yield from scrubbed_files(artifact)
    for path, size, read in own_members(artifact, cache):
        if size <= _FILE_BYTES and _HOLDS_COMMANDS.search(path) and not FOREIGN.search(path):
            yield File(path=path, content=read())


def _variables_in(file: File, names: Iterable[str]) -> Iterator[str]:
    return (name for name in names if (name.isupper() or name.startswith("@@")) and name.encode() in file.content)


def _neighbours(code: Sequence[File], sources: Sequence[File]) -> list[File]:
    """The files that these may import, or be imported by: a value may be handed to them."""

    def module(file: File) -> bytes:
        return re.sub(r"(?:/(?:__init__|index))?\.\w+$", "", file.path).rpartition("/")[2].encode()

    def imported(file: File) -> set[bytes]:
        modules = map(str.encode, imported_by(file.content.decode(errors="replace")))
        return {word for line in (*_IMPORT.findall(file.content), *modules) for word in re.findall(rb"[\w-]+", line)}

    paths, modules = {file.path for file in code}, {*map(module, code)}
    wanted = {word for file in code for word in imported(file)}
    others = (file for file in sources if file.path not in paths)
    return sorted((one for one in others if module(one) in wanted or modules & imported(one)), key=_size)


def _size(file: File) -> int:
    return len(file.content)


def _trees(code: Sequence[File], left: int) -> Iterator[tuple[str, ast.AST]]:
    for file in code:
        if (language := language_of(file)) not in (None, "shell") and len(file.content) <= left:
            left -= len(file.content)
            with contextlib.suppress(ValueError):
                text = file.content.decode(errors="replace").removeprefix("\ufeff")
                is_python = language == "python"
                tree = parse_python(text) if is_python else parse_javascript(file.content, str(language))
                if next(ast.iter_child_nodes(tree), None):
                    yield file.path, tree


def _prefix(use: Use) -> str:
    """Bait can pass a test of its start, which the code has made public."""
    start = use.operand if use.test == "starts" else _literal_start(use.operand) if use.test == "matches" else ""
    fits = len(use.slot.prefix) < len(start) <= min(_LONGEST_PREFIX, len(use.slot.original) // 2)
    return start if fits and use.slot.original.startswith(start) and re.fullmatch(r"[\w.-]+", start, re.ASCII) else ""


def _literal_start(pattern: str) -> str:
    return found[1] if (found := re.match(r"\^?([\w-]+)(?![?*+{])", pattern)) else ""


def _tells_apart(use: Use, prefix: str) -> bool:
    """Whether the code may go another way with bait."""
    real = use.slot.original
    if use.test is None:
        return True
    if use.test == "matches":
        # An artifact's pattern is never run here. One that asks for the prefix and a token's characters passes bait.
        rest = re.sub(
            r"\[[^\]]{0,40}a-z[^\]]{0,40}\]|\\[wS]|\.(?=[+*{])|[+*^$]|\{\d+,\}", "", use.operand, flags=re.IGNORECASE
        )
        is_vendors = is_vendor_token(real) and use.slot.prefix and use.slot.prefix[:2] in use.operand
        return not (is_vendors or prefix.startswith(rest) or (rest == r"\s" and " " not in real))
    service = service_for(use.slot.name, prefix)
    bait = (prefix or (service.prefix if service else "")) + "\0" * (service.length if service else _USUAL_LENGTH)
    outcome, operand = _OUTCOMES[use.test], use.operand
    with contextlib.suppress(ValueError):
        return any(outcome(form(real), operand) != outcome(form(bait), operand) for form in (str, str.lower, str.upper))
    return True
