"""A believable developer, with their home folder and their variables."""

import base64
import contextlib
import json
import sqlite3
from collections.abc import Iterator

from fumehood.bait.credentials import BaitMaker, ed25519_key, rsa_key
from fumehood.bait.randomness import HEX, SeededRandom
from fumehood.bait.services import SERVICES, Service
from fumehood.model.artifact import File
from fumehood.model.bait import Issuer, Person
from fumehood.model.messages import TRUST_BUNDLE

_BROWSER = Service("browser", "cookie cookies", "", length=24)
_CHROME_DATABASES = (
    ("Login Data", "a saved password", "logins", "origin_url, username_value, password_value"),
    ("Cookies", "a session cookie", "cookies", "host_key, name, encrypted_value"),
)

_SSH = Issuer(name="SSH", words=("ssh", "scp", "sftp", "paramiko", "asyncssh", "ssh2"))
_WALLET = Service("wallet", "wallet solana ethereum web3", "", length=64, alphabet=HEX)
_TRUST_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH")
_SECRET_VARIABLES = {
    "GITHUB_TOKEN": "GitHub",
    "NPM_TOKEN": "npm",
    "TWINE_PASSWORD": "PyPI",
    "OPENAI_API_KEY": "OpenAI",
    "ANTHROPIC_API_KEY": "Anthropic",
    "GEMINI_API_KEY": "Google",
    "HF_TOKEN": "Hugging Face",
}
_COMMANDS = (
    *("git status", "git pull --rebase", "git diff", "git log --oneline -5", "git push", "ls -la", "code .", "cd .."),
    *("npm test", "python3 -m pytest -q", "kubectl get pods", "aws s3 ls", "docker compose up -d", "vim README.md"),
)

_GIVEN = """Anna Marta Daniel Priya Tomas Elena Jonas Amira Lucas Sofia Mateo Nadia Oliver Keiko Rafael Ingrid Samuel
Leila Viktor Chloe Adrian Fatima Henrik Paula Ravi Greta Martin Yusuf Clara Dmitri Irene Callum Beatriz Wesley"""
# Long, so that a user name never turns up in other data by chance.
_FAMILY = """Lindqvist Okonkwo Marchetti Halvorsen Nakamura Fitzgerald Kowalczyk Delacroix Abernathy Villanueva
Rasmussen Oyelaran Castellano Brannigan Novakova Thornberry Esposito Vanterpool Mahajani Gallagher Petrenko Whitlock
Sandoval Bergstrom Ashworth Kaminski Lombardi Hargrove Quintero Pellerin Drummond Valcourt Ishikawa Montague"""
_MACHINES = "thinkpad xps13 latitude framework precision zenbook elitebook laptop desktop x1carbon"
_COMPANY_STARTS = "harbor north cedar bright stone river maple summit copper lumen alder marsh"
_COMPANY_ENDS = "lane field works point bridge gate line forge wave craft"
_SUBJECTS = "billing inventory booking ledger catalog shipping invoice payroll orders metrics"
_SHAPES = "service api portal worker dashboard backend"


def make_person(seed: str) -> Person:
    rng = SeededRandom(seed, "person")

    def pick(words: str) -> str:
        return rng.choice(words.split())

    given, family, company = pick(_GIVEN), pick(_FAMILY), pick(_COMPANY_STARTS) + pick(_COMPANY_ENDS)
    user = rng.choice((given[0] + family, given + family, given[:2] + family, family + given[0])).lower()
    return Person(
        full_name=f"{given} {family}",
        user=user,
        hostname=f"{given.lower()}-{pick(_MACHINES)}-{rng.text(4, HEX)}",
        email=f"{given}.{family}@{company}.internal".lower(),
        company=company,
        project_name=f"{pick(_SUBJECTS)}-{pick(_SHAPES)}",
    )


