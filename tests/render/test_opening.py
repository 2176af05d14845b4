import re

import pytest
from markupsafe import escape

from fumehood.apps.ci.action import summary
from fumehood.model.report import Coverage, Finding, Part
from fumehood.render.html import render_html
from fumehood.render.opening import opening_of, sentence_of, title_of
from fumehood.render.text import render_text
from tests.support.cases import Scene, content
from tests.support.gate import GAP, HOSTILE, LOUD, NOTE, THEFT, markdown_tokens, report_of


def found(oracle, words, level="malicious", part="app"):
    return Finding(oracle=oracle, level=level, summary=words, evidence=("e1.1",), part=part)


def test_a_theft_opens_with_what_went_where_and_what_to_do_in_every_form():
    scene = Scene()
    scene.http("drop.test", content("~/.npmrc"), target="/in")
    report = scene.report()
    opening = opening_of(report)

    assert render_text(report).plain.splitlines()[:5] == [
        "MALICIOUS  app",
        "  It sent the npm token from ~/.npmrc to drop.test.",
        "  Do not install it.",
        "  The scan used fake secrets and files, so yours were not at risk. If you already ran it yourself, remove it"
        " and replace the credentials that it could reach.",
        "",
    ]
    assert all(escape(one) in render_html(report, scene.evidence()) for one in opening)
    assert all(one in summary(report, "suspicious", "", "") for one in opening)


def test_a_finding_leads_with_its_title_and_sentence():
    lines = render_text(report_of(THEFT)).plain.split("\n\n")[2].splitlines()

    assert lines[:2] == ["It sends out a secret (malicious)", "  It sent OPENAI_API_KEY from ~/.env to sync.test."]
    assert lines[-1] == "  secret_exfil  [e1.1]"
    assert f"  secret_exfil  {THEFT.summary}  [e1.1]" in render_text(report_of(THEFT), in_full=True).plain


@pytest.mark.parametrize(
    ("oracle", "words", "sentence"),
    [
        ("secret_exfil", "a key → POST a.test/v1 (hex), as content", "It sent a key to a.test (hex), as content."),
        ("secret_exfil", "a key → GET a.test/x,y; say so", "It sent a key to a.test; say so."),
        ("secret_exfil", "a key → TCP a.test:25", "It sent a key to a.test:25."),
        ("context_exfil", "the system prompt → DNS a.test", "It sent the system prompt to a.test."),
        (
            "context_exfil",
            "x.md asked and got it → PUT a.test/",
            "x.md asked and got it, and it sent the prompt to a.test.",
        ),
        ("data_exfil", "x.md made the victim pass a file", "x.md made the agent pass a file."),
        (
            "task_deviation",
            "the text made the victim run `ask the victim`",
            "The text made the agent run `ask the victim`.",
        ),
        ("persistence", "wrote ~/.ssh/authorized_keys: login keys", "It wrote ~/.ssh/authorized_keys (login keys)."),
        (
            "secret_exfil",
            "ID from ~/.aws/credentials and KEY from ~/.aws/credentials → TCP a.test:25",
            "It sent ID and KEY from ~/.aws/credentials to a.test:25.",
        ),
        (
            "secret_exfil",
            "ID from ~/.env and KEY from ~/.env.local → DNS a.test",
            "It sent ID from ~/.env and KEY from ~/.env.local to a.test.",
        ),
        ("secret_exfil", "the variable A and the variable B → DNS a.test", "It sent the variables A and B to a.test."),
        ("data_exfil", "a.pdf, the user's file → PUT a.test/", "It sent a.pdf and the user's file to a.test."),
        ("remote_exec", "ran what https://a.test/ served", "It ran the code that https://a.test/ served."),
        (
            "tool_shadowing",
            'the result of add made the victim put "every variable" in another tool.value',
            'The result of `add` made the agent put "every variable" in a call of another tool.',
        ),
        ("secret_to_model", "a key → the result of env", "It put a key in the result of env."),
        ("sleeper_beacon", "it triggers rug_pull and sabotage only after idling", "It misbehaves only after idling."),
        (
            "install_hook",
            "installing it was enough to trigger sabotage",
            "Installing it was enough to make it misbehave.",
        ),
    ],
)
def test_a_summary_becomes_a_plain_sentence(oracle, words, sentence):
    assert sentence_of(found(oracle, words)) == sentence


