"""A row's own arguments. A list may be a stranger's, so they choose no chamber, no service and no file."""

import re
import shlex

from fumehood.model.errors import InputError
from fumehood.model.options import Options

_ALLOWED = ("--env", "--secret", "--kind", "--timeout")


def own_options(arguments: str) -> Options:
    words, chosen = iter(_words(arguments)), {name: list[str]() for name in _ALLOWED}
    for word in words:
        if word == "--":
            break
        name, equals, value = word.partition("=")
        if name not in _ALLOWED:
            # Anything but an option's name could be a secret.
            what = name if re.fullmatch("--[a-z-]+", name) else "a word that is no option"
            raise InputError(f"a row cannot give {what}: only {', '.join(_ALLOWED)}, and after -- the server's own")
        if not (value := value if equals else next(words, "")):
            raise InputError(f"{name} has no value: give it one")
        chosen[name].append(value)
    if not all("=" in one for one in chosen["--env"]):
        raise InputError("an --env has no value: write --env NAME=VALUE")
    return Options.given(
        args=list(words),
        env=dict(one.split("=", 1) for one in chosen["--env"]),
        secrets=chosen["--secret"],
        kind=next(reversed(chosen["--kind"]), None),
        timeout=next(reversed(chosen["--timeout"]), None),
    )


def _words(arguments: str) -> list[str]:
    if arguments.startswith("'--") and arguments.count("'") % 2:  # It tells a spreadsheet that this is no formula.
        arguments = arguments[1:]
    lexer = shlex.shlex(arguments, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\xa0"
    lexer.escape = ""  # A backslash may be part of a Windows path.
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError("a quote in its arguments is not closed: close it") from error


def combined(shared: Options, own: Options) -> Options:
    """A row adds to the command's options and overrides them, but it cannot raise a timeout that was given."""
    secrets = {one.name: one for one in (*shared.secrets, *own.secrets)}
    return shared.model_copy(
        update={
            "args": own.args or shared.args,
            "env": shared.env | own.env,
            "secrets": tuple(secrets.values()),
            "kind": own.kind or shared.kind,
            "timeout": min(filter(None, (shared.timeout, own.timeout)), default=None),
        }
    )


def as_typed(own: Options) -> str:
    words = [word for name, value in own.env.items() for word in ("--env", f"{name}={value}")]
    words += [word for one in own.secrets for word in ("--secret", f"{one.name}@{one.host}".removesuffix("@"))]
    words += ["--kind", own.kind] if own.kind else []
    words += ["--timeout", f"{own.timeout:g}"] if own.timeout else []
    return shlex.join([*words, *(("--", *own.args) if own.args else ())])
