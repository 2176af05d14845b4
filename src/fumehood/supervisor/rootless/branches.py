"""Copies of the supervisor, so that runs can go side by side.

A branch shares the snapshots and the disk's size with the trunk. Its processes, files, network, clock and sensors are
its own, and so is its byte stream. It ends with that stream, or with the trunk.
"""

import asyncio
import gc
import os
import signal
import socket
import traceback
from collections.abc import Callable, Sequence

from fumehood.supervisor import watchdog
from fumehood.supervisor.rootless import namespaces
from fumehood.supervisor.rootless.overlay import Overlay, separate_stage


class Branches:
    def __init__(self, requests: int, networks: Sequence[int], disk: Overlay, serve: Callable[[], None]) -> None:
        """Each request carries the input and the output on which a new branch will `serve`."""
        self._requests = socket.socket(fileno=requests)
        self._free = list(networks)
        watchdog.others_networks.update(os.readlink(f"/proc/self/fd/{network}") for network in networks)
        self._disk = disk
        self._serve = serve
        self._loop = asyncio.get_running_loop()
        self._listen()

    def _listen(self) -> None:
        """With no network free, a request waits."""
        if self._free:
            self._loop.add_reader(self._requests, self._branch)
        else:
            self._loop.remove_reader(self._requests)

    def _branch(self) -> None:
        if not (streams := socket.recv_fds(self._requests, 1, 2)[1]):
            os._exit(0)  # The host is gone.
        network = self._free.pop()
        gc.freeze()  # Or a collection would copy every page that the two share.
        if not (child := namespaces.fork_into(network)):
            self._become(streams, network)
        for stream in streams:
            os.close(stream)
        ended = os.pidfd_open(child)
        self._loop.add_reader(ended, self._ended, ended, network)
        self._listen()

    def _become(self, streams: Sequence[int], network: int) -> None:
        try:
            signal.set_wakeup_fd(-1)
            asyncio._set_running_loop(None)  # It tells a fork by the process number, which is 1 again.
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            # What owns them is still referred to by the frames below, and so never closes a number that was reused.
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))
            self._disk.branch(network)
            separate_stage()
            watchdog.others_networks.clear()
            self._serve()
        except BaseException:
            traceback.print_exc()
        os._exit(1)

    def _ended(self, ended: int, network: int) -> None:
        self._loop.remove_reader(ended)
        os.close(ended)
        self._disk.clear_branch(network)
        self._free.append(network)
        self._listen()
