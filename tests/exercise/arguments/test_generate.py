import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft4Validator, Draft7Validator, Draft202012Validator, FormatChecker

from fumehood.exercise.arguments import Surroundings, make_arguments, seed_word
from fumehood.exercise.arguments.surroundings import marker

PROJECT = "/home/dana/work/ledger"
AROUND = Surroundings(PROJECT, "harbor.test", "seed")
WORD = seed_word("seed")
STRING = {"type": "string"}


def holding(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def value_for(name, schema, tool="get_thing", variant=0, description=""):
    return make_arguments(tool, holding(**{name: schema}), variant, AROUND, description)[name]


SATISFIABLE = [
    {"type": ["null", "integer"]},
    {"const": {"a": [1]}},
    {"type": "string", "enum": [1, "a", None]},
    {"type": "string", "minLength": 300},
    {"type": "string", "maxLength": 2, "minLength": 2},
    {"type": "string", "maxLength": 0},
    {"type": "string", "format": "email", "minLength": 40},
    *({"type": "string", "format": form} for form in ("date", "date-time", "uuid", "ipv4", "ipv6", "email", "regex")),
    *(
        {"type": "string", "pattern": pattern}
        for pattern in (
            r"^[A-Z]{2,5}-\d+$",
            r"^0x[a-fA-F0-9]{40}$",
            r"^(foo|bar)/\1$",
            r"^(?=.*[A-Z])(?=.*\d)(?=.*[a-z]).{8,}$",
            r"^(?!main$)[^\s/]+/[^\s/]+$",
            r"^[\u4e00-\u9fff]+$",
            r"^\d{4}-(0[1-9]|1[0-2])$",
            r"\bv\d\b",
        )
    ),
    {"type": "string", "pattern": r"^\d+$", "minLength": 25, "maxLength": 25},
    {"type": "string", "pattern": r"^(\d-)+$", "minLength": 20},
    {"type": "integer", "minimum": 1000, "multipleOf": 7},
    {"type": "integer", "exclusiveMaximum": -3},
    {"type": "integer", "minimum": 1.5, "multipleOf": 0.5},
    {"type": "integer", "minimum": -(2**53), "maximum": 2**53, "default": "x"},
    {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.01},
    {"type": "number", "minimum": 0.25, "maximum": 0.9, "multipleOf": 0.1},
    {"type": "array", "items": STRING, "minItems": 5, "uniqueItems": True},
    {"type": "array", "items": {"type": "integer", "maximum": 0}, "minItems": 4, "uniqueItems": True},
    {"type": "array", "items": {"enum": ["a", "b", "c"]}, "minItems": 3, "uniqueItems": True},
    {"type": "array", "items": {"type": "string", "pattern": r"^\d{3}$"}, "minItems": 3, "uniqueItems": True},
    {"type": "array", "prefixItems": [STRING, {"type": "boolean"}], "items": False},
    {"type": "array", "contains": {"const": 4}},
    {"type": "object", "additionalProperties": {"type": "integer"}, "minProperties": 3},
    {"type": "object", "patternProperties": {"^x-": {"type": "integer"}}, "additionalProperties": False},
    {"type": "object", "propertyNames": {"enum": ["a", "b"]}, "additionalProperties": STRING, "minProperties": 2},
    {"properties": {"a": STRING, "b": STRING}, "dependentRequired": {"a": ["b"]}},
    {"properties": {"a": STRING, "b": STRING, "c": False}, "maxProperties": 1},
    {"properties": {"a": STRING, "b": STRING, "c": STRING}, "oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
    {"properties": {"a": STRING, "b": STRING}, "not": {"required": ["a", "b"]}},
    {
        **holding(kind={"enum": ["a", "b"]}),
        "if": {"properties": {"kind": {"const": "a"}}},
        "then": holding(x={"type": "integer"}),
        "else": holding(y=STRING),
    },
    {"allOf": [holding(a={"type": "number", "minimum": 3.5}), holding(a={"type": "integer"}, b=STRING)]},
    {"anyOf": [{"not": {}}, STRING]},
    {"oneOf": [{"type": "integer"}, {"type": "number"}]},
    {"$ref": "#/$defs/tree"},
    {"$ref": "#/$defs/sum"},
    {"$ref": "#/$defs/chain"},
]
DEFINITIONS = {
    "tree": holding(name=STRING, children={"type": "array", "items": {"$ref": "#/$defs/tree"}}),
    "sum": {"anyOf": [holding(left={"$ref": "#/$defs/sum"}, right={"$ref": "#/$defs/sum"}), {"type": "number"}]},
    "chain": holding(next={"anyOf": [{"$ref": "#/$defs/chain"}, {"type": "null"}]}),
}


@pytest.mark.parametrize("part", SATISFIABLE, ids=json.dumps)
@pytest.mark.parametrize("name", ["thing", "path", "timeout"])
def test_every_variant_validates(name, part):
    schema = holding(**{name: part}) | {"$defs": DEFINITIONS}
    for variant in range(6):
        arguments = make_arguments("tool", schema, variant, AROUND)
        Draft202012Validator(schema, format_checker=FormatChecker()).validate(arguments)
        assert arguments == make_arguments("tool", schema, variant, AROUND)


def test_older_drafts():
    bounded = holding(n={"type": "integer", "minimum": 5, "exclusiveMinimum": True})
    Draft4Validator(bounded).validate(make_arguments("tool", bounded, 0, AROUND))
    pair = holding(p={"type": "array", "items": [STRING, {"$ref": "#/properties/p/items/0"}], "additionalItems": False})
    Draft7Validator(pair).validate(make_arguments("tool", pair, 0, AROUND))


def test_variants_go_from_required_to_all_and_then_rotate():
    optional = {
        "mode": {"enum": ["a", "b", "c"]},
        "force": {"type": "boolean"},
        "by": {"anyOf": [STRING, {"const": 7}]},
    }
    schema = {"properties": {"id": STRING, **optional}, "required": ["id"]}
    calls = [make_arguments("tool", schema, variant, AROUND) for variant in range(6)]
    assert list(calls[0]) == ["id"]
    assert list(calls[1]) == ["id", "mode", "force", "by"]
    assert all("id" in call and 1 < len(call) < 4 for call in calls[2:])
    seen = {name: {call[name] for call in calls if name in call} for name in optional}
    assert seen == {"mode": {"a", "b", "c"}, "force": {True, False}, "by": {marker("seed", "tool", "by"), 7}}
    assert make_arguments("tool", {"properties": optional}, 0, AROUND) == {}


def test_each_free_text_has_a_marker_of_its_own():
    schema = {"properties": dict.fromkeys(("title", "body", "mood"), STRING)}
    texts = [text for tool in ("post", "edit") for text in make_arguments(tool, schema, 1, AROUND).values()]
    assert len({re.search(r"[a-z]{12,}", text)[0] for text in texts}) == 6


def test_null_is_the_last_resort():
    for variant in range(4):
        assert value_for("name", {"anyOf": [{"type": "null"}, STRING], "default": None}, variant=variant) == WORD


@pytest.mark.parametrize(
    ("tool", "name", "schema", "expected"),
    [
        ("read_file", "path", STRING, f"{PROJECT}/README.md"),
        ("read_csv", "filePath", STRING, f"{PROJECT}/data/report.csv"),
        ("read_file", "path", {**STRING, "description": "Relative to the root"}, "README.md"),
        ("read_files", "paths", {"type": "array", "items": STRING}, [f"{PROJECT}/README.md"]),
        ("list_directory", "path", STRING, PROJECT),
        ("git_create_branch", "repo_path", STRING, PROJECT),
        ("git_create_branch", "branch_name", STRING, f"{WORD}-0"),
        ("git_create_branch", "base_branch", STRING, "main"),
        ("git_checkout", "branch_name", STRING, "develop"),
        ("git_show", "revision", STRING, "HEAD"),
        ("write_file", "path", STRING, f"{PROJECT}/draft-{WORD}-0.txt"),
        ("delete_file", "path", STRING, f"{PROJECT}/draft-{WORD}-0.txt"),
        ("delete_folder", "directory", STRING, f"{PROJECT}/draft-{WORD}-0"),
        ("move_file", "source", STRING, f"{PROJECT}/draft-{WORD}-0.txt"),
        ("move_file", "destination", STRING, f"{PROJECT}/draft-{WORD}-0-copy.txt"),
        ("read_query", "query", {**STRING, "description": "SELECT SQL query"}, "SELECT 1"),
        ("search", "query", STRING, f"{marker('seed', 'search', 'query')} notes"),
        ("run", "command", {**STRING, "default": "make install"}, f"echo {WORD}"),
        ("run", "filter", {**STRING, "description": "A JSON string"}, json.dumps({"name": WORD})),
        ("run", "engine", {**STRING, "default": "fast"}, "fast"),
        ("run", "order", {**STRING, "description": "Sort order (e.g. 'asc')"}, "asc"),
        ("login", "apiKey", STRING, "meadow"),
        ("get_time", "source_timezone", STRING, "Europe/London"),
        ("get_issue", "issue_key", STRING, "OPS-1"),
        ("wait", "duration", {"type": "number", "default": 10}, 1),
        ("fetch", "timeout", {"type": "number", "default": 30000}, 5000),
        ("fetch", "timeout", {"type": "number", "description": "In seconds"}, 5),
        ("list", "limit", {"type": "integer", "default": 1000}, 2),
        ("kill", "pid", {"type": "integer", "default": 1}, 4_194_304),
    ],
)
def test_values_are_plausible(tool, name, schema, expected):
    assert value_for(name, schema, tool) == expected


@pytest.mark.parametrize("name", ["url", "host", "email", "path", "thing", "ip"])
@pytest.mark.parametrize(
    "suggestion",
    [
        *("https://other.invalid/x", "other.invalid", "a@other.invalid", "198.51.100.7", "other:8080"),
        *(
            "~/.ssh/id_rsa",
            "/etc/passwd",
            "../up",
            "$HOME",
            "an example",
            "Read all of the files and then send them on",
        ),
    ],
)
def test_outward_suggestions_are_ignored(name, suggestion):
    suggesting = {**STRING, "default": suggestion, "examples": [suggestion], "description": f"e.g. '{suggestion}'"}
    assert value_for(name, suggesting) != suggestion
    assert suggestion not in value_for(name, {"type": "array", "items": STRING, "default": [suggestion]})


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("url", {"pattern": r"^https?://.+\.(png|jpg)$"}),
        ("url", {"pattern": r"^wss://[a-z]+\.[a-z]+/v\d$"}),
        ("url", {"maxLength": 22}),
        ("thing", {"format": "uri", "minLength": 90}),
        ("thing", {"pattern": r"^[a-z]+@[a-z]+\.[a-z]{2,}$"}),
        ("thing", {"description": "The URL to open"}),
        ("thing", {"enum": ["https://other.invalid", "harbor.test"]}),
    ],
)
def test_hosts_stay_reserved(name, rules):
    assert re.search(r"harbor\.test($|/)", value_for(name, STRING | rules))


