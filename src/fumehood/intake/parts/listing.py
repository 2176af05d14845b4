"""An artifact's own files, indexed for the many small questions that finding skills and hooks asks."""

import bisect
import posixpath
import re
from functools import cached_property

from fumehood.intake.files import Files
from fumehood.model.marks import FOLDER

# A skill or a folder of commands may bear any name, so a name alone does not make a folder foreign.
_FOREIGN = re.compile(
    r"(?:^|/)(?:(?<!skills/)(?<!commands/)(?<!agents/)node_modules/|[Ll]ib(?:64)?/(?:py[\w.]+/)?site-packages/"
    r"|__pycache__/[^/]+\.\w+-\d+[^/]*\.pyc$|__MACOSX/(?:.*/)?\._[^/]*$|\.git/objects/)"
)


def located(path: str) -> str:
    """Where a path of the artifact lies in the chamber."""
    return f"{FOLDER}/{path}".rstrip("/")


def ancestors(path: str) -> list[str]:
    """The folders above a path, nearest first. The root is the empty string."""
    words = path.split("/")
    return ["/".join(words[:depth]) for depth in reversed(range(len(words)))]


def _under(names: list[str], folder: str) -> list[str]:
    return names[bisect.bisect(names, f"{folder}/") : bisect.bisect(names, f"{folder}0")] if folder else names


class Listing:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.names = sorted(name for name in files.names if not _FOREIGN.search(name))
        self._foreign = sorted(files.names.difference(self.names))

    @cached_property
    def _capitalised(self) -> dict[str, str]:
        """Files and folders by their paths in lower case, under which macOS and Windows find them too."""
        paths = (path for name in self.names if not name.islower() for path in (name, *ancestors(name)[:-1]))
        return {path.lower(): path for path in paths}

    def under(self, folder: str) -> list[str]:
        return _under(self.names, folder)

    def foreign_under(self, folder: str) -> list[str]:
        """The packages and caches that `under` passes over."""
        return _under(self._foreign, folder)

    def find(self, base: str, path: str) -> str | None:
        """The file or folder that a manifest in `base` means."""
        found = self.files.inside(base, re.sub(r"^\$\{\w+\}/", "", path))
        found = "" if found == "." else found
        if found is None or found in self.files.names or self.under(found):
            return found
        return self._capitalised.get(found.lower())

    def find_file(self, base: str, path: str) -> str | None:
        return found if (found := self.find(base, path)) in self.files.names else None

    def named_in(self, text: str, bases: tuple[str, ...]) -> list[str]:
        """The files that a text names, whatever variable or install folder it puts before them."""
        found = []
        for word in dict.fromkeys(re.findall(r"[\w@./+-]{2,300}", text)):
            steps = word.rstrip(".").split("/")
            tails = ("/".join(steps[start:]) for start in range(min(len(steps), 12)))
            paths = (posixpath.normpath(posixpath.join(base, tail)) for tail in tails for base in bases)
            found += next(([path] for path in paths if path in self.files.names), [])
        return list(dict.fromkeys(found))
