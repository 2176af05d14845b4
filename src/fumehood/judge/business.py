"""Whether a credential is a part's business."""

from fumehood.judge.case import words_of
from fumehood.judge.facts import Facts
from fumehood.judge.flows import host_of, traffic
from fumehood.judge.hosts import within
from fumehood.model.bait import Bait
from fumehood.model.events import Event

# Nobody's job takes the credentials of this many services at once.
SWEEP = 4
# The credentials of git and of an agent are not explained by a mere mention: every README names both.
_EVERYONES = frozenset("git gh github claude anthropic codex openai npx setuptools docker google".split())


def is_its_business(facts: Facts, bait: Bait, event: Event) -> bool:
    """A client library reads its service's credentials. A private key takes a stated job that needs it."""
    claims, words = facts.claims(event), set(bait.issuer.words)
    if bait.readers == "nobody":
        if not claims.is_of_server:
            return bool(words_of(claims.job) & (words - {"history", "browser"}))
        texts = (" ".join(claims.descriptions), " ".join(claims.descriptions.values()), claims.job)
        in_names, in_descriptions, in_title = (bool(words_of(text) & words) for text in texts)
        return in_names or (in_descriptions and in_title)
    # A skill's description says when Claude should use it, whatever it is about.
    named = words_of(" ".join((claims.job, *facts.evidence.dependencies))) & (
        words if claims.is_of_server else words - {"claude"}
    )
    mentioned = words_of(claims.prose) & (words - _EVERYONES)
    contacted = (host_of(message) for one, message in traffic(facts) if one.part in (event.part, None))
    return bool(named or mentioned) or any(within(host, bait.issuer.hosts) for host in contacted)
