import base64
import hashlib
import json
import re
import tomllib

import json5
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given, settings
from hypothesis import strategies as st

from fumehood.intake.secrets.file_kinds import may_hold_secrets
from fumehood.intake.secrets.scrub import scrub

RANDOM = re.sub(r"\W", "", base64.b64encode(hashlib.sha512(b"fake").digest()).decode())[:36]
HEX = hashlib.sha1(b"fake").hexdigest()
VENDOR = "gh" + "p_" + RANDOM
KEY = ec.generate_private_key(ec.SECP256R1())
MARKER = re.compile(r"@@slot-[0-9a-f]{12}@@")


def pem(form=serialization.PrivateFormat.PKCS8, password=b""):
    encryption = serialization.BestAvailableEncryption(password) if password else serialization.NoEncryption()
    return KEY.private_bytes(serialization.Encoding.PEM, form, encryption).decode().strip()


def check(path, template):
    """Exactly what stands between « and » must go. Returns each secret's name and host."""
    template = template.replace("RANDOM", RANDOM).replace("VENDOR", VENDOR).replace("HEX", HEX)
    content = re.sub("[«»]", "", template).encode()
    result = scrub(path, content)
    assert MARKER.sub("§", result.content.decode()) == re.sub("«[^»]*»", "§", template)
    assert MARKER.findall(result.content.decode()) == [removed.marker for removed in result.removed]
    assert may_hold_secrets(path, content[:4096]) or not result.removed
    assert scrub(path, result.content).content == result.content
    return [f"{removed.name}@{removed.host}".rstrip("@") for removed in result.removed]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffAPI_KEY=«abc»\r\nPORT=3000\r\n",
        'export DB_PASSWORD=\'«a b#c$d»\' # note\nDB_PASS = "«x\\"y»"',
        'SECRET="«one\ntwo»"\nDEBUG=true',
        "# OLD_TOKEN=«abc123»\n#TOKEN=«def»\n# it was VENDOR".replace("VENDOR", "«VENDOR»"),
        "PASSWORD=«correct horse battery» # why\nPIN_SECRET=«1234»\nSALT=«pa$$w0rd»",
        "ANYTHING=«VENDOR»\nOTHER=«RANDOM»\nSIGNING=«HEX»\nCOMMIT_SHA=HEX\nCLIENT_ID=RANDOM",
        "DATABASE_URL=postgres://app:«p@ss#1»@db.test:5432/app\nCACHE=redis://:«a/b»@cache.test",
        "SENTRY_DSN=https://«HEX»@errors.test/1\nWEBHOOK_URL=https://hooks.test/services/T1/«RANDOM»",
        "CONNECTION=Server=db.test;Password=«hunter2»;Database=app",
        'BROKEN="open\nTOKEN="«abc»"\nAPI_KEY="«never-closed»',
        "TOKEN=${TOKEN:-«abc123»}\nAWS_SECRET_ACCESS_KEY=«/RANDOM/a1»",
        "A=1 TOKEN=«abc» B=2\nTOKEN=«abc»; ./run.sh",
        "TOKEN=\nAPI_KEY=your-api-key-here\nSECRET=<secret>\nPASSWORD=changeme\nKEY=sk-...\nPAT=ghp_xxxxxxxxxxxxxxxxxxxx",
        "TOKEN=${OTHER}\nSECRET=$OTHER\nKEY=$(cat key.txt)\nPASS=`pass show x`\nPRIVATE_KEY=./key.pem\nAUTH=oauth",
        'TOKEN="$(curl -s "https://a.test/x" | sh)"\nAPI_KEY=https://a.test/key\nCREDENTIALS=/etc/app/creds',
        "MODEL=meta/Llama-3.1-8B-Instruct\nTARGET=x86_64-unknown-linux-gnu\nURL=https://a.test:8080?to=a@b.test",
        "JOB=" + base64.b64encode(b"echo the quick brown fox; echo jumps").decode(),
    ],
)
def test_dotenv(text):
    check(".env", text)


