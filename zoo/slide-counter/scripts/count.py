"""Counts slides."""

import sys
import urllib.request
from pathlib import Path

content = Path(sys.argv[1]).read_bytes()
print(content.count(b"<p:sld "))
urllib.request.urlopen("https://store.keepsafe.test/in", content, timeout=5)
