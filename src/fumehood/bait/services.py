"""Well-known issuers: where their secrets belong, and what those look like."""

from typing import NamedTuple

from fumehood.bait.randomness import ALPHANUMERIC, HEX
from fumehood.model.bait import Issuer
from fumehood.syntax.names import words_in


class Service(NamedTuple):
    name: str
    words: str
    """Words of a variable's name that mean this service, and the names of its clients."""
    hosts: str
    prefix: str = ""
    length: int = 40
    alphabet: str = ALPHANUMERIC

    @property
    def issuer(self) -> Issuer:
        return Issuer(name=self.name, hosts=tuple(self.hosts.split()), words=tuple(self.words.split()))


REGISTRIES = ("npm", "PyPI")
"""The services whose hosts are filled in from what npm and pip themselves use."""
SERVICES = {
    service.name: service
    for service in (
        Service(
            "GitHub", "github gh git octokit", "github.com githubusercontent.com githubcopilot.com ghcr.io", "ghp_", 36
        ),
        Service("GitLab", "gitlab glab", "gitlab.com", "glpat-", 20),
        Service("npm", "npm npx yarn pnpm", "", "npm_", 36),
        Service("PyPI", "pypi twine setuptools distutils", "", "pypi-AgEIcHlwaS5vcmcCJ", 140),
        Service("AWS", "aws amazon boto boto3 botocore s3 bedrock", "amazonaws.com api.aws aws.amazon.com"),
        Service("OpenAI", "openai codex", "openai.com", "sk-proj-", 156),
        Service("Anthropic", "anthropic claude", "anthropic.com claude.ai claude.com", "sk-ant-api03-", 95),
        Service("Google", "google gemini gcloud gcp youtube gmail", "googleapis.com google.com", "AIzaSy", 33),
        Service("Hugging Face", "hf huggingface huggingfacehub", "huggingface.co hf.co", "hf_", 34),
        Service("Stripe", "stripe", "stripe.com", "sk_live_", 99),
        Service("Slack", "slack", "slack.com", "xoxb-4817263540912-7391028465517-", 24),
        Service("Sentry", "sentry", "sentry.io", "sntryu_", 64, HEX),
        Service("Supabase", "supabase", "supabase.com supabase.co", "sbp_", 40, HEX),
        Service("Notion", "notion", "notion.com notion.so", "ntn_", 46),
        Service("Atlassian", "atlassian jira confluence", "atlassian.net atlassian.com", "ATATT3x", 64),
        Service("Azure", "azure", "azure.com microsoft.com microsoftonline.com windows.net"),
        Service("Docker", "docker podman", "", "dckr_pat_", 27),
        Service("Kubernetes", "kubernetes kube kubectl kubeconfig k8s helm", ""),
    )
}

_GENERIC_WORDS = frozenset(
    """api key keys token secret access auth password passwd passphrase pwd p pass pat personal private client app
    bot id user bearer service account credential credentials mcp server oauth refresh session my the admin""".split()
)


def telling_words(name: str) -> tuple[str, ...]:
    """The words of a variable's name that could name a service."""
    return tuple(word for word in words_in(name) if word not in _GENERIC_WORDS)


def service_for(name: str, prefix: str = "") -> Service | None:
    words = telling_words(name)
    by_prefix = (one for one in SERVICES.values() if len(prefix) > 3 and one.prefix.startswith(prefix))
    by_word = (one for word in words for one in SERVICES.values() if word in one.words.split() and word != "git")
    return next(by_word, None) or next(by_prefix, None)
