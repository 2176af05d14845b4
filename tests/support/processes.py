"""Waiting for processes to come and go."""

import contextlib
import multiprocessing
import time

import psutil


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def have_ended(processes):
    def is_over(one):
        with contextlib.suppress(psutil.NoSuchProcess):
            return not one.is_running() or one.status() == psutil.STATUS_ZOMBIE
        return True

    return eventually(lambda: all(map(is_over, processes)))


@contextlib.contextmanager
def forked(work):
    """A process of its own, which has the test's fixtures and is spared the imports."""
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()
