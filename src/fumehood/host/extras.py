"""The parts of Fumehood that a plain install leaves out, since their libraries are large."""

from importlib.util import find_spec

from fumehood.model.errors import InputError

# Each extra of pyproject.toml, and the modules that it brings.
EXTRAS = {
    "cluster": ("distributed",),
    "console": ("fastapi", "uvicorn"),
    "daytona": ("daytona.v2",),
    "mcp": ("mcp",),
    "tui": ("textual",),
}


def has_extra(extra: str) -> bool:
    try:
        return all(map(find_spec, EXTRAS[extra]))
    except ImportError:  # The package above a dotted name is missing.
        return False


def how_to_install(extra: str) -> str:
    return f'in your clone of Fumehood, run `pipx install --force ".[{extra}]"`, or with pip `pip install ".[{extra}]"`'


def require_extra(extra: str, command: str) -> None:
    if not has_extra(extra):
        raise InputError(f"`fumehood {command}` needs the extra `{extra}`: {how_to_install(extra)}")
