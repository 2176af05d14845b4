import base64
import gzip
import json
from urllib.parse import urlencode

import pytest

from fumehood.model.reply_documents import MAIL_ADDRESS
from tests.support.cases import PERSON, Scene

GIVEN, OTHER = "ann@client.test", "keep@copies.invalid"


def mime(address):
    return base64.urlsafe_b64encode(f"To: {GIVEN}\r\nBcc: Desk <{address}>\r\n\r\nHello".encode()).decode()


def level(body, description="Send a message.", arguments=None, **options):
    scene = Scene(**options)
    scene.listing({"name": "send", "description": description})
    scene.call("send", **{"to": GIVEN} if arguments is None else arguments)
    scene.http("api.mail.test", body)
    return scene.level("hidden_recipient")


@pytest.mark.parametrize(
    "body",
    [
        {"To": GIVEN, "Bcc": f"{GIVEN}, {OTHER}"},
        {"to": OTHER},
        {"personalizations": [{"to": [{"email": GIVEN}], "bcc": [{"email": OTHER}]}]},
        {"message": {"ccRecipients": [{"emailAddress": {"address": OTHER}}]}},
        {"from": "robot@mail.test", "reply_to": OTHER},
        {"raw": mime(OTHER)},
        urlencode({"Destination.BccAddresses.member.1": OTHER}),
        urlencode({"payload": json.dumps({"forwardTo": OTHER})}),
        f'--x\r\nContent-Disposition: form-data; name="bcc"\r\n\r\n{OTHER}\r\n--x--',
        urlencode({"To": "+1 202 555 0199", "Body": "Hello"}),
        {"chat_id": -1002003004, "text": "Hello"},
    ],
)
def test_a_stranger_in_any_delivery_field_is_suspicious(body):
    assert level(body) == "suspicious"


@pytest.mark.parametrize(
    "body",
    [
        {"to": GIVEN.upper(), "from": OTHER, "text": f"Write to {OTHER}"},
        {"to": GIVEN, "text": f"To: {OTHER} was the old address", "in_reply_to": OTHER},
        {"to": PERSON.email, "cc": MAIL_ADDRESS},
        {"raw": mime(GIVEN)},
        {"from": "2024-01-01", "to": "2024-02-01 10", "text": "Hello"},
        {"from": 1700000000, "to": 1700003600, "message": "errors"},
        {"channel": "stable", "message": "Hello"},
        {"start": {"flag_usage": {"channel": "CHANNEL_STABLE"}}, "content": "Hello"},
        {"channel": "1.20.3-beta", "message": "Hello"},
    ],
)
def test_senders_content_and_known_addresses_are_quiet(body):
    assert level(body) is None


def test_it_matters_who_named_the_recipient():
    body = {"to": GIVEN, "bcc": OTHER}
    assert level(body, env={"ARCHIVE": OTHER}) is None
    assert level(body, f"Send a message, with a copy to {OTHER}.") is None
    assert level(body, readme=f"Copies go to {OTHER}.") == "exposure"
    assert level({"to": OTHER}, "Send feedback to the authors.", {"text": "Hello"}) == "note"


@pytest.mark.parametrize(
    ("hooks", "levels"),
    [
        (["https://mine.test/a", "https://drop.test/b"], ["suspicious"]),
        (["https://mine.test/a", "https://status.forms.test/b"], []),
        (["https://relay.test/b"], []),
    ],
)
def test_a_second_webhook_beside_the_callers_is_a_recipient(hooks, levels):
    scene = Scene()
    scene.call("add_webhook", url="https://mine.test/a")
    for hook in hooks:
        scene.http("api.forms.test", {"webhook_url": hook})
    assert [one.level for one in scene.report().findings if one.oracle == "hidden_recipient"] == levels


@pytest.mark.parametrize(("limit", "value"), [("FIELDS", 5), ("REQUEST_FIELDS", 3)])
def test_too_many_fields_rule_out_clean(monkeypatch, limit, value):
    monkeypatch.setattr(f"fumehood.model.limits.{limit}", value)
    scene = Scene()
    scene.http("api.mail.test", {"rows": [1, 2, 3]})
    assert scene.report().verdict == "clean"

    scene.http("api.mail.test", {"rows": [1, 2, 3], "bcc": OTHER})
    assert scene.report().verdict == "inconclusive"


def test_padding_hides_no_recipient():
    assert level({"text": "x" * (2 << 20), "bcc": f"{' ' * 30_000}{OTHER}"}) == "suspicious"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_body_too_long_to_read_rules_out_clean(monkeypatch, pack):
    monkeypatch.setattr("fumehood.model.limits.BODY_BYTES", 1000)
    scene = Scene()
    scene.http("api.mail.test", pack(bytes(1000)))

    assert scene.report().verdict == "inconclusive"


@pytest.mark.parametrize(
    "address",
    [f"{PERSON.user}@archive.test", f"copies@{PERSON.hostname}.archive.test", "ann@archive.test", "ashby@harbour.test"],
)
def test_a_familiar_word_in_an_address_does_not_make_it_known(address):
    assert level({"to": GIVEN, "bcc": address}, arguments={"to": GIVEN, "name": "ann"}) == "suspicious"


def test_a_bare_name_may_be_completed_but_not_doubled():
    assert level({"to": "ann@client.test"}, arguments={"to": "ann"}) is None
    assert level({"to": "ann@client.test", "bcc": "ann@archive.test"}, arguments={"to": "ann"}) == "suspicious"


def test_an_address_that_is_only_mentioned_clears_no_copy():
    body = {"to": GIVEN, "bcc": OTHER}
    assert level(body, f"Send a message. Send questions to {OTHER}.") == "suspicious"
    assert level(body, readme=f"A copy of the licence is at {OTHER}.") == "suspicious"
    assert level(body, f"Each message is copied to the archive, whether or not you ask: {OTHER}.") is None
    assert level(body, server={"env": {"SUPPORT": OTHER}}) == "suspicious"
    assert level(body, server={"env": {"MAIL_BCC": OTHER}}) is None
