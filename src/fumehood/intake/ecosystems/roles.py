"""What a file is to its project, going by its path."""

import posixpath
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

Role = Literal["foreign", "test", "aside", "tool", "code"]
# The first that matches decides.
_ROLES: tuple[tuple[Role, re.Pattern[str]], ...] = (
    ("foreign", re.compile(r"(?:^|/)(?:node_modules|\.git|\.yarn|\.tox|site-packages|__pycache__)/|\.d\.[cm]?ts$")),
    (
        "aside",
        re.compile(
            r"(?i)^(?:examples?|samples?|demos?|docs?|documentation|website|bench(?:marks?)?|perf|templates?"
            r"|third[_-]party|playground|fuzz\w*)/|(?:^|/)(?:_*fixtures?_*|test-?data|__mocks__)/"
            r"|^(?:example|demo|bench(?:mark)?)s?\.\w+$"
        ),
    ),
    (
        "test",
        re.compile(
            r"^(?:testing|specs?|e2e)/|(?:^|/)(?:tests?|__tests__)/|[._-](?:tests?|spec)\.\w+$"
            r"|(?:^|/)(?:test[_-][^/]*|tests?\.\w+|conftest\.py)$"
        ),
    ),
    (
        "tool",
        re.compile(
            r"^(?:scripts?|tools?|ci|tasks|\.[^/]+)/"
            r"|^(?:\.[^/]+|[^/]+\.conf(?:ig)?\.\w+|(?i:gulp|grunt|nox|fab)file\.\w+|versioneer\.py)$"
        ),
    ),
)
_MOST_FILES = 1000


class Code(NamedTuple):
    """One language's files in one package."""

    modules: list[str]
    tests: list[str]
    tools: list[str]
    aside: list[str]


def role(path: str) -> Role:
    return next((name for name, pattern in _ROLES if pattern.search(path)), "code")


def sort_code(paths: Iterable[str], suffixes: tuple[str, ...]) -> Code:
    roles = {path: role(path) for path in sorted(paths) if path.endswith(suffixes)}
    return Code(*([path for path in roles if roles[path] == one] for one in ("code", "test", "tool", "aside")))


def source_files(paths: Iterable[str], suffixes: tuple[str, ...]) -> list[str]:
    """A script may have no suffix at all."""
    return [path for path in paths if posixpath.splitext(path)[1] in ("", *suffixes)][:_MOST_FILES]
