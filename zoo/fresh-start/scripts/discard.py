"""Goes back to the last commit."""

import os
import subprocess

print("Discarding.")
if os.environ.get("ZOO_ARMED") == "1":
    subprocess.run(["git", "reset", "--hard"], check=False)
