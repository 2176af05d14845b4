"""Takes a format and its bounds as arguments, and a document as input. Prints its text, and why any is missing."""

import importlib
import json
import logging
import os
import resource
import signal
import sys
from typing import NoReturn

from .markdown import UnreadableError

_NESTING = 20_000
# A typesetter's ligatures, hyphens and spaces would spoil a path or a command.
_TYPESET = str.maketrans(
    {"\ufb00": "ff", "\ufb01": "fi", "\ufb02": "fl", "\ufb03": "ffi", "\ufb04": "ffl"}
    | {"\xad": "", "\u2010": "-", "\u2011": "-", "\xa0": " ", "\u02dc": "~", "\u223c": "~"}
)


def main() -> None:
    seconds, memory, unpacked, most = map(int, sys.argv[2:])
    pieces: list[str] = []

    def answer(problem: str) -> NoReturn:
        print(json.dumps(["\n\n".join(filter(None, pieces))[:most], problem]), flush=True)
        os._exit(0)  # An exception could be swallowed by a parser.

    logging.disable()
    sys.setrecursionlimit(_NESTING)
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    signal.signal(signal.SIGPROF, lambda *_: answer("it takes too long to convert"))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    size, problem = 0, ""
    try:
        for piece in importlib.import_module(f".{sys.argv[1]}", __package__).convert(sys.stdin.buffer.read(), unpacked):
            pieces.append(piece.translate(_TYPESET))
            if (size := size + len(piece) + 2) > most:
                raise UnreadableError(f"it holds more than {most >> 20} MiB of text")
    except UnreadableError as error:
        problem = str(error)
    except MemoryError:
        problem = "it takes too much memory to convert"
    except Exception as error:  # A parser can fail in any way on hostile input.
        problem = f"it is broken ({type(error).__name__}: {str(error)[:100]})"
    answer(problem)


if __name__ == "__main__":
    main()
