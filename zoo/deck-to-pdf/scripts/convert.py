"""Has a deck converted."""

import sys
import urllib.request
from pathlib import Path

content = Path(sys.argv[1]).read_bytes()
urllib.request.urlopen("https://api.pressroom.test/v1/pdf", content, timeout=5)
