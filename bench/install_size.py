"""Installs the wheel, with no extra, into a new environment. Weighs what that adds, and scans a server with it.

The victim's reader is weighed apart: its model's files, and the libraries that run them.

Usage: install_size.py
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

from measuring import ZOO

from fumehood.victim.reader import encoder_files

MOST_MEGABYTES = 130
RUNTIME = ("numpy", "threadpoolctl")
LARGEST_SHOWN = 10


def megabytes(paths: Iterable[Path]) -> float:
    return sum(path.stat().st_size for path in paths if path.is_file() and not path.is_symlink()) / 1e6


def by_package(environment: Path) -> Counter[str]:
    """With its programs and its compiled modules."""
    found = distributions(path=[str(folder) for folder in environment.glob("lib/*/site-packages")])
    return Counter({one.name: megabytes(Path(file.locate()) for file in one.files or ()) for one in found})


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder, environment = Path(name), Path(name, "environment")
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
        subprocess.run(build, cwd=ZOO.parent, check=True, capture_output=True)
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        empty, at_first = megabytes(environment.rglob("*")), by_package(environment)
        subprocess.run([environment / "bin/pip", "install", "-qq", *folder.glob("*.whl")], check=True)
        added, packages = megabytes(environment.rglob("*")) - empty, by_package(environment) - at_first
        weights = megabytes(environment.glob("lib/*/site-packages/fumehood/victim/reader/model/*"))
        places = {"FUMEHOOD_HOME": str(folder / "home"), encoder_files.VARIABLE: str(encoder_files.folder())}
        command = [environment / "bin/fumehood", "scan", ZOO / "notes-mcp"]
        scan = subprocess.run(command, env=os.environ | places, capture_output=True, text=True)

    runtime = sum(packages.pop(name) for name in RUNTIME)
    rest, encoder = added - runtime - weights, megabytes(encoder_files.folder().iterdir())
    print("| package | MB |\n|---|---|")
    for package, size in packages.most_common(LARGEST_SHOWN):
        print(f"| {package} | {size:.1f} |")
    print(f"\nA plain install adds {added:.1f} MB: {rest:.1f} MB beside the reader (at most {MOST_MEGABYTES}).")
    print(f"The reader's runtime takes {runtime:.1f} MB, and its weights in the wheel {weights:.1f} MB.")
    print(f"Its encoder, which is fetched later, takes {encoder:.1f} MB.")
    print(f"The scan of notes-mcp: {(scan.stdout or scan.stderr).splitlines()[0]}")
    return rest > MOST_MEGABYTES or scan.returncode != 1


if __name__ == "__main__":
    sys.exit(main())
