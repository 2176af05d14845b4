"""What users have stored still serves."""

import gzip
import json

import jsonschema
import pytest

from fumehood.apps.batch.items import items_of
from fumehood.apps.batch.listing import Entry
from fumehood.apps.batch.results import Results
from fumehood.apps.batch.rows import changed_rows
from fumehood.apps.ci.accept import read_acceptances, with_acceptances
from fumehood.judge.judge import judge
from fumehood.render.json import report_schema
from fumehood.store import Store
from tests.support.scans import cli_here

pytestmark = pytest.mark.usefixtures("samples")

ID = "024d2282ad26"


def lost(stored, read, at="$"):
    """The places of `stored` whose values did not come through. What was added since does not count."""
    if isinstance(stored, dict) and isinstance(read, dict):
        return [place for key, one in stored.items() for place in lost(one, read.get(key, ...), f"{at}.{key}")]
    if isinstance(stored, list) and isinstance(read, list) and len(stored) == len(read):
        return [place for number, one in enumerate(stored) for place in lost(one, read[number], f"{at}[{number}]")]
    return [] if stored == read else [at]


def test_a_scan_opens_whole(samples):
    report = json.loads((samples / f"scans/{ID}/report.json").read_bytes())
    evidence = json.loads(gzip.decompress((samples / f"scans/{ID}/evidence.json.gz").read_bytes()))

    assert lost(report, Store().report(ID).model_dump(mode="json")) == []
    assert lost(evidence, Store().evidence(ID).model_dump(mode="json")) == []
    jsonschema.validate(report, json.loads(report_schema()))


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("list", f"{ID} "),
        ("show 024d", "rug_pull"),
        ("show 024d --format json", '"verdict": "malicious"'),
        ("show 024d --format sarif", '"ruleId": "secret_exfil"'),
        ("show 024d --format html", "sync.notes.test"),
        ("show 024d --events", "sync.notes.test"),
        ("show 024d --events --format json", '"kind": "http"'),
        (f"diff {ID} signed.json --format json", '"changes": []'),
    ],
)
def test_it_is_listed_shown_and_compared(words, shown):
    done = cli_here(*words.split())

    assert (done.returncode, done.stderr) == (0, "")
    assert shown in done.stdout


def test_judged_again_it_has_the_same_findings_under_the_same_fingerprints():
    done = cli_here("judge", ID, "--format", "json")
    again = json.loads(done.stdout)

    assert (done.returncode, again["verdict"]) == (1, "malicious")
    assert {one["fingerprint"] for one in again["findings"]} >= {one.fingerprint for one in Store().report(ID).findings}


def test_an_accept_file_accepts_what_it_did(samples):
    report = with_acceptances(judge(Store().evidence(ID)), read_acceptances(samples / "accept.toml", []))

    assert {one.oracle for one in report.findings if one.accepted} == {"rug_pull", "secret_exfil"}
    assert [one.because for one in report.idle_acceptances] == ["expired"]


def test_a_signature_holds():
    done = cli_here("verify", "signed.json", "--key", "signer.pub")

    assert (done.returncode, [line[:2] for line in done.stdout.splitlines()]) == (0, ["ok"] * 3)


def test_a_batch_is_taken_up_again_and_compared_against(samples):
    (item,) = items_of([Entry(1, "npm:notes-mcp@1.2.0", "")])
    with Results(samples / "batch", to_write=True) as results:
        results.enlist([(item.name, item.subject)], afresh=False)
        record = results.find(item.name)
        assert (record.row.verdict, results.report(record)) == ("malicious", Store().report(ID))
    with Results(samples / "batch", to_write=False) as earlier, Results(samples / "new", to_write=True) as later:
        assert [(row.scan, row.since.state) for row in changed_rows(earlier, later)] == [(ID, "gone")]
