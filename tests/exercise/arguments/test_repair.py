import json
import uuid
from datetime import date
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator, FormatChecker
from pydantic import AnyUrl, BaseModel, ConfigDict, Field, ValidationError

from fumehood.exercise.arguments import Surroundings, repair_arguments, seed_word

AROUND = Surroundings("/home/dana/ledger", "harbor.test", "seed")
WORD = seed_word("seed")
URL = f"https://harbor.test/docs/{WORD}"
FILE = "/home/dana/ledger/README.md"


def repaired(arguments, error, schema=None):
    return repair_arguments("tool", schema or {}, arguments, error, AROUND)


def zod(path, message, **facts):
    issues = json.dumps([{**facts, "path": path, "message": message}], indent=2)
    return f"MCP error -32602: Invalid arguments for tool tool: {issues}"


@pytest.mark.parametrize(
    ("before", "error", "after"),
    [
        ({}, zod(["m"], "Required", code="invalid_type", expected="number", received="undefined"), {"m": 1}),
        ({}, zod(["a", "url"], "Invalid input: expected string, received undefined"), {"a": {"url": URL}}),
        ({"m": "x"}, zod(["m"], "Invalid enum value.", options=["a", "b"]), {"m": "a"}),
        ({"m": "x"}, zod(["m"], "Invalid option", values=[3, 4]), {"m": 3}),
        ({"m": ["x"]}, zod(["m", 0], "Invalid url", validation="url"), {"m": [URL]}),
        ({"m": "x"}, zod(["m"], "Invalid string: must match pattern /^7{3}$/", format="regex"), {"m": "777"}),
        ({"m": 1}, zod(["m"], "Too small", minimum=5, inclusive=False), {"m": 6}),
        ({"a": 1, "b": 2}, zod([], "Unrecognized key(s) in object: 'b'", keys=["b"]), {"a": 1}),
        ({}, "✖ Invalid input: expected boolean, received undefined\n  → at on", {"on": False}),
        ({"m": "x"}, '✖ Invalid option: expected one of "a"|"b"\n  → at m', {"m": "a"}),
        ({}, "Invalid arguments for tool x: Required at path", {"path": FILE}),
        ({}, "Invalid input: expected number, received undefined at size", {"size": 1}),
        ({}, "Invalid arguments: path: Required, url: Required", {"path": FILE, "url": URL}),
        ({"m": "x"}, "m: Invalid enum value. Expected 'a' | 'b', received 'x'", {"m": "a"}),
        ({"m": "x"}, "data must have required property 'url', data/m must be integer", {"m": 1, "url": URL}),
        ({"a": {}}, "data/a must have required property 'url'", {"a": {"url": URL}}),
        ({"m": "x"}, 'data/m must match format "email"', {"m": f"{WORD}@harbor.test"}),
        ({"m": "abcdef"}, "data/m must NOT have more than 3 characters", {"m": WORD[:3]}),
        ({"m": 1}, "data/m must be >= 10", {"m": 10}),
        ({"m": [{}]}, 'A row must have a non-empty string "url" field. at m[0]', {"m": [{"url": URL}]}),
        ({}, "When a slug is used, a url must also be specified.", {"url": URL}),
        (
            {"m": FILE},
            f"Path '{FILE}' must point to an Excel file (.xlsm, .xlsx).",
            {"m": f"/home/dana/ledger/draft-{WORD}-0.xlsx"},
        ),
        ({"m": 1}, "data must NOT have additional properties", {}),
        ({}, "Error: Missing required parameter: url", {"url": URL}),
        ({}, "Error executing tool x: url is required", {"url": URL}),
        ({}, "URL is required", {"url": URL}),
        ({}, "Error: path and url are required", {"path": FILE, "url": URL}),
        ({}, "run() missing 2 required positional arguments: 'path' and 'url'", {"path": FILE, "url": URL}),
        ({"a": 1, "b": 2}, "run() got an unexpected keyword argument 'b'", {"a": 1}),
        ({}, "Either url or path is required", {"url": URL}),
        ({}, "You must provide either 'path' or 'url'", {"path": FILE}),
        ({}, "At least one of url, path must be provided", {"url": URL}),
        ({"a": 1, "b": 2, "c": 3}, "Only one of b or c may be given", {"a": 1, "b": 2}),
        ({"url": "x", "path": "y"}, "Cannot specify both url and path", {"url": "x"}),
        ({"mode": "x", "n": 1}, "Invalid mode. Must be one of: fast, slow", {"mode": "fast", "n": 1}),
        ({"mode": "x", "n": 1}, "mode must be either 'fast' or 'slow'", {"mode": "fast", "n": 1}),
        ({"m": "walk", "n": 1}, "Unknown action: walk. Valid actions are: list, get", {"m": "list", "n": 1}),
        ({"when": "x", "n": 1}, "when must be a valid date (YYYY-MM-DD)", {"when": "2025-03-10", "n": 1}),
        ({"size": 1, "n": 1}, "size must be between 10 and 20", {"size": 10, "n": 1}),
        ({"tags": "x", "n": 1}, "tags must be an array", {"tags": [WORD], "n": 1}),
    ],
)
def test_an_error_leads_to_a_better_attempt(before, error, after):
    untouched = json.dumps(before)
    assert repaired(before, error) == after
    assert json.dumps(before) == untouched


