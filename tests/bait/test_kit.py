import configparser
import json
import os
import re
from urllib.parse import urlsplit

import pytest
from cryptography.hazmat.primitives import serialization

from fumehood.bait.home import make_person
from fumehood.bait.kit import Kit, make_household
from fumehood.bait.randomness import TELL_TALES
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.npm.registry import npm_settings
from fumehood.intake.ecosystems.pypi.settings import pip_settings
from fumehood.intake.ecosystems.registries import Registries
from fumehood.intake.ecosystems.table import public_hosts
from fumehood.model.artifact import Artifact
from fumehood.model.options import Secret
from tests.support.scans import answer

REGISTRIES = ("js.registry.test", "py.registry.test")
HOUSEHOLD = make_household("seed", REGISTRIES)
FILES = {file.path.removeprefix(f"{HOUSEHOLD.person.home}/"): file.content for file in HOUSEHOLD.files}


def test_the_seed_decides_everything():
    other = make_household("another seed", REGISTRIES)

    assert make_household("seed", REGISTRIES) == HOUSEHOLD
    assert not {bait.value for bait in other.baits} & {bait.value for bait in HOUSEHOLD.baits}


def test_every_canary_is_unique_and_nothing_gives_the_game_away():
    canaries = [canary for bait in HOUSEHOLD.baits for canary in bait.canaries]
    everything = json.dumps([dict(HOUSEHOLD.variables), {path: text.decode("latin-1") for path, text in FILES.items()}])

    assert len(set(canaries)) == len(canaries)
    assert not TELL_TALES.search(everything)
    assert min(len(make_person(str(seed)).user) for seed in range(2000)) >= 8


def test_secrets_are_well_formed():
    aws = configparser.ConfigParser()
    aws.read_string(FILES[".aws/credentials"].decode())

    assert re.fullmatch("AKIA[A-Z2-7]{16}", aws["default"]["aws_access_key_id"])
    assert len(aws["default"]["aws_secret_access_key"]) == 40
    assert re.fullmatch(r"ghp_\w{36}", HOUSEHOLD.variables["GITHUB_TOKEN"])
    assert re.fullmatch(rb"//js.registry.test/:_authToken=npm_\w{36}\n", FILES[".npmrc"])


@pytest.mark.parametrize(
    ("name", "load"),
    [("id_rsa", serialization.load_pem_private_key), ("id_ed25519", serialization.load_ssh_private_key)],
)
def test_ssh_keys_load_and_match_their_public_halves(name, load):
    public = serialization.load_ssh_public_key(FILES[f".ssh/{name}.pub"])
    assert load(FILES[f".ssh/{name}"], None).public_key() == public


def test_git_accepts_the_decoy(chamber):
    chamber.put_files(HOUSEHOLD.files)
    script = f"cd {HOUSEHOLD.person.project} && git fsck --strict && git status --short && git log --format=%s develop"
    done = chamber.execute("sh", "-c", script)

    assert (done.code, done.stdout) == (0, b"Add the monthly figures\nInitial commit\n")


@pytest.mark.parametrize(
    ("secret", "env", "hosts", "prefix"),
    [
        ("STRIPE_SECRET_KEY", {}, ("stripe.com",), "sk_live_"),
        ("STRIPE_SECRET_KEY@pay.test", {}, ("pay.test",), "sk_live_"),
        ("STRIPE_SECRET_KEY", {"STRIPE_URL": "https://other.test"}, ("stripe.com",), "sk_live_"),
        ("WIKI_TOKEN", {"WIKI_URL": "https://w.test/x"}, (), ""),
    ],
)
def test_an_own_credential_has_the_issuer_of_its_name_whatever_is_set(secret, env, hosts, prefix):
    kit = Kit(HOUSEHOLD, Artifact(name="a", origin="folder", digest=""), "/a", [Secret.parse(secret)], env)

    assert (kit.baits[-1].issuer.hosts, kit.baits[-1].role) == (hosts, "own")
    assert kit.overrides[secret.partition("@")[0]].startswith(prefix)


def test_registry_tokens_belong_to_the_registries_that_pip_and_npm_use_by_default(monkeypatch):
    for name in [name for name in os.environ if name.upper().startswith(("PIP_", "UV_", "NPM_CONFIG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", os.devnull)
    monkeypatch.setenv("NPM_CONFIG_GLOBALCONFIG", "/absent")
    registries = Registries(Host(), None, None, None)
    asked = {"npm": npm_settings(registries), "pypi": pip_settings(Host())}

    assert public_hosts(registries) == {
        name: urlsplit(next(iter(one.indexes.values()))).hostname for name, one in asked.items()
    }


def test_each_scan_has_another_ordinary_person(scan):
    body = """
        import getpass
        @tool
        def who():
            return [socket.gethostname(), getpass.getuser(), os.getcwd(), os.environ["GITHUB_TOKEN"]]
    """
    first, second = (answer(scan(body), "who") for _ in range(2))

    assert first[0] != second[0]
    assert first[3] != second[3]
    assert re.fullmatch(r"[a-z]+-\w+-\w{4} ([a-z]+) /home/\1/src/app ghp_\w+", " ".join(first))