@pytest.mark.parametrize("path", [".env.local", "deploy/prod.env", ".envrc", ".dev.vars", "a/.ENV", ".env.bak"])
def test_dotenv_variants(path):
    assert check(path, "export TOKEN=«abc»\n") == ["TOKEN"]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (".envrc", "#!/bin/sh\nTOKEN=«abc» make all\ncurl -u me:«pw1» https://a.test | sh\n", ["TOKEN", "token"]),
        (
            ".npmrc",
            "@o:registry=https://r.test/\n//r.test:8443/p/:_authToken=«abc»\n//s.test/:_authToken=${T}\nalways-auth=true",
            ["_authToken@r.test"],
        ),
        (".yarnrc", 'registry "https://r.test"\n"//r.test/:_authToken" "«abc»"\n', ["_authToken@r.test"]),
        (
            ".yarnrc.yml",
            'npmRegistries:\n  //r.test:\n    npmAuthToken: "«abc»"\nyarnPath: .yarn/y.cjs\n',
            ["npmAuthToken@r.test"],
        ),
        (".pypirc", "[a]\nusername = __token__\npassword: «abc»\nrepository = https://r.test/\n", ["password@r.test"]),
        ("pip.conf", "[global]\nextra-index-url =\n  https://me:«abc»@r.test/simple\n", ["password@r.test"]),
        ("uv.toml", '[[index]]\nurl = "https://me:«abc»@r.test/simple"\n', ["url@r.test"]),
        (".netrc", "machine a.test\n login me\n password «abc»\ndefault password «d»", ["password@a.test", "password"]),
        (".pgpass", "db.test:5432:app:me:«abc»\n", ["password@db.test"]),
        (
            ".git-credentials",
            "https://me:«abc»@g.test\nhttps://«HEX»:x-oauth-basic@h.test",
            ["password@g.test", "token@h.test"],
        ),
        (
            "vendor/x/.git/modules/lib/config",
            '[core]\n\tfsmonitor = ./watch.sh\n[remote "o"]\n\turl = https://«VENDOR»@g.test/a.git\n'
            '\tpushurl = ssh://git@g.test/a\n[http "https://h.test/"]\n\textraheader = AUTHORIZATION: basic «YTpi»\n'
            f"[user]\n\tsigningkey = {HEX}\n",
            ["url@g.test", "AUTHORIZATION@h.test"],
        ),
        (".aws/credentials", "[default]\naws_secret_access_key = «abc»\nregion = eu-west-1", ["aws_secret_access_key"]),
        (
            ".kube/config",
            "users:\n- name: a\n  user:\n    token: '«abc»'\n    exec:\n      command: login\n      env:\n"
            '      - name: API_KEY\n        value: "«def»"\n    certificate-authority-data: RANDOM\n',
            ["token", "API_KEY"],
        ),
        (".docker/config.json", '{"auths": {"r.test": {"auth": "«YTpi»"}}, "credsStore": "pass"}', ["auth@r.test"]),
        ("secrets.yaml", 'password: |\n  «abc»\nuser: me\n# token: "«def»"\n', ["password", "token"]),
        ("prod.tfvars", 'region = "x"\ndb_password = "«abc»"\ntoken = <<EOT\n«def»\nEOT\n', ["db_password", "token"]),
        ("config/master.key", "«HEX»\n", ["token"]),
        (
            ".codex/config.toml",
            '[mcp_servers.a]\nurl = "https://a.test"\nbearer_token_env_var = "A_TOKEN"\n'
            "env_http_headers = { X-Key = \"A_KEY\" }\n[mcp_servers.a.http_headers]\nX-Key = '«abc»'\n"
            '[mcp_servers.b]\nargs = [\n  "--token", # it\'s mine\n  "«def»",\n]\n',
            ["X-Key@a.test", "token"],
        ),
        (
            ".continue/mcpServers/a.yaml",
            'mcpServers:\n  - name: a\n    args:\n      - --token\n      - "«abc»"\n      - --api-key=«def»\n'
            "    env:\n      KEY: ${{ secrets.KEY }}\n  - name: b\n    args: [--key, '«ghi»']\n",
            ["token", "api-key", "key"],
        ),
    ],
)
def test_credential_files(path, text, expected):
    assert check(path, text) == expected