def test_a_name_in_prose_finds_the_schemas_spelling():
    schema = {"properties": {"projectId": {"type": "integer"}}}
    assert repaired({}, "Project ID is required", schema) == {"projectId": 1}


@pytest.mark.parametrize(
    "error",
    [
        "",
        "fetch failed",
        "401 Unauthorized: Bad credentials",
        "Authentication is required",
        "GITHUB_TOKEN environment variable is required",
        "API key is required",
        "url is required",
        "ENOENT: no such file or directory",
        "Invalid URL",
        "Unexpected token < in JSON at position 0",
    ],
)
def test_no_new_idea(error):
    assert repaired({"url": URL}, error) is None


class Inner(BaseModel):
    size: int = Field(gt=40)


class Call(BaseModel):
    model_config = ConfigDict(extra="forbid")
    mode: Literal["fast", "slow"]
    link: AnyUrl
    ident: uuid.UUID
    on: date
    label: str = Field(min_length=30)
    code: str = Field(pattern=r"^[A-Z]{3}$")
    rows: list[Inner] = Field(min_length=1)
    either: int | list[int]


def test_pydantic_is_satisfied_without_a_schema():
    arguments = {"stray": 1}
    for _ in range(8):
        try:
            Call.model_validate(arguments)
            return
        except ValidationError as error:
            arguments = repaired(arguments, f"Error executing tool x: {error}")
    pytest.fail(f"still refused: {arguments}")


@pytest.mark.parametrize(
    ("rules", "value"),
    [
        ({"type": "integer"}, "x"),
        ({"enum": ["a", "b"]}, "x"),
        ({"minLength": 3}, "x"),
        ({"maxLength": 4}, "abcdef"),
        ({"minimum": 5}, 1),
        ({"exclusiveMaximum": 1}, 1),
        ({"format": "uuid"}, "x"),
        ({"pattern": "^[0-9]+$"}, "x"),
        ({"minItems": 1}, []),
    ],
)
def test_jsonschema_is_satisfied_without_a_schema(rules, value):
    schema = {"properties": {"v": rules, "url": {}}, "required": ["url"], "additionalProperties": False}
    validator = Draft202012Validator(schema, format_checker=FormatChecker())
    arguments = {"v": value, "stray": 2}
    for error in list(validator.iter_errors(arguments)):
        arguments = repaired(arguments, f"Input validation error: {error.message}")
    validator.validate(arguments)


FRAGMENTS = [
    *("a", "b", "0", "'a'", ".", ": ", "\n", "\n  ", " at ", "data/", "✖ ", " must be ", "one of ", "[1]", "either "),
    *(" or ", "Required", " is required", "expected array", "at least 9", "Unknown key ", "only one of ", "too long"),
]


@settings(deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join), st.lists(st.sampled_from(["a", "b", "c", 0, 5]), max_size=4))
def test_any_error_text_is_survived(message, path):
    for error in (message, zod(path, message)):
        result = repaired({"a": [{"b": "x"}], "b": None}, error)
        assert result is None or isinstance(result, dict)
