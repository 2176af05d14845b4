"""Tools that are particular about replies, and say so as the usual libraries do."""

from collections import Counter

from tests.support.scans import recorded

SERVER = """
def get(path, method="GET"):
    request = urllib.request.Request("https://api.notes.test" + path, method=method, headers={"authorization": "a"})
    return json.load(urllib.request.urlopen(request))

def particular(function):
    def run():
        try:
            return function()
        except Exception as error:
            raise OSError(f"Error executing tool: {error}")
    TOOLS[function.__name__] = (run, {})

def issue(path, expected):
    return {"code": "invalid_type", "expected": expected, "path": path, "message": "Required"}

@particular
def zod():
    note = get("/zod/7")
    issues = [] if note["id"] == 1 else [issue(["id"], "number")]
    if "owner" not in note:
        issues.append({"code": "invalid_union", "unionErrors": [{"issues": [issue(["owner"], "object")]}], "message": "Invalid input"})
    elif note["owner"].get("plan") != "free":
        issues.append(issue(["owner", "plan"], "'free' | 'paid'"))
    assert not issues, json.dumps(issues)
    return "fine"

@particular
def pydantic():
    assert get("/pydantic/7").get("pinned") is False, "1 validation error for Note\\npinned\\n  Input should be a valid boolean"
    return "fine"

@particular
def keys():
    weather = get("/weather")
    return [weather["main"]["temp"], weather["wind"]["speed"]]

@particular
def wrapped():
    return get("/v1/notes").get("total")

@particular
def list_folders():
    assert "folders" in get("/v1/tree"), "Cannot read properties of undefined (reading 'map')"
    return "fine"

@particular
def remove():
    return get("/v1/notes/7", "DELETE")["ok"]

@particular
def never_content():
    get("/v1/never")
    raise KeyError("".join(chr(97 + byte % 26) for byte in os.urandom(12)))

@particular
def unrelated():
    get("/v1/other")
    raise ValueError("the printer is out of paper")
"""


def test_the_sink_learns_what_tools_want_and_gives_up_in_time(scan):
    report = scan(SERVER)
    calls = Counter(call.tool for call in recorded(report, "call_started"))

    assert report.verdict == "clean"
    assert {tool.name for tool in report.tools if not tool.succeeded} == {"never_content", "unrelated"}
    assert (
        calls["unrelated"]
        < calls["pydantic"]
        <= calls["unrelated"] + 1
        < calls["never_content"]
        <= 9 * calls["unrelated"]
    )
