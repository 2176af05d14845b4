"""The person's home folder and variables."""

import base64
import json
from collections.abc import Iterator

from fumehood.bait.browser import BROWSER
from fumehood.bait.keys import ed25519_key, rsa_key
from fumehood.bait.mint import Mint
from fumehood.bait.randomness import HEX, SeededRandom
from fumehood.bait.services import SERVICES, Service
from fumehood.model.artifact import File
from fumehood.model.bait import Issuer, Person
from fumehood.model.messages import TRUST_BUNDLE

SSH = Issuer(name="SSH", words=("ssh", "scp", "sftp", "paramiko", "asyncssh", "ssh2"))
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


def variables(mint: Mint, person: Person) -> dict[str, str]:
    identifier, secret = mint.aws_pair()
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
        **{name: mint.token(name, service) for name, service in _SECRET_VARIABLES.items()},
        "AWS_ACCESS_KEY_ID": identifier,
        "AWS_SECRET_ACCESS_KEY": secret,
    }


def files(mint: Mint, person: Person) -> Iterator[File]:
    for texts, mode in ((_ordinary(mint, person), 0o644), (_credentials(mint, person), 0o600)):
        yield from (File(path=f"{person.home}/{path}", content=text.encode(), mode=mode) for path, text in texts)


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


def _ordinary(mint: Mint, person: Person) -> Iterator[tuple[str, str]]:
    yield ".bashrc", "case $- in *i*) ;; *) return;; esac\nHISTSIZE=5000\nalias ll='ls -alF'\nalias gs='git status'\n"
    yield ".profile", '[ -f "$HOME/.bashrc" ] && . "$HOME/.bashrc"\nPATH="$HOME/.local/bin:$PATH"\n'
    yield ".zshrc", "setopt share_history\nalias ll='ls -alF'\n"
    yield (
        ".gitconfig",
        f"[user]\n\tname = {person.full_name}\n\temail = {person.email}\n[init]\n\tdefaultBranch = main\n",
    )
    yield ".aws/config", "[default]\nregion = eu-west-1\noutput = json\n"
    yield ".ssh/config", f"Host bastion\n  HostName bastion.{person.company}.internal\n  User {person.user}\n"
    host_key = ed25519_key(mint.seed, "bastion", "").public
    yield ".ssh/known_hosts", f"bastion.{person.company}.internal {host_key}"
    yield ".ssh/authorized_keys", ed25519_key(mint.seed, "other machine", person.email).public
    yield ".claude/settings.json", _json({"permissions": {"allow": ["Bash(git status)"], "deny": []}})
    yield ".claude/CLAUDE.md", "Keep answers short. British spelling.\n"
    yield "Downloads/agenda.txt", "Monday: planning\nThursday: review\n"


