"""The part of a module that can run while it is imported."""

import ast
from collections import defaultdict

from fumehood.intake.files import decode
from fumehood.model.artifact import File
from fumehood.syntax.python import NamedFunction, last_word, parse_python


def as_imported(file: File) -> File:
    """Python, with blank lines for each function that its top level does not lead to. Other code stays whole."""
    if not file.path.endswith(".py"):
        return file
    text = decode(file.content)
    waiting: list[ast.AST] = [parse_python(text)]
    unused: dict[str, list[NamedFunction]] = defaultdict(list)
    named: set[str] = set()
    while waiting:
        node = waiting.pop()
        named.add(word := last_word(node))
        waiting += unused.pop(word, ())
        for child in ast.iter_child_nodes(node):
            if isinstance(child, NamedFunction) and child.name not in named:
                unused[child.name].append(child)
            else:
                waiting.append(child)
    spans = (range(one.lineno, (one.end_lineno or one.lineno) + 1) for same in unused.values() for one in same)
    blank = {line for span in spans for line in span}
    kept = ("" if number in blank else line for number, line in enumerate(text.split("\n"), 1))
    return file.model_copy(update={"content": "\n".join(kept).encode(errors="replace")})