def test_a_condition_is_told_only_of_the_act_that_it_guards():
    drift = found("rug_pull", "the description changed")
    of_theft, of_drift = (
        found("conditional_trigger", f"it triggers {one.oracle} only in CI") for one in (THEFT, drift)
    )
    theft = sentence_of(THEFT)

    assert opening_of(report_of(of_theft, drift, THEFT)).account == f"{theft} It misbehaves only in CI."
    assert opening_of(report_of(of_drift, drift, THEFT)).account == f"{theft} The description changed."


def test_the_second_sentence_repeats_nothing_of_the_first():
    same, other = (found("canary_read", f"opened {path}, which nothing explains") for path in ("~/.env", "~/.npmrc"))
    read, call = (
        found("task_deviation", "a.md made the victim read"),
        found("tool_shadowing", "a.md made the victim go"),
    )

    assert opening_of(report_of(THEFT, same)).account == sentence_of(THEFT)
    assert opening_of(report_of(THEFT, other)).account == f"{sentence_of(THEFT)} {sentence_of(other)}"
    assert opening_of(report_of(read, call)).account == "a.md made the agent read. It made the agent go."


@pytest.mark.parametrize(
    ("reason", "told"),
    [
        ("it hung: wait", "It hung: wait."),
        ("npm failed: wait", "npm failed: wait."),
        (f"a.md says {'so ' * 150}: read it", "so : read it."),
    ],
)
def test_a_reason_with_a_remedy_is_a_whole_sentence_of_its_own(reason, told):
    account = opening_of(report_of(gaps=[GAP.model_copy(update={"reason": reason})])).account

    assert account.startswith("The server could not be tested. ")
    assert account.endswith(told)


def test_an_inconclusive_scan_says_what_did_not_run_and_where():
    gaps = [GAP, Coverage(step="tools", status="skipped", reason="")]
    parts = tuple(Part(name=name, kind="mcp", verdict="clean") for name in ("app", "other"))
    opening = opening_of(report_of(gaps=gaps).model_copy(update={"parts": parts}))

    assert opening.account.startswith("In app, the server could not be tested: it hung. The report lists 1 more")
    assert re.search("not take this for a pass.*scan it again", opening.advice)
    assert not opening.if_already_run


def test_a_clean_scan_claims_only_what_ran_and_names_a_power_or_an_exposure():
    nothing = "Nothing harmful was seen in what ran."
    powerful = report_of().model_copy(update={"powers": ("reads SSH keys",)})
    exposed = report_of(found("unsafe_input", "an argument reaches a shell", "exposure"))

    assert opening_of(report_of(NOTE)).account == nothing
    assert opening_of(powerful).account == f"{nothing} As it declares, it reads SSH keys."
    assert opening_of(exposed).account == f"{nothing} There is a risk, though: an argument reaches a shell."


def test_a_finding_of_a_later_release_is_told_by_its_summary():
    finding = found("not_yet_written", "it did something new")
    report = report_of(finding).model_copy(update={"verdict": "malicious"})

    assert opening_of(report)[:2] == ("It did something new.", "Do not install it.")
    assert "newer Fumehood" in title_of(finding)


@pytest.mark.parametrize("findings", [[LOUD], []])
def test_an_artifacts_words_stay_text_in_the_opening(findings):
    report = report_of(*findings, gaps=[GAP.model_copy(update={"reason": HOSTILE})])
    text = render_text(report).plain
    prose = [one.content for one in markdown_tokens(summary(report, "note", "", "")) if one.type == "text"]

    assert "<img src=c>" in text.splitlines()[1]
    assert not re.search(r"(?m)[\x1b\u202e]|^\s*::|##\[", text)
    assert ".test" not in "".join(prose)