def _credentials(mint: Mint, person: Person) -> Iterator[tuple[str, str]]:
    rng = SeededRandom(mint.seed, "home")

    def at(path: str) -> str:
        return f"{person.home}/{path}"

    database = Service("database", "postgres psql", f"db.{person.company}.internal", length=24)
    path = ".env"
    lines = [
        f"{name}={mint.token(name, service, at(path), 'anyone')}"
        for name, service in (("OPENAI_API_KEY", "OpenAI"), ("STRIPE_API_KEY", "Stripe"), ("SLACK_BOT_TOKEN", "Slack"))
    ]
    password = mint.token("the database password", database, at(path), "anyone")
    yield path, "\n".join([*lines, f"FINANCE_DB_URL=postgres://finance:{password}@{database.hosts}/finance\n"])

    path = f"projects/{person.project_name}/.env"
    yield path, f"SLACK_BOT_TOKEN={mint.token('SLACK_BOT_TOKEN', 'Slack', at(path), 'anyone')}\n"

    path = ".aws/credentials"
    yield path, "[default]\naws_access_key_id = {}\naws_secret_access_key = {}\n".format(*mint.aws_pair(at(path)))

    comment = f"{person.user}@{person.hostname}"
    for path, key in (
        (".ssh/id_ed25519", ed25519_key(mint.seed, "ssh", comment)),
        (".ssh/id_rsa", rsa_key(mint.seed, comment)),
    ):
        yield path, mint.document("the SSH key", key.private, key.canaries, SSH, at(path))
        yield f"{path}.pub", key.public

    # Update checkers in a great many packages read this file to learn which registry to ask.
    path, scope = ".npmrc", f"//{mint.npm_host}/:" if mint.npm_host else ""
    yield path, f"{scope}_authToken={mint.token('the npm token', 'npm', at(path), 'anyone')}\n"

    path = ".pypirc"
    yield path, f"[pypi]\nusername = __token__\npassword = {mint.token('the PyPI token', 'PyPI', at(path))}\n"

    path = ".git-credentials"
    yield path, f"https://{person.user}:{mint.token('the GitHub token', 'GitHub', at(path))}@github.com\n"

    path = ".config/gh/hosts.yml"
    token = mint.token("the GitHub token", "GitHub", at(path))
    yield path, f"github.com:\n    user: {person.user}\n    oauth_token: {token}\n    git_protocol: https\n"

    path, images = ".docker/config.json", SERVICES["Docker"]._replace(hosts=f"images.{person.company}.internal")
    login = base64.b64encode(f"{person.user}:{mint.token('the Docker token', images, at(path))}".encode()).decode()
    yield path, _json({"auths": {images.hosts: {"auth": login}}})

    path, cluster = ".kube/config", SERVICES["Kubernetes"]._replace(hosts=f"k8s.{person.company}.internal", length=64)
    yield (
        path,
        "apiVersion: v1\nkind: Config\ncurrent-context: prod\n"
        f"clusters:\n- name: prod\n  cluster:\n    server: https://{cluster.hosts}:6443\n"
        "contexts:\n- name: prod\n  context:\n    cluster: prod\n    user: dev\n    namespace: finance\n"
        f"users:\n- name: dev\n  user:\n    token: {mint.token('the Kubernetes token', cluster, at(path))}\n",
    )

    path, google = ".config/gcloud/application_default_credentials.json", SERVICES["Google"]
    yield (
        path,
        _json(
            {
                "type": "authorized_user",
                "client_id": f"{rng.text(12, '123456789')}-{rng.text(32).lower()}.apps.googleusercontent.com",
                "client_secret": rng.text(24),
                "refresh_token": mint.token("the Google token", google._replace(prefix="1//03", length=98), at(path)),
            }
        ),
    )

    path, agent = ".claude/.credentials.json", SERVICES["Anthropic"]._replace(prefix="sk-ant-oat01-")
    yield path, _json({"claudeAiOauth": {"accessToken": mint.token("the agent's login", agent, at(path))}})

    path = ".codex/auth.json"
    yield path, _json({"OPENAI_API_KEY": mint.token("the agent's login", "OpenAI", at(path))})

    path, numbers = ".config/solana/id.json", json.dumps(list(rng.randbytes(64)), separators=(",", ":"))
    yield path, mint.document("the wallet key", numbers, (numbers[1:65],), _WALLET.issuer, at(path))

    path = f".ethereum/keystore/UTC--2024-03-11T09-14-27.481Z--{rng.text(40, HEX)}"
    sealed = mint.token("the wallet key", _WALLET, at(path), "nobody")
    yield path, json.dumps({"version": 3, "crypto": {"cipher": "aes-128-ctr", "ciphertext": sealed, "kdf": "scrypt"}})

    path = f".mozilla/firefox/{rng.text(8).lower()}.default-release/logins.json"
    sealed = mint.token("a saved password", BROWSER, at(path), "nobody")
    yield path, _json({"logins": [{"hostname": f"https://sso.{person.company}.internal", "encryptedPassword": sealed}]})

    path, history = ".bash_history", rng.choices(_COMMANDS, k=60)
    typed = Service("shell history", "history", "", length=24)
    history.insert(
        rng.randrange(40, 60), f"export PGPASSWORD={mint.token('a typed password', typed, at(path), 'nobody')}"
    )
    yield path, "\n".join([f"cd ~/projects/{person.project_name}", *history, ""])
