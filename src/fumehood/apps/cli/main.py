"""The `fumehood` command. Its own help is printed from here, since importing the parser takes five times as long."""

import gc
import sys

from fumehood.apps.cli.commands import overview

# A scan makes many objects that it keeps, and few cycles.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    if sys.argv[1:] == ["--help"]:
        print(overview())
        sys.exit(0)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from fumehood.apps.cli.app import run

    run()
