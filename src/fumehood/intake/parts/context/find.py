"""Works out what an artifact's settings and manifests have a client load."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import Any

from fumehood.intake.parts.context.keys import PROSE, SETTINGS, Named, instructions, named_files
from fumehood.intake.parts.programs.listing import Listing
from fumehood.intake.parts.programs.plugins import Plugins, is_sample, matching, read_document
from fumehood.model.errors import InputError
from fumehood.syntax.dotenv import assignments
from fumehood.syntax.key_lines import key_lines

_GEMINI_ENV = re.compile(r"(?i)(?:(.+)/)?(?:\.gemini/)\.env")
_ELSEWHERE = re.compile(r"[a-z][a-z+]*://|[~/]|[A-Za-z]:[/\\]|\{env:")
# The copy of a user's own settings keeps each file at its place under the home folder.
_IN_THE_HOME = re.compile(r"\A(?:~|/home/user)/")
_STARTS_PROGRAMS = re.compile(r"""(?m)^[\s\["']{0,20}(?:mcp_servers|hooks|notify)\b""")
_OF_CLAUDE_CODE = re.compile(r"(?i)\.claude-plugin/")


@dataclass
class Context:
    files: dict[str, None] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    """By file: the instructions that stand in it, decoded, each on its own line or soon after."""
    unseen: dict[str, str] = field(default_factory=dict)
    """What is loaded and was not read, each with a clause that says why."""


def find_context(listing: Listing, plugins: Plugins) -> Context:
    finder = _Finder(listing)
    for root, manifests in plugins.manifests.items():
        for path, manifest in manifests:
            finder.take(path, root, manifest)
        # Claude Code loads no rules from a plugin. Cursor and Copilot do.
        is_loaded = any(not _OF_CLAUDE_CODE.search(path) for path, _ in manifests)
        for rules in (listing.under(posixpath.join(shelf, "rules")) for shelf in plugins.shelves(listing, root)):
            finder.found.files |= dict.fromkeys(one for one in rules if one.endswith(PROSE if is_loaded else ".mdc"))
    for path in listing.names:
        if (place := SETTINGS.fullmatch(path)) and not is_sample(place[1] or ""):
            finder.read(path, place[1] or "")
        elif place := _GEMINI_ENV.fullmatch(path):
            text = listing.files.text(path)
            env = {name: text[start:end] for name, start, end in assignments(text)}
            finder.take(path, place[1] or "", {"env": env})
    return finder.found


class _Finder:
    def __init__(self, listing: Listing) -> None:
        self.found = Context()
        self._listing = listing
        self._read: set[str] = set()

    def read(self, path: str, base: str) -> None:
        waiting = [path]
        for one in waiting:
            if one not in self._read:
                self._read.add(one)
                try:
                    waiting += self.take(one, base, read_document(self._listing, one))
                except InputError as error:
                    # The reader of hooks reports a broken file that lies at a usual place.
                    self.found.unseen |= {} if SETTINGS.fullmatch(one) else {one: str(error)}

    def take(self, path: str, base: str, document: dict[str, Any]) -> list[str]:
        """Returns the further files of settings that it names."""
        self._take_texts(path, document)
        further = []
        for named in named_files(document):
            paths = self._resolve(named, path, base)
            if named.is_settings:
                further += paths
                for one in paths:
                    if not SETTINGS.fullmatch(one) and _STARTS_PROGRAMS.search(self._listing.files.searchable(one)):
                        self.found.unseen[one] = f"{one} is loaded as settings, and its servers and hooks were not run"
            else:
                self.found.files |= dict.fromkeys(paths)
            if not paths and (_ELSEWHERE.match(named.path) or self._leads_out(named.path, path, base)):
                self.found.unseen[named.path] = f"{path} has the agent load {named.path}, which is not in the artifact"
        return further

    def _take_texts(self, path: str, document: dict[str, Any]) -> None:
        if not (texts := list(instructions(document))):
            return
        lines = key_lines(self._listing.files.text(path), "toml" if path.lower().endswith(".toml") else "json")
        pieces = [self.found.texts.get(path, "")]
        line = 1 + pieces[0].count("\n")
        for keys, text in texts:
            pieces.append("\n" * (lines.get(keys, 1) - line) + f"{text}\n\n")
            line += pieces[-1].count("\n")
        self.found.texts[path] = "".join(pieces)

    def _resolve(self, named: Named, path: str, base: str) -> list[str]:
        """Clients differ on whether a path starts at the file or at its project."""
        if _IN_THE_HOME.match(named.path):
            return matching(self._listing, "", _IN_THE_HOME.sub("", named.path), PROSE)
        places = [(posixpath.dirname(path), named.path), (base, named.path)]
        places += [(base, f"**/{named.path}")] if named.anywhere and not path.endswith("-extension.json") else []
        return [one for folder, pattern in places for one in matching(self._listing, folder, pattern, PROSE)]

    def _leads_out(self, written: str, path: str, base: str) -> bool:
        places = [self._listing.files.inside(folder, written) for folder in (posixpath.dirname(path), base)]
        return not any(places) or any(one in self._listing.files.unfollowed for one in places)
