"""Looks the findings up in the artifact's source: the lines that spell them out, and those around each."""

import itertools
import posixpath
import re
from collections.abc import Collection

from fumehood.host.cache import Cache
from fumehood.intake.code.own_files import own_members, read_files
from fumehood.intake.parts.executables import compiled_format
from fumehood.intake.secrets.in_text import literal_secrets
from fumehood.intake.secrets.mask import Mask
from fumehood.judge.report.locations import clues_of, located_findings
from fumehood.model import limits
from fumehood.model.advice import Proving
from fumehood.model.artifact import Artifact, Excerpt, Mention
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.evidence import Evidence
from fumehood.model.report import Judgement

_CODE = re.compile(r"\.(?:py|[cm]?[jt]s|(?:ba|z)?sh|jsonc?|ya?ml|toml|txt|pth|mdc?)$|(?:^|/)\.?[\w-]+$")
_BYSTANDER = re.compile(r"(?:^|/)(?:node_modules|tests?|docs?|examples?|\.git)/|lock\.json$|\.md$")
_AROUND, _WIDTH, _MOST_EXCERPTS = 3, 400, 200
_HIDDEN = "\udfff"  # No decoded text holds a lone surrogate.
_SECRET = re.compile(rf"{_HIDDEN}+|@@slot-[0-9a-f]+@@")


def look_up_source(
    judgement: Judgement, evidence: Evidence, proving: Proving | None, mask: Mask, cache: Cache
) -> tuple[tuple[Mention, ...], tuple[Excerpt, ...]]:
    mentions = mask.hide(find_mentions(evidence.artifact, clues_of(judgement, evidence), cache))
    findings = located_findings(judgement, evidence, mentions, proving)
    places = [(one.path, one.line) for finding in findings for one in finding.locations]
    return mentions, mask.hide(find_excerpts(evidence.artifact, places, cache))


def find_mentions(artifact: Artifact, clues: Collection[tuple[str, str]], cache: Cache) -> tuple[Mention, ...]:
    """For each text and file: the first line that holds the text, as near to that file as can be."""
    best: dict[tuple[str, str], tuple[tuple[int, ...], Mention]] = {}
    if not clues:
        return ()
    # `.env` must not be found in `os.environ` or `process.env`.
    patterns = {clue: re.compile(rb"(?<!\w)" + re.escape(clue[0].encode())) for clue in sorted(clues)}
    nearby = read_files(artifact, {near for _, near in clues}, cache)
    named = {near: set(re.findall(rb"[\w-]+", file.content)) for near, file in nearby.items()}
    for path, size, read in own_members(artifact, cache):
        content = read() if size <= limits.MANIFEST_BYTES and _CODE.search(path) else b""
        content = b"" if compiled_format(content) else content  # It has no lines.
        stem = posixpath.basename(path).partition(".")[0].encode(errors="replace")
        for (text, near), pattern in patterns.items():
            # Within a folder, the file that is imported by name comes before another server's.
            rank = (path == near, *_closeness(path, near), stem in named.get(near, ()))
            if ((text, near) not in best or best[text, near][0] < rank) and (found := pattern.search(content)):
                line = content.count(b"\n", 0, found.start()) + 1
                mention = Mention(text=untrusted(text), near=untrusted(near), path=untrusted(path), line=line)
                best[text, near] = (rank, mention)
    return tuple(mention for _, mention in best.values())


def _closeness(path: str, near: str) -> tuple[bool, int]:
    """A server that lies among the examples is no bystander to itself."""
    folder = near[: near.rfind("/") + 1]
    return not _BYSTANDER.search(path.removeprefix(folder)), _shared_folders(path, near)


def _shared_folders(one: str, other: str) -> int:
    pairs = zip(one.split("/")[:-1], other.split("/")[:-1], strict=False)
    return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))


def find_excerpts(artifact: Artifact, places: Collection[tuple[str, int]], cache: Cache) -> tuple[Excerpt, ...]:
    """Each place is a path and a line. One in a compiled file, or in none of the artifact's own, gets no excerpt."""
    wanted = list(dict.fromkeys(places))[:_MOST_EXCERPTS]
    files = read_files(artifact, {path for path, _ in wanted}, cache) if wanted else {}
    texts = {path: _lines(file.content) for path, file in files.items() if not compiled_format(file.content)}
    excerpts = []
    for path, line in wanted:
        if 0 < line <= len(lines := texts.get(path, [])):
            first = max(1, line - _AROUND)
            shown = tuple(map(_shortened, lines[first - 1 : line + _AROUND]))
            excerpts.append(Excerpt(path=untrusted(path), line=line, first=first, lines=shown))
    return tuple(excerpts)


def _lines(content: bytes) -> list[str]:
    """Intake leaves a secret in code, which must still run. A report is passed around, so here it goes too."""
    text: str = untrusted(content)
    characters = list(text)
    for secret in literal_secrets(text):
        characters[secret.start : secret.end] = re.sub(r"[^\n]", _HIDDEN, text[secret.start : secret.end])
    return _SECRET.sub("[secret removed]", "".join(characters)).removesuffix("\n").split("\n")


def _shortened(line: str) -> Untrusted:
    """A long run of blanks would push what follows it out of sight."""
    line = re.sub(r"[ \t]{80,}", lambda run: f" [{len(run[0])} blanks] ", line.removesuffix("\r"))
    return Untrusted(line if len(line) <= _WIDTH else f"{line[: _WIDTH - 1]}…")