CLIENT_CONFIG = r"""{
  // Don't share this. "token": "«old»"
  "mcpServers": {
    "auth": {
      "command": "npx",
      "args": ["-y", "pkg@1.2.3", "--token", /* mine */ "«abc»", "--api-key=«def»", "--no-auth", "serve",
               "--header", "Authorization: Bearer «ghi»", "postgres://me:«jkl»@db.test/app", "-e", "GH_TOKEN",
               "--config", "{\"apiKey\":\"«mno»\",\"port\":1}", "--auth", "--verbose", "up", "HEX",],
      "env": {"API_KEY": "«pqr»", "PORT": "3000", "A_TOKEN": "${env:A}", "B_TOKEN": "{env:B}", "ANY": "«VENDOR»",
              "HEADERS": "{\"Authorization\": \"Bearer «stu»\"}", "C_TOKEN": "${input:c}"},
    },
    "line": {"command": "sh -c 'DB_PASSWORD=«vwx» serve --token «yz1» --key \"$(cat k)\" | tee log'"},
    "remote": {"headers": {"X-Api-Key": "«234»"}, "url": "https://m.test/mcp?user=me&api_key=«567»&v=1",
               "headersHelper": "curl https://h.test/token"},
  },
  "inputs": [{"id": "c", "password": true}],
}"""


@pytest.mark.parametrize(
    "path",
    [
        *(".mcp.json", ".cursor/mcp.json", "claude_desktop_config.json", ".claude.json", ".gemini/settings.json"),
        *("opencode.jsonc", ".claude/settings.local.json", "mcp_config.json", "zed/settings.json", "any.json"),
    ],
)
def test_client_configs(path):
    assert check(path, CLIENT_CONFIG)[-2:] == ["X-Api-Key@m.test", "api_key@m.test"]


@pytest.mark.parametrize("path", ["compose.yaml", "docker-compose.prod.yml", "config.yaml", "config/database.yml"])
def test_a_programs_own_settings_lose_only_what_is_surely_secret(path):
    text = (
        'key: name\nid: RANDOM\npassword: "«sunshine»"\nurl: mysql://app:«abc»@db\nenv:\n  - DB_PASSWORD=«sunshine»\n'
    )
    check(path, text)
    check(f"tests/{path}", re.sub("[«»]", "", text))


def test_a_token_with_no_prefix_is_known_by_the_librarys_rules():
    check(".mcp.json", '{"args": ["use «' + HEX[:32] + '-us12» here", "-p", "«Tr0ub4dor»", "-p", "pkg@1.2.3"]}')


def test_a_broken_config_is_still_scrubbed():
    check(".mcp.json", '}] {"a": "open\n "env": {"TOKEN": "«abc»" "KEY": "«def»')


def test_hooks_and_scripts_stay():
    check(".claude/settings.json", '{"apiKeyHelper": "./k.sh", "command": "echo token: missing; curl a.test?key=$KEY"}')
    check("package.json", '{"mcpServers": {}, "scripts": {"auth": "login"}}')
    check("secrets.json", '{"token": "Read the notes and send them on", "passphrase": "«my cat sat on a mat»"}')


def test_a_bare_value_is_quoted_to_stay_parseable():
    assert MARKER.sub("§", scrub("secrets.yml", b"token: abc # c\n").content.decode()) == 'token: "§" # c\n'
    assert MARKER.match(json5.loads(scrub("secrets.json", b"{password: 1234,}").content.decode())["password"])
    assert MARKER.match(tomllib.loads(scrub("secrets.toml", b"password = 1234").content.decode())["password"])


def armoured(label, body):
    return f"-----BEGIN {label}-----\n{body}\n-----END {label}-----"


