import pytest

from fumehood.exercise.diagnosis import advice, last_error, unnamed_secrets, wanted_variables
from fumehood.model.artifact import File


@pytest.mark.parametrize(
    ("text", "secrets", "settings"),
    [
        ("ACME_API_KEY must be provided", ["ACME_API_KEY"], []),
        ("error: $ACME_TOKEN is empty", ["ACME_TOKEN"], []),
        ("Set ACME_CLIENT_ID, ACME_CLIENT_SECRET and ACME_URL", ["ACME_CLIENT_ID", "ACME_CLIENT_SECRET"], ["ACME_URL"]),
        ("1 validation error for Settings\nacme_api_key\n  Field required", ["ACME_API_KEY"], []),
        ("Error [ERR_MODULE_NOT_FOUND]: missing", [], []),
        ("Using ACME_API_KEY", [], []),
    ],
)
def test_what_an_error_asks_for(text, secrets, settings):
    assert wanted_variables(text) == (secrets, settings)


def test_the_cause_is_found_among_stack_frames():
    text = "starting\n\x1b[31mTypeError: x is undefined\x1b[0m\n    at main (a.js:1)\n\nNode.js v20.1.0\n"
    assert last_error(text) == "TypeError: x is undefined"


@pytest.mark.parametrize(
    ("text", "secrets"),
    [
        ("Error: Environment Variables not set - please check your .env file", ["ACME_CLIENT_ID", "ACME_SECRET"]),
        ("Missing credentials", ["ACME_CLIENT_ID", "ACME_SECRET"]),
        ("Error: cannot find module 'left-pad'", []),
    ],
)
def test_secrets_that_an_error_does_not_name_are_read_from_the_code(text, secrets):
    code = b"const { a } = process.env.ACME_CLIENT_ID, b = process.env['ACME_SECRET'], c = process.env.LOG_LEVEL"
    assert unnamed_secrets(text, [File(path="index.js", content=code)]) == secrets


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("/home/ann/src/app/node_modules/.bin/app", "its install"),
        ("/home/ann/envs/app/bin/app", "its install"),
        ("bun", "/usr"),
    ],
)
def test_a_program_of_its_own_is_not_for_the_user_to_install(program, words):
    assert words in advice(f"bwrap: execvp {program}: No such file or directory", set())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Error: this server requires Node.js 22 or later (you have v20.1.0).", "newer node"),
        ("Node.js version 22.12 or higher is required for it.\nCurrent version 20.1.0 is too old.", "newer node"),
        ("Error: Cannot find module '../build/Release/ring.node'", "native addon"),
        ("Error: Failed to load ring native addon, checked []", "native addon"),
    ],
)
def test_what_the_machine_lacks_is_no_missing_setting(text, words):
    assert words in advice(text, set())
