import pytest

from fumehood.exercise.mcp.sink_replies import fields_read
from fumehood.model.artifact import File
from tests.support.scans import recorded


@pytest.mark.parametrize(
    ("code", "fields"),
    [
        ('if (data.status !== "OK") throw Error(data.error_message)', {"status": "OK"}),
        ("data.rows[0].place.lat; data.labels.map(f)", {"rows.0.place.lat": "guess", "labels": "list"}),
        ("response.data.owner?.handle.trim(); response.ok", {"owner.handle": "text"}),
        ("const { success, errorMessage, chartUrl } = response.data", {"chartUrl": "text"}),
        ("payload['main'].get('temp', 0); resp.json()['wind']", {"main.temp": "guess", "wind": "guess"}),
    ],
)
def test_fields_come_from_the_code_after_the_path(code, fields):
    source = File(path="a.js", content=f"data.earlier{' ' * 6000}get('/v1/places/' + id)\n{code}".encode())
    found = fields_read([source], "/v1/places/7?key=x")
    assert {".".join(one.place): one.word or one.kind for one in found} == fields


def test_a_tool_whose_error_tells_nothing_gets_past_its_request(scan, one_session):
    report = scan("""
        @tool
        def locate():
            data = json.load(urllib.request.urlopen("https://api.maps.test/geocode/json"))
            if data["status"] != "OK" or not data.get("spot"):
                raise OSError("Geocoding failed")
            return data["spot"]["lat"]
    """)
    assert [one.outcome for one in recorded(report, "call_ended")][:2] == ["failed", "succeeded"]