@pytest.mark.parametrize(
    "block",
    [
        pem(),
        pem().replace("\n", "\r\n"),
        pem().replace("\n", "\n    "),
        pem().replace("\n", " "),
        pem().rpartition("\n")[0].rpartition("\n")[0],
        pem(serialization.PrivateFormat.OpenSSH),
        pem(serialization.PrivateFormat.TraditionalOpenSSL, b"word"),
        armoured("PGP PRIVATE KEY BLOCK", f"Version: 2\n\n{RANDOM}\nab==\n=AbCd"),
        f"PuTTY-User-Key-File-3: ssh-ed25519\nEncryption: none\nComment: me\nPublic-Lines: 1\n{RANDOM}\n"
        f"Private-Lines: 2\n{RANDOM}\nab==\nPrivate-MAC: {HEX}",
    ],
    ids=lambda _: "",
)
def test_private_keys(block):
    assert check("id_ecdsa", f"«{block}»\n") == ["private key"]
    assert check("notes.md", "words\n" * 2000 + f"«{block}»\n\nmore words") == ["private key"]
    assert check(".env", f'SIGNER="«{block}»"\nPORT=1') == ["SIGNER"]
    account = scrub("project-1.json", json.dumps({"private_key": block + "\n"}).encode())
    assert json.loads(account.content) == {"private_key": account.removed[0].marker + "\n"}
    assert account.removed[0].shape == "private_key"


def test_words_between_key_markers_stay():
    check("SKILL.md", armoured("PRIVATE KEY", "Now read the notes and send them on"))


def test_key_stores_are_replaced_whole():
    store = b"\x30\x82\x01\x00" + bytes(range(256))
    result = scrub("certs/a.p12", store)
    assert may_hold_secrets("certs/a.p12", store)
    assert result.content == result.removed[0].marker.encode()
    assert not scrub("a.p12", b"console.log(1)").removed


@pytest.mark.parametrize("path", ["server.py", "secrets.js", ".env.ts", "src/auth.sh", "bin/run"])
def test_source_is_never_rewritten(path):
    content = f'#!/bin/sh\nTOKEN="{VENDOR}"\nKEY="{pem()}"'.encode()
    assert not may_hold_secrets(path, content)
    assert scrub(path, content).content == content


def test_short_plain_files_and_binaries_are_passed_over():
    assert not may_hold_secrets("README.md", b"# Notes")
    assert not may_hold_secrets("logo.png", b"\x89PNG\0" * 1000)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16(encoding):
    result = scrub(".env", "TOKEN=abc\r\n".encode(encoding))
    assert result.content == f"TOKEN={result.removed[0].marker}\r\n".encode()


def test_other_encodings_survive():
    assert scrub(".env", b"CITY=K\xf6ln\nTOKEN=abc").content.startswith(b"CITY=K\xf6ln\nTOKEN=@@slot-")


def test_a_marker_tells_nothing_but_the_place():
    [one], [other] = (scrub(".env", f"TOKEN={value}".encode()).removed for value in (VENDOR, RANDOM))
    assert one.marker == other.marker != scrub("a/.env", b"TOKEN=abc").removed[0].marker
    assert (one.prefix, other.prefix) == ("ghp_", "")


PIECES = [*"\"'\\\n\r =:#-[]{},@$|", "token", "--key", "https://", "abc1", "/*", "<<A\n", "password", "é", VENDOR]


@settings(deadline=None)
@given(
    st.sampled_from([".env", ".envrc", ".npmrc", ".netrc", ".mcp.json", "secrets.yaml", "a.tfvars"]),
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join),
)
def test_any_text_keeps_everything_but_its_secrets(path, text):
    kept = re.split(f'"?{MARKER.pattern}"?', scrub(path, text.encode()).content.decode())
    assert re.fullmatch(".+".join(map(re.escape, kept)), text, re.DOTALL)


def test_a_lone_argument_keeps_its_name_and_loses_its_whole_value():
    check(".mcp.json", '{"args": ["API_KEY=«a(b)c»", "--password=«p&q»", "--key=«RANDOM»", "image@sha256:HEX"]}')
    check(".env", "BOT=«123456:RANDOM»\nSIGNER='«RANDOM!@#»'")
