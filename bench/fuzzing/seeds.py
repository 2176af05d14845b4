"""First inputs, from the literals in the tests and from the zoo. Both are parsed, and neither is run."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def _python_files(folder: Path, places: str) -> list[Path]:
    paths = (folder / place for place in places.split())
    return [file for path in paths for file in sorted(path.rglob("*.py")) or [Path(f"{path}.py")]]


def sources(places: str) -> list[Path]:
    # What is under programs/clients starts at once when it is imported.
    return [file for file in _python_files(ROOT / "src/fumehood", places) if file.parent.name != "clients"]


def _nodes(files: Iterable[Path]) -> Iterator[ast.AST]:
    return (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))


def words(places: str) -> list[str]:
    """The key names and keywords that the code looks for."""
    constants = (node.value for node in _nodes(sources(places)) if isinstance(node, ast.Constant))
    found = (one.decode("latin-1") if isinstance(one, bytes) else one for one in constants)
    short = (one for one in found if isinstance(one, str) and not one.rstrip().endswith(".") and one.isascii())
    return sorted({word for one in short for word in ([one] if 0 < len(one) < 25 else re.findall(r"\w{3,24}", one))})


def _value(node: ast.AST | None) -> Any:
    """Near enough to what an expression gives: whatever is computed becomes a word."""
    match node:
        case ast.Constant(value=bytes() as data):
            return data.decode("latin-1")
        case ast.Constant(value=value) if value is not ...:
            return value
        case ast.Dict(keys=keys, values=values):
            return {str(_value(key)): _value(value) for key, value in zip(keys, values, strict=True) if key}
        case ast.List(elts=members) | ast.Tuple(elts=members):
            return list(map(_value, members))
        case ast.JoinedStr(values=parts):
            return "".join(str(_value(part)) for part in parts)
        case ast.Call(keywords=[_, *_] as keywords):
            return {one.arg: _value(one.value) for one in keywords if one.arg}
        case ast.Call(args=[only]):
            return _value(only)
    return "k8Xq2mVt7RbN4wLp9ZcY"


def texts(tests: str) -> Iterator[bytes]:
    for node in _nodes(_python_files(ROOT / "tests", tests)):
        if isinstance(node, ast.Constant | ast.JoinedStr) and isinstance(text := _value(node), str) and len(text) > 11:
            is_bytes = isinstance(getattr(node, "value", None), bytes)
            yield text.encode("latin-1" if is_bytes else "utf-8", "replace")


def objects(tests: str) -> Iterator[dict[str, Any]]:
    for node in _nodes(_python_files(ROOT / "tests", tests)):
        if isinstance(node, ast.Dict | ast.Call) and isinstance(value := _value(node), dict) and value:
            yield value


def zoo(*patterns: str) -> Iterator[Path]:
    return (file for pattern in patterns for file in sorted((ROOT / "zoo").rglob(pattern)) if file.is_file())


def encoded(trees: Iterable[object]) -> Iterator[bytes]:
    return (json.dumps(tree).encode() for tree in trees)
