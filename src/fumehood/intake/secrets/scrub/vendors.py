"""Tokens that their shape gives away. Only the library's patterns are used: its checks, which go online, never run."""

import re
from functools import cache

# Bait keeps the prefix, so that it looks right to a program. The library has no table of these, and lacks newer ones.
PREFIXES = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "pypi-", "dckr_pat_", "hf_", "hvs."),
    *("sk-ant-", "sk-proj-", "sk-svcacct-", "sk-or-", "sk-", "gsk_", "xai-", "pplx-", "r8_", "tvly-", "fc-"),
    *("sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "shpat_", "SG.", "ntn_", "lin_api_", "figd_"),
    *("xoxb-", "xoxp-", "xoxa-", "xoxc-", "xoxd-", "xapp-", "ATATT", "sntrys_", "sntryu_", "sbp_", "dop_v1_"),
    *("AKIA", "ASIA", "AIza", "ya29.", "GOCSPX-", "AGE-SECRET-KEY-", "eyJ"),
)
WORD = re.compile(r"(?<![\w-])[\w-]{2,}+(?:\.[\w-]{6,}+)*+(?<=[\w.-]{18})={0,2}", re.ASCII)
"""What may be such a token. The library's patterns see one word at a time, which bounds their work."""
_LONGEST = 4096
# These describe the text around a secret, or any digest in base64.
_NOT_OF_ONE_WORD = ("AzureStorageKeyDetector", "BasicAuthDetector", "PrivateKeyDetector", "JwtTokenDetector")


def vendor_prefix(value: str) -> str:
    return next((prefix for prefix in PREFIXES if value.startswith(prefix)), "")


def fits_a_rule(word: str) -> bool:
    may_fit = len(word) <= _LONGEST and re.search(r"\d", word)
    return bool(may_fit) and any(rule.fullmatch(word) for rule in _rules())


@cache
def _rules() -> tuple[re.Pattern[str], ...]:
    # Slow to import, and many scans meet no word that could fit.
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    kinds = (kind for kind in get_mapping_from_secret_type_to_class().values() if kind.__name__ not in _NOT_OF_ONE_WORD)
    return tuple(rule for kind in kinds if issubclass(kind, RegexBasedDetector) for rule in kind().denylist)
