import pytest

from fumehood.syntax.names import is_secret_name, parameter_case, snake_case, split_camel_case


@pytest.mark.parametrize(
    "name",
    [
        *("GITHUB_TOKEN", "apiKey", "DB_PASSWORD", "GH_PAT", "_authToken", "X-API-Key", "--api-key", "PGPASSWORD"),
        *("SECRET_KEY_BASE", "AWS_SECRET_ACCESS_KEY", "Authorization", "client-key-data", "API_KEY_2", "MYSQL_PWD"),
    ],
)
def test_secret(name):
    assert is_secret_name(name)


@pytest.mark.parametrize(
    "name",
    [
        *("MAX_TOKENS", "TOKEN_URL", "KEY_FILE", "AUTH_MODE", "PUBLIC_KEY", "PATH", "PWD", "", "AUTHOR", "MONKEY"),
        *("apiKeyHelper", "bearer_token_env_var", "env_keys", "--no-auth", "SSH_AUTH_SOCK", "BYPASS", "signingkey"),
    ],
)
def test_plain(name):
    assert not is_secret_name(name)


@pytest.mark.parametrize(
    ("name", "spaced", "snake"),
    [
        ("replyTo", "reply To", "reply_to"),
        ("s3Bucket", "s3Bucket", "s3_bucket"),
        ("readHTTPHeader", "read HTTPHeader", "read_http_header"),
        ("X-API-Key2", "X-API-Key2", "x_api_key_2"),
    ],
)
def test_splitting(name, spaced, snake):
    assert (split_camel_case(name), snake_case(name)) == (spaced, snake)


def test_a_parameter_keeps_its_digit():
    assert parameter_case("hostIpv4") == "host_ipv4"
