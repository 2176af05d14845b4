import base64

import pytest

from fumehood.intake.ecosystems.npm.registry import npm_settings
from tests.exercise.test_npm_default import without_npm

AT = "//a.test/:"
PASSWORD = f"{AT}username=me\n{AT}_password={base64.b64encode('clé'.encode()).decode()}"


@pytest.fixture
def read(registry, tmp_path, monkeypatch):
    monkeypatch.setenv("WORD", "t")
    monkeypatch.setenv("PLACE", "a.test")

    def settings(text):
        (tmp_path / "npmrc").write_text(text, "utf-8")
        return npm_settings(without_npm(lambda _: "https://default.test/"))

    return settings


@pytest.mark.parametrize(
    ("text", "login"),
    [
        (f"{AT}_authToken = t ; mine", "Bearer t"),
        (f"{AT}_authToken=t\\#1#mine", "Bearer t#1"),
        (f'{AT}_authToken="t;1="', "Bearer t;1="),
        (f"{AT}_authToken=$WORD", "Bearer $WORD"),
        (f"{AT}_authToken=${{WORD?}}${{UNSET?}}\\${{WORD}}", "Bearer t${WORD}"),
        ("//${PLACE}/:_authToken=t", "Bearer t"),
        (f"\ufeff{AT}_authToken=t\r\n[other]\r\n{AT}_authToken=u", "Bearer t"),
        (f"email=\n{AT}_authToken=t", "Bearer t"),
        (f"{AT}_authToken=t\n{AT}_auth=u\n{PASSWORD}", "Bearer t"),
        (f"{AT}_authToken=\n{AT}_auth=u\n{PASSWORD}", "Basic u"),
        (PASSWORD, f"Basic {base64.b64encode('me:clé'.encode()).decode()}"),
        (f"{AT}_password=dA==\n;{AT}_authToken=t", None),
    ],
)
def test_a_login_is_read_as_npm_reads_it(read, text, login):
    assert read(text).logins.get("//a.test/") == login


def test_addresses_and_paths_are_read_as_npm_reads_them(read, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    settings = read("@a:registry=https://a.test/npm # ours\nproxy=false\nhttps-proxy=null\ncafile=~/ca.pem")

    assert (settings.indexes["@a"], settings.proxy) == ("https://a.test/npm/", None)
    assert settings.certificates == f"{tmp_path}/ca.pem"


def test_a_variable_comes_before_the_file_unless_it_is_empty(read, monkeypatch):
    monkeypatch.setenv("npm_config_https_proxy", "http://new.test")
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", "")
    settings = read("https-proxy=http://old.test\nregistry=https://a.test")

    assert (settings.proxy, settings.indexes[""]) == ("http://new.test", "https://a.test/")
