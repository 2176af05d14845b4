"""Asks pip where its indexes are."""

import json
import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from fumehood.host.programs import Host
from fumehood.intake.ecosystems.registries import Registries, first_host, variables_with
from fumehood.intake.ecosystems.web import Settings
from fumehood.model.errors import RegistryError

if TYPE_CHECKING:
    from fumehood.intake.ecosystems.pypi.registry import PythonIndex

# pip has no public way to give its settings with their defaults filled in. Its commands are slow to import.
_ASK_PIP = """
import json, sys
sys.path.append(sys.argv[1])
from pip._internal.cli import cmdoptions, parser
reader = parser.ConfigOptionParser(name="download", add_help_option=False)
for group in cmdoptions.general_group, cmdoptions.index_group:
    reader.add_option_group(cmdoptions.make_option_group(group, reader))
options = reader.parse_args([])[0]
names = "index_url", "extra_index_urls", "no_index", "find_links", "cert", "proxy"
print(json.dumps({name: getattr(options, name, None) for name in names}))
"""
_PIP_DEFAULT = r"""\nPyPI = PackageIndex\(\s*["']https://"""
_PIP_FILES = r"""\nPyPI = PackageIndex\([^)]*file_storage_domain=["']"""
_PIP_INDEXES = "pip/_internal/models/index.py"


def open_index(registries: Registries) -> "PythonIndex":
    from fumehood.intake.ecosystems.pypi.registry import PythonIndex  # Slow to import, and often not needed.

    settings = pip_settings(registries.host)
    web = registries.web(settings)
    return PythonIndex(list(settings.indexes), settings.folders, web, registries.cache, registries.platform())


def pip_settings(host: Host) -> Settings:
    answer = host.output([sys.executable, "-I", "-c", _ASK_PIP, _pip_folder()], variables_with("PIP_", "XDG_CONFIG_"))
    if not answer:
        raise RegistryError("pip's configuration cannot be read: see what `pip config list` says")
    told = json.loads(answer)
    settings = Settings(certificates=told["cert"], proxy=told["proxy"])
    first = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL") or told["index_url"]
    for url in [] if told["no_index"] else [first, *told["extra_index_urls"]]:
        address = settings.clean(url).rstrip("/") + "/"
        settings.indexes[address] = address
    settings.folders = [settings.clean(place) for place in told["find_links"]]
    return settings


def public_host(_: Registries) -> str | None:
    return first_host(_PIP_DEFAULT, Path(_pip_folder(), _PIP_INDEXES))


@cache
def public_file_host() -> str | None:
    """Where pip's default index keeps its files."""
    return first_host(_PIP_FILES, Path(_pip_folder(), _PIP_INDEXES))


def _pip_folder() -> str:
    spec = find_spec("pip")
    return os.path.dirname(os.path.dirname(spec.origin)) if spec and spec.origin else ""
