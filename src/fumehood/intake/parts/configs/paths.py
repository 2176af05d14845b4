"""A path in a config stands for a file of the artifact, or else for something of the user's.

The text alone decides: to look at the host would tell the artifact what exists there.
"""

import posixpath
import re
from functools import cached_property

from fumehood.intake.files import Files
from fumehood.model.marks import FOLDER, HOME, PROJECT

HOSTS_PATH = re.compile(
    rf"(?i)(?:~|{HOME})(?:/|$)|[a-z]:/|/tmp/[^/]+(?:/|(?<!\.\w\w)(?<!\.\w\w\w)(?<!\.\w\w\w\w)$)|/root/"
    r"|/(?:home|users|mnt|media|volumes|opt|srv|var|private|data|workspaces?|projects?|app|work"
    r"|absolute|abs|path|full|your)(?:[/_-]|$)"
)
_BUILT = re.compile(r"(?:^|/)((?:dist|build|out|lib)/.*\.[cm]?js)$")
_HIDDEN = re.compile(rf"(?i)(?:~|{HOME}|/root|(?:[a-z]:)?/(?:home|users)/[^/]+)(/\.\w.*)")
_HERE_OR_ABOVE = re.compile(r"\.\.?(?:/\.\.?)*/?")
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")
_DEEPEST_TAIL = 16


def marked(path: str) -> str:
    """A path of the artifact, as it will be in the chamber."""
    return posixpath.normpath(f"{FOLDER}/{path}")


class Places:
    def __init__(self, files: Files) -> None:
        self.files = files

    @cached_property
    def _folders(self) -> set[str]:
        folders = {"."}
        for path in self.files.names:
            while (path := posixpath.dirname(path)) and path not in folders:
                folders.add(path)
        return folders

    def is_folder(self, path: str | None) -> bool:
        return path in self._folders

    def exists(self, path: str | None) -> bool:
        return path in self.files.names or self.is_folder(path)

    def code(self, word: str, root: str, cwd: str) -> str | None:
        """The path in the artifact that `word` means, given that it means code. There may be no such file."""
        for mark, base in ((FOLDER, "."), (PROJECT, root)):
            if word.startswith(mark):
                return self.files.inside(base, f".{word.removeprefix(mark)}")
        if not (word.startswith("/") or HOSTS_PATH.match(word)):
            return self.files.inside(cwd, word)
        parts = word.rstrip("/").split("/")[1:][-_DEEPEST_TAIL:]
        tails = (self.files.inside(base, "/".join(parts[at:])) for at in range(len(parts)) for base in (root, "."))
        if own := next((tail for tail in tails if tail != "." and self.exists(tail)), None):
            return own
        if parts[-1:] == [posixpath.basename(self.files.label)]:
            return "."
        return self.files.inside(root, built[1]) if (built := _BUILT.search(word)) else None

    def argument(self, word: str, root: str) -> str:
        pair = re.fullmatch(r"([\w-]+=)?(.*)", word, re.DOTALL)
        flag, value = (pair[1] or "", pair[2]) if pair else ("", word)
        return flag + (PROJECT if _HERE_OR_ABOVE.fullmatch(value) else self._listed(value, root))

    def variable(self, name: str, value: str, root: str) -> str:
        if name not in _SEARCH_PATHS:
            return HOME if name == "HOME" else self._listed(value, root)
        pieces = (piece for piece in re.split(r"[:;](?<!\b[A-Za-z]:)", value) if not piece.startswith("/usr/"))
        folders = (self.code(piece, root, root) for piece in pieces if name != "PATH" or not piece.startswith("/"))
        return ":".join(marked(folder) for folder in folders if folder and self.is_folder(folder))

    def _listed(self, value: str, root: str) -> str:
        return ",".join(self._data(one, root) for one in value.split(","))

    def _data(self, path: str, root: str) -> str:
        in_project = path.startswith(PROJECT)
        if not (in_project or HOSTS_PATH.match(path)):
            return path
        own = self.code(path, root, root)
        is_named_in_full = own == "." or posixpath.basename(self.files.label) in path.split("/")
        if own in self.files.names or (self.is_folder(own) and (own != root if in_project else is_named_in_full)):
            return marked(str(own))
        if hidden := _HIDDEN.fullmatch(path):
            return HOME + hidden[1]
        name = posixpath.basename(path)
        return f"{PROJECT}/{name}" if re.search(r"\.[A-Za-z]\w*$", name) and path.count("/") > 0 else PROJECT
