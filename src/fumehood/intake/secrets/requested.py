"""The secrets that an artifact's manifests ask for."""

import re
from collections.abc import Iterator

from fumehood.intake.files import Files
from fumehood.model.artifact import Slot
from fumehood.model.base import Untrusted
from fumehood.model.errors import InputError
from fumehood.model.options import VARIABLE_NAME
from fumehood.syntax.data import items, table
from fumehood.syntax.names import is_secret_name

_EXAMPLES = (".env.example", ".env.sample", ".env.template")


def declared_secrets(files: Files) -> list[Slot]:
    names = dict.fromkeys(name for name in _names(files) if VARIABLE_NAME.fullmatch(name))
    return [Slot(name=Untrusted(name)) for name in names]


def _optional_json(files: Files, path: str) -> dict[str, object]:
    """These names are common, and such a file may well be something else."""
    try:
        return files.json(path)
    except InputError:
        return {}


def _names(files: Files) -> Iterator[str]:
    for package in items(_optional_json(files, "server.json").get("packages")):
        listed = table(package).get("environmentVariables") or table(package).get("environment_variables")
        secret = [one for one in map(table, items(listed)) if one.get("isSecret") or one.get("is_secret")]
        # Several optional secrets are usually rival ways to log in, which conflict when all are set.
        required = [one for one in secret if one.get("isRequired") or one.get("is_required")]
        yield from (str(one.get("name")) for one in required or secret[:1])
    bundle = table(table(_optional_json(files, "manifest.json").get("server")).get("mcp_config"))
    yield from (name for name, value in table(bundle.get("env")).items() if is_secret_name(name) and "${" in str(value))
    for example in _EXAMPLES:
        yield from filter(is_secret_name, re.findall(r"(?m)^(?:export +)?(\w+) *=", files.text(example)))