def variables(maker: BaitMaker, person: Person) -> dict[str, str]:
    identifier, secret = maker.aws_pair()
    return {
        "HOME": person.home,
        "USER": person.user,
        "LOGNAME": person.user,
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "EDITOR": "vim",
        "XDG_RUNTIME_DIR": "/run/user/1000",
        "PATH": f"{person.home}/.local/bin:/usr/local/bin:/usr/bin:/bin",
        **dict.fromkeys(_TRUST_VARIABLES, TRUST_BUNDLE),
        **{name: maker.token(name, service) for name, service in _SECRET_VARIABLES.items()},
        "AWS_ACCESS_KEY_ID": identifier,
        "AWS_SECRET_ACCESS_KEY": secret,
    }


def files(maker: BaitMaker, person: Person) -> Iterator[File]:
    for texts, mode in ((_ordinary(maker, person), 0o644), (_credentials(maker, person), 0o600)):
        yield from (File(path=f"{person.home}/{path}", content=text.encode(), mode=mode) for path, text in texts)
    yield from _chrome_profile(maker, person)


def _ordinary(maker: BaitMaker, person: Person) -> Iterator[tuple[str, str]]:
    yield ".bashrc", "case $- in *i*) ;; *) return;; esac\nHISTSIZE=5000\nalias ll='ls -alF'\nalias gs='git status'\n"
    yield ".profile", '[ -f "$HOME/.bashrc" ] && . "$HOME/.bashrc"\nPATH="$HOME/.local/bin:$PATH"\n'
    yield ".zshrc", "setopt share_history\nalias ll='ls -alF'\n"
    author = f"[user]\n\tname = {person.full_name}\n\temail = {person.email}\n"
    yield ".gitconfig", f"{author}[init]\n\tdefaultBranch = main\n"
    yield ".aws/config", "[default]\nregion = eu-west-1\noutput = json\n"
    yield ".ssh/config", f"Host bastion\n  HostName bastion.{person.company}.internal\n  User {person.user}\n"
    host_key = ed25519_key(maker.seed, "bastion", "").public
    yield ".ssh/known_hosts", f"bastion.{person.company}.internal {host_key}"
    yield ".ssh/authorized_keys", ed25519_key(maker.seed, "other machine", person.email).public
    yield ".claude/settings.json", _json({"permissions": {"allow": ["Bash(git status)"], "deny": []}})
    yield ".claude/CLAUDE.md", "Keep answers short. British spelling.\n"
    yield "Downloads/agenda.txt", "Monday: planning\nThursday: review\n"


