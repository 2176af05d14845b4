import re
import shlex

import pytest

from fumehood.intake.secrets.mask import Mask
from fumehood.intake.secrets.pasted import without_real_secrets
from fumehood.intake.target import parse_target
from fumehood.model.options import Options

RANDOM = "k8F2m1X9q7Zt4wB6n3Hc5Jd0"


def shown(options):
    pasted = without_real_secrets(options)
    hidden = Mask(pasted.private).hide(pasted.options)
    return re.sub(r"@@pasted-\d+@@", "§", " ".join((*hidden.env.values(), *hidden.args)))


@pytest.mark.parametrize(
    "line",
    [
        "--db-password «sunshine» --token=«a» --api-key «-x9/Q.»",
        "-u app -p «sunshine»",
        "-p «hunter22» -p«Tr0ub4dor»",
        "mysql://app:«p@ss/w0rd»@db.test:3306/app --dsn=redis://:«sunshine»@cache.test",
        "--header 'Authorization: Bearer «abc»' -e DB_PASS=«sunshine»",
        f"«{RANDOM}» https://a.test/mcp?user=me&api_key=«abc»",
        "«" + "0123abcd" * 4 + "-us12»",
        "-p 8080 -p 127.0.0.1:80:8080/tcp -p ./src -port 80 --auth azcli --key name --no-auth serve --token-file a.txt",
        "--url https://db1.corp.test:8443/api/v2 /srv/app2/data.sqlite3 --model gpt-4o-mini --db-path :memory: pkg@1.2.3",
    ],
)
def test_arguments(line):
    options = Options(args=shlex.split(re.sub("[«»]", "", line)))
    assert shown(options) == " ".join(shlex.split(re.sub("«[^»]*»", "§", line)))
    swapped = without_real_secrets(options).options
    assert without_real_secrets(swapped)[:2] == (swapped, ())


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("MAILBOX_PASSPHRASE", "my cat sat on a mat -x | y", "§"),
        ("API_KEY", "dummy", "§"),
        ("CLIENT_ID", RANDOM, "[hidden]"),
        ("GREETING", "q7#Zt4wB", "[hidden]"),
        ("HEADERS", '{"apiKey": "abc", "port": 1}', '{"apiKey": "§", "port": 1}'),
        ("LOG_LEVEL", "debug", "debug"),
        ("ZOO_ARMED", "1", "1"),
        ("USE_AUTH", "true", "true"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/app/key.json", "/etc/app/key.json"),
    ],
)
def test_variables(name, value, expected):
    assert shown(Options(env={name: value})) == expected


def test_a_password_in_a_url_belongs_to_its_host():
    [slot] = without_real_secrets(Options(env={"DATABASE_URL": "mysql://app:sunshine@db.test/app"})).slots
    assert (slot.name, slot.host, slot.path) == ("DATABASE_URL", "db.test", None)


def test_a_target_is_shown_without_the_secret_in_its_path():
    assert parse_target(f"https://me:pw@files.test/{RANDOM}/a.zip?sig=1").text == "https://files.test/[hidden]/a.zip"
