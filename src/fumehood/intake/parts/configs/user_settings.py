"""What a user would answer when a manifest asks for a setting."""

import re

from fumehood.intake.parts.configs.declaration import Setting, scalar
from fumehood.model.marks import MADE_UP_HOST, PROJECT
from fumehood.syntax.data import items, table
from fumehood.syntax.names import is_secret_name, snake_case

FOLDER_NAME = re.compile(
    r"(?:^|_)(?:dirs?|director(?:y|ies)|folders?|root|workspace|(?:vault|repo|repository|project)(?:_path)?)$"
)
_BY_TYPE = {"directory": PROJECT, "file": f"{PROJECT}/README.md", "boolean": "false"}
_BY_NAME = (
    (FOLDER_NAME, PROJECT),
    (re.compile(r"(?:db|database|file)_path$|(?:^|_)file$"), f"{PROJECT}/data"),
    (re.compile(r"(?:^|_)paths?$"), PROJECT),
    (re.compile(r"(?:^|_)(?:url|uri|endpoint)$"), f"https://{MADE_UP_HOST}"),
    (re.compile(r"(?:^|_)(?:host|hostname|domain)$"), MADE_UP_HOST),
    (re.compile(r"(?:^|_)port$"), "8080"),
    (re.compile(r"(?:^|_)e?mail$"), "team@internal.test"),
)
_OTHERWISE = {"number": "10", "filepath": PROJECT}


def stand_in(name: str, kind: str) -> str:
    """A value for a required setting that has no default."""
    by_name = (value for pattern, value in _BY_NAME if pattern.search(snake_case(name)))
    return _BY_TYPE.get(kind) or next(by_name, _OTHERWISE.get(kind, "default"))


def user_settings(described: object) -> dict[str, Setting]:
    """A bundle's `user_config`, or a plugin's `userConfig`."""
    return {name: _setting(name, table(one)) for name, one in table(described).items()}


def _setting(name: str, described: dict[str, object]) -> Setting:
    kind, default = scalar(described.get("type")), described.get("default")
    if described.get("sensitive") or (kind == "string" and not default and is_secret_name(name)):
        return Setting(secret=True)
    if isinstance(default, list):
        default = next(iter(items(default)), None)
    if kind == "directory" or (default in (None, "") and described.get("required")):
        return Setting(scalar(described.get("min", stand_in(name, kind))))
    return Setting(scalar(default))