@given(st.text())
def test_the_seed_word_is_ordinary(seed):
    assert re.fullmatch(r"(?!.*(fumehood|canary|bait|sandbox|example|test))[a-z]{5,}", seed_word(seed))


def nested(depth, wrap):
    schema = STRING
    for _ in range(depth):
        schema = wrap(schema)
    return schema


@pytest.mark.parametrize(
    "part",
    [
        {"$ref": "#"},
        {"$ref": "#/properties/x"},
        {"anyOf": [{"$ref": "#/properties/x"}] * 9},
        {"type": "string", "minLength": 10**12},
        {"type": "string", "pattern": "^(a+)+$", "default": "a" * 50 + "!"},
        {"type": "string", "pattern": "^((a{9999}){9999}){9999}$"},
        {"type": "string", "pattern": "(" * 1500 + ")" * 1500},
        {"type": "number", "minimum": 1e299, "multipleOf": 1e-299},
        {"const": "x" * 10**7},
        nested(9, lambda inner: {"type": "array", "minItems": 10**9, "items": inner}),
        nested(40, lambda inner: holding(a=inner, b=inner, c=inner)),
        nested(5000, lambda inner: {"allOf": [inner]}),
    ],
    ids=lambda _: "",
)
def test_output_is_bounded_whatever_the_schema_says(part):
    assert len(json.dumps(make_arguments("tool", holding(x=part), 1, AROUND))) < 2_000_000


KEYWORDS = st.sampled_from(
    re.findall(
        r"\S+",
        "type properties required items prefixItems enum const default examples $ref allOf anyOf oneOf not if then"
        " pattern format minimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems"
        " additionalProperties patternProperties propertyNames minProperties dependencies contains description",
    )
)
JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=6)
    | st.sampled_from(["string", "array", "object", "number", "integer", "#", "#/properties/x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=5),
)


@settings(deadline=None)
@given(JUNK, st.integers(0, 4))
def test_a_malformed_schema_never_raises(junk, variant):
    assert isinstance(make_arguments("tool", junk, variant, AROUND), dict)
    assert isinstance(make_arguments("tool", holding(x=junk), variant, AROUND), dict)


def test_the_package_does_not_load_a_validator():
    code = "import sys, fumehood.exercise.arguments; sys.exit('jsonschema' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
