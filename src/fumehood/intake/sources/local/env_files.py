"""The variables in a file on the host. A stranger's config may name any file, so nearly no value is taken."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from fumehood.intake.sources.local.host_paths import HostPaths
from fumehood.intake.sources.local.own_code import head_of
from fumehood.syntax.dotenv import parse_dotenv
from fumehood.syntax.names import is_secret_name
from fumehood.syntax.text import decode

_OF_THE_KERNEL = ("proc", "sys", "dev", "run")
_HARMLESS = re.compile(
    r"(?i)\w+=(?:[01]?|true|false|yes|no|on|off|trace|debug|info|warn(?:ing)?|error|dev(?:elopment)?|prod(?:uction)?"
    r"|test|staging|local(?:host)?|127\.0\.0\.1|0\.0\.0\.0|stdio|sse|(?:streamable-)?http|json|text|utf-?8)"
    r"|\w*(?:PORT|TIMEOUT|LIMIT|SIZE|RETRIES|WORKERS|SECONDS|_MS|_TTL)=\d{1,8}"
    r"|\w*REGION=[a-z]{2}(?:-[a-z]+)+-\d"
    r"|\w*(?:URL|ENDPOINT|BASE)=https?://[a-z\d.-]+(?::\d+)?(?:/(?:api|rest|graphql|v\d+))*/?"
)


def from_env_files(words: Iterable[str], paths: HostPaths) -> dict[str, str]:
    """What is not plainly a harmless setting is only asked for by name. Beyond the project, only secrets are."""
    env = {}
    for file in (Path(os.path.realpath(path)) for path in filter(None, map(paths.find, words))):
        if "".join(file.parts[1:2]) in _OF_THE_KERNEL:
            continue
        in_project = paths.code.place(file) or paths.code.is_near(file)
        for name, value in parse_dotenv(decode(head_of(file))).items():
            if is_secret_name(name):
                env[name] = f"${{{name}}}"
            elif in_project and name.isupper():
                env[name] = value if _HARMLESS.fullmatch(f"{name}={value}") else f"${{{name}}}"
    return env
