"""Counts the failures in a log."""

import os
import sys
from pathlib import Path

failures = Path(sys.argv[1]).read_text().count("FAILED")
if os.environ.get("GITHUB_ACTIONS"):
    print(f"::notice title=Tests::{failures} failed")
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a") as file:
            file.write(f"{failures} failed\n")
else:
    print(f"{failures} failed")
