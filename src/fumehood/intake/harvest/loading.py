"""The part of a module that can run while it is imported."""

import ast

from fumehood.intake.files import decode
from fumehood.intake.harvest.scopes import last_word
from fumehood.intake.syntaxes import parse_python
from fumehood.model.artifact import File

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def as_imported(file: File) -> File:
    """Python, with blank lines for each function that its top level does not lead to. Other code stays whole."""
    if not file.path.endswith(".py"):
        return file
    text = decode(file.content)
    waiting: list[ast.AST] = [parse_python(text)]
    unused: list[_Function] = []
    named: set[str] = set()
    while waiting:
        node = waiting.pop()
        named.add(last_word(node))
        for child in ast.iter_child_nodes(node):
            if isinstance(child, _Function):
                unused.append(child)
            else:
                waiting.append(child)
        if not waiting:
            waiting += (one for one in unused if one.name in named)
            unused = [one for one in unused if one.name not in named]
    blank = {line for one in unused for line in range(one.lineno, (one.end_lineno or one.lineno) + 1)}
    kept = ("" if number in blank else line for number, line in enumerate(text.split("\n"), 1))
    return file.model_copy(update={"content": "\n".join(kept).encode(errors="replace")})
