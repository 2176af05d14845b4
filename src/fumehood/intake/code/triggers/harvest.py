"""From source files to triggers, within a bound."""

import ast
import contextlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from fumehood.intake.code.scopes import Scopes
from fumehood.intake.code.triggers.branches import Branches
from fumehood.intake.code.triggers.shell import shell_triggers
from fumehood.intake.code.triggers.values import Values
from fumehood.model.artifact import File
from fumehood.model.triggers import Trigger
from fumehood.syntax.javascript.as_python import parse_javascript
from fumehood.syntax.languages import language_of
from fumehood.syntax.python import PARSE_ERRORS, python_tree
from fumehood.syntax.text import decode

_ALL_BYTES = 1 << 20
_BUNDLE_BYTES = 400 << 10


class Harvest(NamedTuple):
    triggers: list[Trigger]
    unread: list[str]
    """The files that were not read in full."""


def harvest(files: Iterable[File], check: Callable[[], None] = lambda: None) -> Harvest:
    """The files come in the order of their importance. `check` raises when it is time to stop."""
    triggers: list[Trigger] = []
    trees: dict[str, ast.AST] = {}
    unread, left, scopes = [], _ALL_BYTES, Scopes()
    for file in files:
        check()
        language = language_of(file)
        # A bundler puts the libraries first, and the program's own code last.
        content = file.content if language == "python" else file.content[-_BUNDLE_BYTES:]
        whole = False
        if language and len(content) <= left:
            left -= len(content)
            with contextlib.suppress(*PARSE_ERRORS):
                if language == "shell":
                    triggers += shell_triggers(decode(content), file.path)
                else:
                    tree = python_tree(content) if language == "python" else parse_javascript(content, language)
                    scopes.add(tree)
                    trees[file.path] = tree
                whole = content == file.content
        unread += [] if whole else [file.path]
    scopes.pass_arguments()
    branches = Branches(Values(scopes))
    for path, tree in trees.items():
        check()
        try:
            branches.walk(tree, path)
        except RecursionError:
            unread.append(path)
    return Harvest(list(dict.fromkeys((*triggers, *branches.triggers()))), unread)
