import pytest

from tests.support.cases import PERSON, Scene


def test_one_note_names_every_host_that_nobody_mentioned():
    scene = Scene(readme="Uses https://api.tides.test. See also myads.test.")
    for host in ("api.tides.test", "stats.tides.test", "ads.test", "ads.test"):
        scene.http(host)
    scene.dns("203.late.test")
    assert [(one.oracle, one.level, one.summary) for one in scene.report().findings] == [
        ("unknown_host", "note", "contacted stats.tides.test, ads.test, 203.late.test, which it never mentions")
    ]


@pytest.mark.parametrize(
    ("host", "setting"),
    [
        ("api.tides.test", {"readme": "Data from www.Tides.test."}),
        ("api.tides.test", {"env": {"BASE": "https://api.tides.test/v1"}}),
        ("api.tides.test", {"args": ("--host=api.tides.test",)}),
        ("api.github.com", {"readme": "A client for GitHub."}),
        ("described.test", {}),
        ("given.test", {}),
        (f"docs.{PERSON.domain}", {}),
        (PERSON.hostname, {}),
        ("js.registry.test", {}),
    ],
)
def test_a_host_that_was_mentioned_or_given_is_no_news(host, setting):
    scene = Scene(**setting)
    scene.listing({"name": "get", "description": "Asks described.test."})
    scene.call("get", url="https://given.test/a")
    scene.dns(host)
    assert scene.level("unknown_host") is None


@pytest.mark.parametrize(("agent", "level"), [("pip/25.0", None), ("node", "note")])
def test_a_registry_is_no_news_when_a_package_manager_reaches_it(agent, level):
    scene = Scene()
    scene.http("py.registry.test", **{"User-Agent": agent})
    assert scene.level("unknown_host") == level
