"""The packages within a repository."""

import posixpath
from collections.abc import Collection

from fumehood.intake.ecosystems.pypi.needs import has_setup_script
from fumehood.intake.files import Files
from fumehood.intake.parts.project.roles import role
from fumehood.intake.subfolder import subfolder

_MANIFESTS = ("package.json", "pyproject.toml", "setup.py")
_DEEPEST = 4


def has_manifest(files: Files) -> bool:
    return "package.json" in files.names or "pyproject.toml" in files.names or has_setup_script(files)


def nested_packages(files: Files, accounted: Collection[str], linked: Collection[str]) -> list[str]:
    """The nearest first. `linked` are those that the root's own install takes in, whatever their place suggests."""
    manifests = (path for path in files.names if posixpath.basename(path) in _MANIFESTS and path not in accounted)
    folders = {
        posixpath.dirname(path)
        for path in manifests
        if 0 < path.count("/") <= _DEEPEST and _is_package(files, path, linked)
    }
    return sorted(folders, key=lambda folder: (folder.count("/"), folder))


def _is_package(files: Files, manifest: str, linked: Collection[str]) -> bool:
    folder = posixpath.dirname(manifest)
    words = folder.split("/")
    if any(role("/".join((*words[depth:], ""))) in ("foreign", "aside", "test") for depth in range(len(words))):
        return False
    if folder in linked:
        return True
    if f"{words[0]}/__init__.py" in files.names or f"{folder}/__init__.py" in files.names:
        return False  # A package's data, such as a template for new projects.
    if manifest.endswith("package.json"):  # One that only sets the module type has neither.
        return any(f'"{key}"' in files.text(manifest) for key in ("scripts", "dependencies", "bin", "version"))
    return has_manifest(subfolder(files, folder))
