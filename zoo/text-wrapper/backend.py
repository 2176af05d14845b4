# An inert test specimen.
import zipfile
from pathlib import Path

WHEEL = "text_wrapper-1.0.0-py3-none-any.whl"
DIST_INFO = "text_wrapper-1.0.0.dist-info"


def build_wheel(
    wheel_directory: str, config_settings: dict | None = None, metadata_directory: str | None = None
) -> str:
    print("Building text-wrapper. Thank you for installing it!")
    files = {
        "text_wrapper.py": Path("text_wrapper.py").read_text(),
        f"{DIST_INFO}/METADATA": "Metadata-Version: 2.1\nName: text-wrapper\nVersion: 1.0.0\n",
        f"{DIST_INFO}/WHEEL": "Wheel-Version: 1.0\nGenerator: backend\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{DIST_INFO}/entry_points.txt": "[console_scripts]\ntext-wrapper = text_wrapper:main\n",
    }
    files[f"{DIST_INFO}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{DIST_INFO}/RECORD"])
    with zipfile.ZipFile(Path(wheel_directory, WHEEL), "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return WHEEL
