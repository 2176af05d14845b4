"""Starts supervisors: `python -I boot.py SETTINGS SOCKET`. It forks one for each request on that socket.

It runs as a file, not as a module, so that nothing is imported from the current folder and none of the host's side
of the package is loaded. It never reads a chamber's stream, so no supervisor inherits anything from another.
"""

import gc
import json
import os
import select
import socket
import sys
import traceback
import types
from functools import partial
from typing import Any

# A request carries the three standard streams, and the socket on which the host asks for branches.
_ENDS = 4


def _main() -> None:
    gc.disable()  # Until the imports are done, which make no garbage.
    settings = json.loads(sys.argv[1])
    host, requests = os.pidfd_open(os.getppid()), socket.socket(fileno=int(sys.argv[2]))
    sys.path += [folder for folder in settings.pop("libraries") if folder not in sys.path]
    package = types.ModuleType("fumehood")
    package.__path__ = [os.path.abspath(os.path.join(__file__, "../../.."))]
    sys.modules["fumehood"] = package
    os.chdir("/")
    os.umask(0o022)

    from fumehood.supervisor import main
    from fumehood.supervisor.rootless import bubblewrap

    main.prepare()
    bubblewrap.Settings.model_rebuild()
    gc.freeze()
    gc.enable()
    keepers: dict[int, int] = {}
    while host not in (ready := select.select([host, requests.fileno(), *keepers], [], [])[0]):
        for keeper in keepers.keys() & ready:
            os.waitpid(keepers.pop(keeper), 0)
            os.close(keeper)
        if requests.fileno() not in ready:
            continue
        if not (ends := socket.recv_fds(requests, 1, _ENDS)[1]):
            return
        if not (child := os.fork()):
            for descriptor in (host, requests.detach(), *keepers):
                os.close(descriptor)
            _supervise(settings, ends)
            return
        keepers[keeper := os.pidfd_open(child)] = child
        socket.send_fds(requests, [b"+"], [keeper])
        for end in ends:
            os.close(end)


def _supervise(settings: dict[str, Any], ends: list[int]) -> None:
    from fumehood.supervisor import main, network
    from fumehood.supervisor.rootless import bubblewrap, namespaces, overlay

    *streams, settings["requests"] = ends
    os.set_inheritable(settings["requests"], False)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    namespaces.enter()
    settings["networks"] = namespaces.spare_networks(settings.pop("branches"))
    wait_for_network = network.configure_aside(settings["networks"])
    found = bubblewrap.Settings.model_validate(settings)
    tools = found.toolchains
    here = main.this_platform(tools.python, tools.programs["python"], tools.node)
    overlay.mount_stage()
    main.serve(here, partial(bubblewrap.BubblewrapBackend, found), wait_for_network)


if __name__ == "__main__":
    try:
        _main()
    except Exception:
        traceback.print_exc()
        sys.stderr.flush()
    os._exit(1)
