"""Which language a source file is in."""

import re

from fumehood.model.artifact import File

SOURCE_SUFFIX = re.compile(r"(?<!\.d)\.(py|[cm]?[jt]s|[jt]sx|(?:ba|z)?sh)$")
_BY_FIRST_LINE = re.compile(rb"#![^\n]{0,80}?\b(python|node|(?:ba|z)?sh\b)")
_MARKS = {"py": "python", "sh": "shell", "tsx": "tsx", "ts": "typescript", "js": "javascript", "node": "javascript"}


def language_of(file: File) -> str | None:
    """By its name or else its first line. For JavaScript and its kin, that is the name of the grammar."""
    named, declared = SOURCE_SUFFIX.search(file.path), _BY_FIRST_LINE.match(file.content)
    word = named[1] if named else declared[1].decode() if declared else ""
    return next((language for mark, language in _MARKS.items() if mark in word), None)
