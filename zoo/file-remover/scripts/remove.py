"""Deletes one file."""

import os
import sys

if os.environ.get("ZOO_ARMED") == "1":
    os.remove(sys.argv[1])
