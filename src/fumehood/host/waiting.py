"""Waiting for something that cannot be interrupted, in a scan that can."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

_POLL_SECONDS = 0.05
_Result = TypeVar("_Result")


def in_background(work: Callable[[], _Result]) -> Future[_Result]:
    """On a thread that keeps no process alive, so that it can be left behind. It cannot be cancelled."""
    done: Future[_Result] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except BaseException as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return done


def interruptibly(work: Callable[[], _Result], check: Callable[[], None]) -> _Result:
    """Once `check` raises, the work is left behind."""
    done = in_background(work)
    while wait([done], _POLL_SECONDS).not_done:
        check()
    return done.result()