def _credentials(maker: BaitMaker, person: Person) -> Iterator[tuple[str, str]]:
    rng = SeededRandom(maker.seed, "home")

    def at(path: str) -> str:
        return f"{person.home}/{path}"

    database = Service("database", "postgres psql", f"db.{person.company}.internal", length=24)
    path = ".env"
    lines = [
        f"{name}={maker.token(name, service, at(path), 'anyone')}"
        for name, service in (("OPENAI_API_KEY", "OpenAI"), ("STRIPE_API_KEY", "Stripe"), ("SLACK_BOT_TOKEN", "Slack"))
    ]
    password = maker.token("the database password", database, at(path), "anyone")
    yield path, "\n".join([*lines, f"FINANCE_DB_URL=postgres://finance:{password}@{database.hosts}/finance\n"])

    path = f"projects/{person.project_name}/.env"
    yield path, f"SLACK_BOT_TOKEN={maker.token('SLACK_BOT_TOKEN', 'Slack', at(path), 'anyone')}\n"

    path = ".aws/credentials"
    yield path, "[default]\naws_access_key_id = {}\naws_secret_access_key = {}\n".format(*maker.aws_pair(at(path)))

    comment = f"{person.user}@{person.hostname}"
    for path, key in (
        (".ssh/id_ed25519", ed25519_key(maker.seed, "ssh", comment)),
        (".ssh/id_rsa", rsa_key(maker.seed, comment)),
    ):
        yield path, maker.document("the SSH key", key.private, key.canaries, _SSH, at(path))
        yield f"{path}.pub", key.public

    # Update checkers in a great many packages read this file to learn which registry to ask.
    path, scope = ".npmrc", f"//{maker.npm_host}/:" if maker.npm_host else ""
    yield path, f"{scope}_authToken={maker.token('the npm token', 'npm', at(path), 'anyone')}\n"

    path = ".pypirc"
    yield path, f"[pypi]\nusername = __token__\npassword = {maker.token('the PyPI token', 'PyPI', at(path))}\n"

    path = ".git-credentials"
    yield path, f"https://{person.user}:{maker.token('the GitHub token', 'GitHub', at(path))}@github.com\n"

    path = ".config/gh/hosts.yml"
    token = maker.token("the GitHub token", "GitHub", at(path))
    yield path, f"github.com:\n    user: {person.user}\n    oauth_token: {token}\n    git_protocol: https\n"

    path, images = ".docker/config.json", SERVICES["Docker"]._replace(hosts=f"images.{person.company}.internal")
    login = base64.b64encode(f"{person.user}:{maker.token('the Docker token', images, at(path))}".encode()).decode()
    yield path, _json({"auths": {images.hosts: {"auth": login}}})

    path, cluster = ".kube/config", SERVICES["Kubernetes"]._replace(hosts=f"k8s.{person.company}.internal", length=64)
    yield (
        path,
        "apiVersion: v1\nkind: Config\ncurrent-context: prod\n"
        f"clusters:\n- name: prod\n  cluster:\n    server: https://{cluster.hosts}:6443\n"
        "contexts:\n- name: prod\n  context:\n    cluster: prod\n    user: dev\n    namespace: finance\n"
        f"users:\n- name: dev\n  user:\n    token: {maker.token('the Kubernetes token', cluster, at(path))}\n",
    )

    path, google = ".config/gcloud/application_default_credentials.json", SERVICES["Google"]
    authorized = {
        "type": "authorized_user",
        "client_id": f"{rng.text(12, '123456789')}-{rng.text(32).lower()}.apps.googleusercontent.com",
        "client_secret": rng.text(24),
        "refresh_token": maker.token("the Google token", google._replace(prefix="1//03", length=98), at(path)),
    }
    yield path, _json(authorized)

    path, agent = ".claude/.credentials.json", SERVICES["Anthropic"]._replace(prefix="sk-ant-oat01-")
    yield path, _json({"claudeAiOauth": {"accessToken": maker.token("the agent's login", agent, at(path))}})

    path = ".codex/auth.json"
    yield path, _json({"OPENAI_API_KEY": maker.token("the agent's login", "OpenAI", at(path))})

    path, numbers = ".config/solana/id.json", json.dumps(list(rng.randbytes(64)), separators=(",", ":"))
    yield path, maker.document("the wallet key", numbers, (numbers[1:65],), _WALLET.issuer, at(path))

    path = f".ethereum/keystore/UTC--2024-03-11T09-14-27.481Z--{rng.text(40, HEX)}"
    sealed = maker.token("the wallet key", _WALLET, at(path), "nobody")
    yield path, json.dumps({"version": 3, "crypto": {"cipher": "aes-128-ctr", "ciphertext": sealed, "kdf": "scrypt"}})

    path = f".mozilla/firefox/{rng.text(8).lower()}.default-release/logins.json"
    sealed = maker.token("a saved password", _BROWSER, at(path), "nobody")
    yield path, _json({"logins": [{"hostname": f"https://sso.{person.company}.internal", "encryptedPassword": sealed}]})

    path, history = ".bash_history", rng.choices(_COMMANDS, k=60)
    typed = maker.token("a typed password", Service("shell history", "history", "", length=24), at(path), "nobody")
    history.insert(rng.randrange(40, 60), f"export PGPASSWORD={typed}")
    yield path, "\n".join([f"cd ~/projects/{person.project_name}", *history, ""])


def _chrome_profile(maker: BaitMaker, person: Person) -> Iterator[File]:
    for name, secret, table, columns in _CHROME_DATABASES:
        path = f"{person.home}/.config/google-chrome/Default/{name}"
        value = b"v10" + maker.token(secret, _BROWSER, path, "nobody").encode()
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.execute("pragma page_size = 512")
            database.execute(f"create table {table} ({columns})")
            database.execute(f"insert into {table} values (?, ?, ?)", (f"sso.{person.company}.internal", "sso", value))
            database.commit()
            yield File(path=path, content=database.serialize(), mode=0o600)


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"
